/* An import that only one process may run at a time. Start two at once on the same file. */
#include <cachetest/cache.h>
#include <cachetest/stores.h>

#include <stdio.h>
#include <unistd.h>

enum {
    MINUTE = 60000
};

static cache_result import_alone(cache_lock *lock, cache_request *request)
{
    cache_result taken = cache_lock_try(lock, request);
    if (taken == CACHE_NO) {
        puts("another import is running; waiting for it");
        taken = cache_lock_wait(lock, request);
    }
    if (taken != CACHE_OK)
        return taken;

    puts("importing");
    usleep(200000); /* stands for work that ends within the lock's ttl */

    cache_result released = cache_lock_release(lock, request);
    if (released != CACHE_ERROR)
        puts(released == CACHE_OK ? "done" : "the lock ran out before the import ended");
    return released;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s DATABASE\n", argv[0]);
        return 2;
    }
    cache_request request = {0};
    cache_options options = {.driver = &cache_sqlite_driver, .config.target = argv[1]};
    cache_client *cache = cache_open(&request, &options);
    cache_lock *lock = cache ? cache_lock_new(cache, &request, "import", MINUTE) : NULL;
    cache_result result = CACHE_ERROR;
    if (lock) {
        request = cache_within(cache, 2 * MINUTE);
        result = import_alone(lock, &request);
    }
    if (result == CACHE_ERROR)
        fprintf(stderr, "error: %s\n", request.error);
    cache_lock_free(lock);
    cache_close(cache);
    return result != CACHE_OK;
}
