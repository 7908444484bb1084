/*
 * A store in Redis that honours the caller's clock.
 *
 * A row is one string: its expiry in 20 digits, and then its value. Redis's own expiry only
 * clears rows away, some time after they have lapsed. What must compare and then write is a
 * script, which Redis runs as one step. Every path through a script tries a write, if only an
 * idle one, so that a demoted primary refuses it and does not answer from its stale copy.
 */
#include "server/redis_link.h"

#include <cachetest/stores.h>

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define KIND "v1"
#define ROW "%020lld%b"

enum {
    EXPIRY_SIZE = 20,
    LINGER_MS = 60 * 1000 /* for an instance whose clock is behind the writer's */
};

/* Relative, so the server's clock need not agree with ours. */
static long long keep_for(cache_time expires)
{
    cache_time now = cache_redis_now();
    return (expires > now ? cache_redis_span(now, expires) : 0) + LINGER_MS;
}

static cache_result redis_open(cache_call *call, const cache_config *config, void **store)
{
    return cache_pool_open(&cache_redis_connector, cache_redis_survey, call, config, store);
}

static cache_result get_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    const redisReply *row = cache_redis_command(link, attempt, "GET %s", name.text);
    if (!row)
        return CACHE_ERROR;
    if (row->type == REDIS_REPLY_NIL)
        return CACHE_NO;
    if (row->len < EXPIRY_SIZE)
        return cache_attempt_fail(attempt, CACHE_REFUSED, "%s is not a cache row", name.text);

    char expiry[EXPIRY_SIZE + 1] = {0};
    if (strtoll(memcpy(expiry, row->str, EXPIRY_SIZE), NULL, 10) <= args->now)
        return CACHE_NO;
    args->sink.take(args->sink.user, row->str + EXPIRY_SIZE, row->len - EXPIRY_SIZE);
    return CACHE_OK;
}

static cache_result redis_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    return cache_pool_run(store, call, get_row, &(cache_redis_args){key, .now = now, .sink = sink});
}

static cache_result set_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    return cache_redis_done(cache_redis_command(link, attempt, "SET %s " ROW " PX %lld", name.text,
                                                (long long)args->expires, args->value.data,
                                                args->value.size, keep_for(args->expires)));
}

static cache_result redis_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    return cache_pool_run(store, call, set_row,
                          &(cache_redis_args){key, value, .expires = expires});
}

/* In these scripts ARGV is a row, now, how long Redis is to keep the row, and a counter's step. */
#define IS_LIVE "(tonumber(redis.call('GETRANGE', KEYS[1], 0, 19)) or 0) > tonumber(ARGV[2])"
#define PUT_ROW "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[3])"

static const redisReply *run_script(void *link, cache_attempt *attempt,
                                    const cache_redis_args *args)
{
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    /* A lock gets its whole term, even from a caller whose clock is far behind this machine's. */
    long long term = cache_redis_span(args->now, args->expires), keep = keep_for(args->expires);
    return cache_redis_script(link, attempt, args->script, "%s " ROW " %lld %lld %lld", name.text,
                              (long long)args->expires, args->value.data, args->value.size,
                              (long long)args->now, keep > term ? keep : term, (long long)args->by);
}

static cache_result ask_script(void *link, cache_attempt *attempt, const void *request)
{
    return cache_redis_yes_or_no(run_script(link, attempt, request));
}

static cache_result redis_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    static const char script[] =
        "if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[3]) then return 1 end\n"
        "if " IS_LIVE " then return 0 end\n" PUT_ROW "\n"
        "return 1";
    return cache_pool_run(store, call, ask_script,
                          &(cache_redis_args){key, value, expires, now, .script = script});
}

static cache_result delete_row(void *link, cache_attempt *attempt, const void *key)
{
    cache_redis_name name = cache_redis_name_of(link, KIND, key);
    return cache_redis_done(cache_redis_command(link, attempt, "DEL %s", name.text));
}

static cache_result redis_delete(void *store, cache_call *call, const cache_key *key)
{
    return cache_pool_run(store, call, delete_row, key);
}

