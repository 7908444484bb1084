/* delete_if compares on the client, and then deletes whatever is there. Breaks: atomic. */
#include <cachetest/stores.h>

#include <stdbool.h>
#include <string.h>

typedef struct comparison {
    cache_value wanted;
    bool equal;
} comparison;

static void compare(void *user, const void *data, size_t size)
{
    comparison *check = user;
    check->equal = size == check->wanted.size && memcmp(data, check->wanted.data, size) == 0;
}

static cache_result delete_if(void *store, cache_call *call, const cache_key *key,
                              cache_value value)
{
    comparison check = {value, false};
    if (cache_redis_driver.get(store, call, key, 0, (cache_sink){compare, &check}) == CACHE_ERROR)
        return CACHE_ERROR;
    return check.equal ? cache_redis_driver.delete_key(store, call, key) : CACHE_NO;
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_redis_driver;
    driver.delete_if = delete_if;
    return &driver;
}
