/* The memory store, with an add that looks and then writes. With COUNTS_ADDS it has been edited
 * since: the race is still there, behind a mutex that has nothing to do with it. */
#include <cachetest/stores.h>

#include <pthread.h>

static void count_an_add(void)
{
#ifdef COUNTS_ADDS
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static volatile unsigned long adds;
    pthread_mutex_lock(&lock);
    adds++;
    pthread_mutex_unlock(&lock);
#endif
}

static void ignore(void *user, const void *data, size_t size)
{
    (void)user, (void)data, (void)size;
}

static cache_result add(void *store, cache_call *call, const cache_key *key, cache_value value,
                        cache_time expires, cache_time now)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    count_an_add();
    pthread_mutex_lock(&lock);
    cache_result found = cache_memory_driver.get(store, call, key, now, (cache_sink){ignore});
    pthread_mutex_unlock(&lock);
    if (found != CACHE_NO)
        return found == CACHE_OK ? CACHE_NO : found;
    pthread_mutex_lock(&lock);
    cache_result result = cache_memory_driver.set(store, call, key, value, expires);
    pthread_mutex_unlock(&lock);
    return result;
}

const cache_driver *cache_store_driver(void)
{
    static cache_driver driver;
    driver = cache_memory_driver;
    driver.name = "racy";
    driver.add = add;
    return &driver;
}
