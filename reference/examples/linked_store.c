/* A store used by itself, with no cache above it. */
#include <cachetest/stores.h>

#include <stdio.h>
#include <time.h>

static void print(void *user, const void *data, size_t size)
{
    fwrite(data, 1, size, user);
}

int main(void)
{
    const cache_driver *driver = &cache_memory_driver;
    cache_call call = {.timeout_ms = 1000};
    cache_config config = {.target = "max_size=100", .space = "greetings"};
    void *store;
    if (driver->open(&call, &config, &store) != CACHE_OK) {
        fprintf(stderr, "error: %s\n", call.error);
        return 1;
    }

    cache_key key = {{1}};
    cache_value value = {(const uint8_t *)"hello\n", 6};
    cache_time now = (cache_time)time(NULL) * 1000;
    cache_result result = driver->set(store, &call, &key, value, now + 60000);
    if (result == CACHE_OK)
        result = driver->get(store, &call, &key, now, (cache_sink){print, stdout});
    driver->close(store);
    return result != CACHE_OK;
}