static cache_result delete_row_if(void *link, cache_attempt *attempt, const void *request)
{
    static const char script[] =
        "local row = redis.call('GET', KEYS[1])\n"
        "if not row or string.sub(row, 21) == ARGV[1] then return redis.call('DEL', KEYS[1]) end\n"
        "redis.call('SET', KEYS[1], '', 'NX')\n"
        "return 0";
    const cache_redis_args *args = request;
    cache_redis_name name = cache_redis_name_of(link, KIND, args->key);
    return cache_redis_yes_or_no(cache_redis_script(link, attempt, script, "%s %b", name.text,
                                                    args->value.data, args->value.size));
}

static cache_result redis_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    return cache_pool_run(store, call, delete_row_if, &(cache_redis_args){key, .value = value});
}

static cache_result redis_drop(cache_call *call, const cache_config *config)
{
    return cache_pool_run_once(&cache_redis_connector, call, config, cache_redis_clear, KIND);
}

/* PEXPIRE goes first: a server that is out of memory takes it, and then the rest of the script. */
#define RENEW_IF(condition)                                                             \
    "if not (" condition ") then redis.call('SETRANGE', KEYS[1], 0, '') return 0 end\n" \
    "redis.call('PEXPIRE', KEYS[1], ARGV[3])\n"                                         \
    "redis.call('SETRANGE', KEYS[1], 0, string.sub(ARGV[1], 1, 20))\n"                  \
    "return 1"

static cache_result redis_extend(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires, cache_time now)
{
    static const char script[] =
        RENEW_IF(IS_LIVE " and redis.call('GETRANGE', KEYS[1], 20, -1) == string.sub(ARGV[1], 21)");
    return cache_pool_run(store, call, ask_script,
                          &(cache_redis_args){key, value, expires, now, .script = script});
}

static cache_result redis_touch(void *store, cache_call *call, const cache_key *key,
                                cache_time expires, cache_time now)
{
    static const char script[] = RENEW_IF(IS_LIVE);
    cache_value none = {(const uint8_t *)"", 0};
    return cache_pool_run(store, call, ask_script,
                          &(cache_redis_args){key, none, expires, now, .script = script});
}

static cache_result increment_row(void *link, cache_attempt *attempt, const void *request)
{
    const cache_redis_args *args = request;
    const redisReply *value = run_script(link, attempt, args);
    if (!value)
        return CACHE_ERROR;
    uint64_t big_endian;
    if (value->len != sizeof big_endian)
        return cache_attempt_fail(attempt, CACHE_REFUSED,
                                  "the row is not a counter, or its total would overflow");
    memcpy(&big_endian, value->str, sizeof big_endian);
    *args->total = (int64_t)be64toh(big_endian);
    return CACHE_OK;
}

/* Lua's numbers would round a large sum. So the value is 64 bits, and BITFIELD does the adding. */
static cache_result redis_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                    cache_time expires, cache_time now, int64_t *total)
{
    static const char script[] =
        "if not (" IS_LIVE ") then " PUT_ROW " end\n"
        "return redis.call('STRLEN', KEYS[1]) == 28 and\n"
        "  redis.call('BITFIELD', KEYS[1], 'OVERFLOW', 'FAIL', 'INCRBY', 'i64', 160, ARGV[4])[1]\n"
        "  and redis.call('GETRANGE', KEYS[1], 20, -1)";
    static const uint8_t zero[sizeof *total];
    cache_redis_args args = {key,      {zero, sizeof zero}, expires,         now,
                             .by = by, .total = total,      .script = script};
    return cache_pool_run(store, call, increment_row, &args);
}

static cache_result redis_clear(void *store, cache_call *call)
{
    return cache_pool_run(store, call, cache_redis_clear, KIND);
}

const cache_driver cache_redis_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "redis",
    .open = redis_open,
    .close = cache_pool_close,
    .get = redis_get,
    .set = redis_set,
    .add = redis_add,
    .delete_key = redis_delete,
    .delete_if = redis_delete_if,
    .describe = cache_pool_describe,
    .drop = redis_drop,
    .extend = redis_extend,
    .touch = redis_touch,
    .increment = redis_increment,
    .clear = redis_clear,
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_redis_driver)
#endif
