/*
 * The well-known Redis recipe: SET NX PX takes a lock, and a script lets it go.
 *
 * Redis does the expiring and now goes unused, so this store declares CACHE_OWN_CLOCK.
 */
#include "server/redis_link.h"

#include <stdlib.h>

#define KIND "px"

static long long ttl_of(const cache_redis_args *args)
{
    return cache_redis_span(cache_redis_now(), args->expires);
}

static cache_result survey(void *link, cache_attempt *attempt, cache_traits *traits)
{
    cache_result result = cache_redis_survey(link, attempt, traits);
    traits->flags |= CACHE_OWN_CLOCK;
    /* A key still shows in its last millisecond, and our reading of the clock rounds down. */
    traits->clock_grain_ms = 2;
    return result;
}

static cache_result recipe_open(cache_call *call, const cache_config *config, void **store)
{
    return cache_pool_open(&cache_redis_connector, survey, call, config, store);
}

static cache_result get_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    const redisReply *value = cache_redis_command(link, attempt, "GET %s",
                                                  cache_redis_name_of(link, KIND, args->key).text);
    if (!value || value->type == REDIS_REPLY_NIL)
        return value ? CACHE_NO : CACHE_ERROR;
    args->sink.take(args->sink.user, value->str, value->len);
    return CACHE_OK;
}

static cache_result recipe_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                               cache_sink sink)
{
    (void)now;
    return cache_pool_run(store, call, get_row, &(cache_redis_args){key, .sink = sink});
}

/* PX refuses a time already past, and would leave the old value. */
static cache_result set_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    long long ttl = ttl_of(args);
    if (ttl <= 0)
        return cache_redis_done(cache_redis_command(link, attempt, "DEL %s", name.text));
    return cache_redis_done(cache_redis_command(link, attempt, "SET %s %b PX %lld", name.text,
                                                args->value.data, args->value.size, ttl));
}

static cache_result recipe_set(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires)
{
    return cache_pool_run(store, call, set_row,
                          &(cache_redis_args){key, value, .expires = expires});
}

static cache_result add_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    long long ttl = ttl_of(args);
    if (ttl <= 0) {
        const redisReply *held = cache_redis_command(link, attempt, "EXISTS %s", name.text);
        return !held ? CACHE_ERROR : held->integer ? CACHE_NO : CACHE_OK;
    }
    const redisReply *kept = cache_redis_command(link, attempt, "SET %s %b NX PX %lld", name.text,
                                                 args->value.data, args->value.size, ttl);
    return !kept ? CACHE_ERROR : kept->type == REDIS_REPLY_NIL ? CACHE_NO : CACHE_OK;
}

static cache_result recipe_add(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires, cache_time now)
{
    (void)now;
    return cache_pool_run(store, call, add_row,
                          &(cache_redis_args){key, value, .expires = expires});
}

static cache_result recipe_delete(void *store, cache_call *call, const cache_key *key)
{
    return cache_pool_run(store, call, set_row, &(cache_redis_args){key, .expires = 0});
}

static cache_result delete_row_if(void *link, cache_attempt *attempt, const void *request)
{
    static const char script[] = "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end\n"
                                 "return redis.call('DEL', KEYS[1])";
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    return cache_redis_yes_or_no(cache_redis_script(link, attempt, script, "%s %b", name.text,
                                                    args->value.data, args->value.size));
}

static cache_result recipe_delete_if(void *store, cache_call *call, const cache_key *key,
                                     cache_value value)
{
    return cache_pool_run(store, call, delete_row_if, &(cache_redis_args){key, .value = value});
}

static cache_result recipe_drop(cache_call *call, const cache_config *config)
{
    return cache_pool_run_once(&cache_redis_connector, call, config, cache_redis_clear, KIND);
}

static cache_result extend_row(void *link, cache_attempt *attempt, const void *request)
{
    static const char script[] = "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end\n"
                                 "return redis.call('PEXPIRE', KEYS[1], ARGV[2])";
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    return cache_redis_yes_or_no(cache_redis_script(link, attempt, script, "%s %b %lld", name.text,
                                                    args->value.data, args->value.size,
                                                    ttl_of(args)));
}

static cache_result recipe_extend(void *store, cache_call *call, const cache_key *key,
                                  cache_value value, cache_time expires, cache_time now)
{
    (void)now;
    return cache_pool_run(store, call, extend_row,
                          &(cache_redis_args){key, value, .expires = expires});
}

static cache_result touch_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    return cache_redis_yes_or_no(
        cache_redis_command(link, attempt, "PEXPIRE %s %lld", name.text, ttl_of(args)));
}

static cache_result recipe_touch(void *store, cache_call *call, const cache_key *key,
                                 cache_time expires, cache_time now)
{
    (void)now;
    return cache_pool_run(store, call, touch_row, &(cache_redis_args){key, .expires = expires});
}

/* A total of by does not show that the counter is new. It is returned as text, which Lua cannot
 * round. */
static cache_result increment_row(void *link, cache_attempt *attempt, const void *request)
{
    static const char script[] = "local is_new = redis.call('EXISTS', KEYS[1]) == 0\n"
                                 "redis.call('INCRBY', KEYS[1], ARGV[1])\n"
                                 "local total = redis.call('GET', KEYS[1])\n"
                                 "if is_new then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end\n"
                                 "return total";
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    const redisReply *total = cache_redis_script(link, attempt, script, "%s %lld %lld", name.text,
                                                 (long long)args->by, ttl_of(args));
    if (total)
        *args->total = strtoll(total->str, NULL, 10);
    return cache_redis_done(total);
}

static cache_result recipe_increment(void *store, cache_call *call, const cache_key *key,
                                     int64_t by, cache_time expires, cache_time now, int64_t *total)
{
    (void)now;
    return cache_pool_run(store, call, increment_row,
                          &(cache_redis_args){key, .expires = expires, .by = by, .total = total});
}

static cache_result recipe_clear(void *store, cache_call *call)
{
    return cache_pool_run(store, call, cache_redis_clear, KIND);
}

static const cache_driver driver = {
    .abi = CACHE_STORE_ABI,
    .name = "redis-recipe",
    .open = recipe_open,
    .close = cache_pool_close,
    .get = recipe_get,
    .set = recipe_set,
    .add = recipe_add,
    .delete_key = recipe_delete,
    .delete_if = recipe_delete_if,
    .describe = cache_pool_describe,
    .drop = recipe_drop,
    .extend = recipe_extend,
    .touch = recipe_touch,
    .increment = recipe_increment,
    .clear = recipe_clear,
};

CACHE_STORE_EXPORT(driver)
