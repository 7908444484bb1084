#include "near_alarm.h"

#include "request.h"
#include "store_calls.h"

#include <unistd.h>

enum {
    WATCH_MS = 1000,
    TIMEOUT_MS = 1000,
    ALARM_MS = 24 * 3600000, /* for an instance that cannot reach L2 just now */
};

void cache_alarm_raise(cache_alarm *alarm)
{
    cache_client *cache = alarm->l1->cache;
    cache_request request = cache_within(cache, TIMEOUT_MS);
    uint64_t news;
    cache_result result =
        getentropy(&news, sizeof news) == 0
            ? cache_store_set(cache, &request, &alarm->key,
                              (cache_value){(const uint8_t *)&news, sizeof news},
                              cache_from_now(&cache->hooks, ALARM_MS))
            : cache_fail(&request, CACHE_CAUSE_SYSTEM, "the random source failed");
    if (cache_tolerate(cache, &request, "alarm", result) != CACHE_OK)
        alarm->owed = true;
}

static void raise_if_owed(cache_alarm *alarm)
{
    if (atomic_exchange(&alarm->owed, false))
        cache_alarm_raise(alarm);
}

/* Its own alarm counts too, as it may have overwritten another's. */
static void watch(void *user)
{
    cache_alarm *alarm = user;
    cache_client *cache = alarm->l1->cache;
    raise_if_owed(alarm);
    cache_request request = cache_within(cache, TIMEOUT_MS);
    uint64_t news = 0;
    if (cache_store_get_fixed(cache, &request, &alarm->key, &news, sizeof news) != CACHE_ERROR &&
        atomic_exchange(&alarm->seen, news) != news)
        cache_table_clear(alarm->l1);
}

cache_result cache_alarm_start(cache_alarm *alarm, cache_table *l1, cache_request *request)
{
    *alarm = (cache_alarm){
        .l1 = l1,
        .key = cache_key_of("alarm", ""),
        .watcher = {.hooks = &l1->cache->hooks, .every_ms = WATCH_MS, .job = watch, .user = alarm},
    };
    return cache_ticker_start(&alarm->watcher, request, l1->cache->manual_ticks);
}

void cache_alarm_stop(cache_alarm *alarm)
{
    cache_ticker_stop(&alarm->watcher);
    raise_if_owed(alarm);
}
