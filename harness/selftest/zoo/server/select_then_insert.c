/* add looks for a live row, and then writes in a second statement. Breaks: atomic. */
#include <cachetest/stores.h>

static void ignore(void *user, const void *data, size_t size)
{
    (void)user, (void)data, (void)size;
}

static cache_result add(void *store, cache_call *call, const cache_key *key, cache_value value,
                        cache_time expires, cache_time now)
{
    cache_result held =
        cache_postgres_driver.get(store, call, key, now, (cache_sink){ignore, NULL});
    if (held == CACHE_NO)
        return cache_postgres_driver.set(store, call, key, value, expires);
    return held == CACHE_OK ? CACHE_NO : held;
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_postgres_driver;
    driver.add = add;
    return &driver;
}
