/*
 * A store in the process's memory. Each method locks its key's place in a hash table, decides,
 * and unlocks, which makes it atomic. The table and its housekeeping are in memory/.
 * simple/memory.c keeps the same promises in one file, without the tuning.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for an adaptive mutex, and sched_getcpu */
#endif

#include "memory/table.h"
#include "memory/target.h"

enum {
    MAX_VALUE_SIZE = 16 << 20
};

static cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

static bool is_live(const slot *at, cache_time now)
{
    return at->row && now < at->row->expires;
}

static bool holds(const slot *at, cache_value value)
{
    return at->row && at->size == value.size && memcmp(at->row->value, value.data, value.size) == 0;
}

static cache_result memory_open(cache_call *call, const cache_config *config, void **store)
{
    size_t max_size;
    if (parse_target(call, config->target, &max_size) != CACHE_OK)
        return CACHE_ERROR;
    *store = new_table(max_size);
    return *store ? CACHE_OK : fail(call, "out of memory");
}

static void memory_close(void *store)
{
    free_table(store);
}

/* Get and set are each in two parts, for the reason in memory/tuning.h. */
static APART cache_result get_row(table *t, uint64_t hash, const cache_key *key, cache_time now,
                                  cache_sink sink)
{
    note_now(&t->clock, now);
    spot at = begin_read(t, key, hash);
    if (!USUALLY(is_live(at.slot, now))) {
        end_read(at);
        return CACHE_NO;
    }
    sink.take(sink.user, at.slot->row->value, at.slot->size);
    end_read(at);
    return CACHE_OK;
}

static cache_result memory_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                               cache_sink sink)
{
    (void)call;
    return get_row(store, approach(store, key), key, now, sink);
}

static APART cache_result set_row(table *t, uint64_t hash, const cache_key *key, cache_value value,
                                  cache_time expires)
{
    spot at = begin_write(t, key, hash);
    cache_result result = put_row(t, at, key, value, expires, NO_TIME);
    end_write(t, at);
    return result;
}

static cache_result memory_set(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires)
{
    if (value.size > MAX_VALUE_SIZE)
        return fail(call, "the value is larger than 16 MiB");
    cache_result result = set_row(store, approach(store, key), key, value, expires);
    return result == CACHE_ERROR ? fail(call, "out of memory") : result;
}

static cache_result memory_add(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires, cache_time now)
{
    table *t = store;
    note_now(&t->clock, now);
    if (value.size > MAX_VALUE_SIZE)
        return fail(call, "the value is larger than 16 MiB");
    spot at = begin_write(t, key, approach(t, key));
    cache_result result =
        is_live(at.slot, now) ? CACHE_NO : put_row(t, at, key, value, expires, now);
    end_write(t, at);
    return result == CACHE_ERROR ? fail(call, "out of memory") : result;
}

static cache_result memory_delete(void *store, cache_call *call, const cache_key *key)
{
    (void)call;
    spot at = begin_write(store, key, approach(store, key));
    if (at.slot->row)
        remove_row(store, at.shard, at.slot);
    end_write(store, at);
    return CACHE_OK;
}

static cache_result memory_delete_if(void *store, cache_call *call, const cache_key *key,
                                     cache_value value)
{
    (void)call;
    spot at = begin_write(store, key, approach(store, key));
    bool matches = holds(at.slot, value);
    if (matches)
        remove_row(store, at.shard, at.slot);
    end_write(store, at);
    return matches ? CACHE_OK : CACHE_NO;
}

static void memory_describe(void *store, cache_traits *traits)
{
    const table *t = store;
    traits->flags = CACHE_FOREVER;
    traits->max_value_size = MAX_VALUE_SIZE;
    traits->capacity = t->max_size;
}

static cache_result memory_prune(void *store, cache_call *call, cache_time now)
{
    (void)call;
    table *t = store;
    note_now(&t->clock, now);
    prune_table(t, now);
    return CACHE_OK;
}

/* With no value, any live row will do. */
static cache_result renew(table *t, const cache_key *key, const cache_value *value,
                          cache_time expires, cache_time now)
{
    note_now(&t->clock, now);
    spot at = begin_write(t, key, approach(t, key));
    bool matches = is_live(at.slot, now) && (!value || holds(at.slot, *value));
    if (matches)
        set_expiry(t, at.shard, at.slot->row, expires);
    end_write(t, at);
    return matches ? CACHE_OK : CACHE_NO;
}

static cache_result memory_extend(void *store, cache_call *call, const cache_key *key,
                                  cache_value value, cache_time expires, cache_time now)
{
    (void)call;
    return renew(store, key, &value, expires, now);
}

static cache_result memory_touch(void *store, cache_call *call, const cache_key *key,
                                 cache_time expires, cache_time now)
{
    (void)call;
    return renew(store, key, NULL, expires, now);
}

/* A counter's value is its int64_t. */
static bool add_to(const slot *counter, int64_t by, int64_t *sum)
{
    if (counter->size != sizeof *sum)
        return false;
    memcpy(sum, counter->row->value, sizeof *sum);
    return !__builtin_add_overflow(*sum, by, sum);
}

static cache_result memory_increment(void *store, cache_call *call, const cache_key *key,
                                     int64_t by, cache_time expires, cache_time now, int64_t *total)
{
    table *t = store;
    note_now(&t->clock, now);
    spot at = begin_write(t, key, approach(t, key));
    bool live = is_live(at.slot, now);
    *total = by;
    if (live && !add_to(at.slot, by, total)) {
        end_write(t, at);
        return fail(call, "the row is not a counter, or its total would overflow");
    }
    cache_value value = {(const uint8_t *)total, sizeof *total};
    cache_result result = put_row(t, at, key, value, live ? at.slot->row->expires : expires, now);
    end_write(t, at);
    return result == CACHE_ERROR ? fail(call, "out of memory") : result;
}

static cache_result memory_clear(void *store, cache_call *call)
{
    (void)call;
    clear_table(store);
    return CACHE_OK;
}

cache_memory_usage cache_memory_count(void *store)
{
    return count_rows(store);
}

const cache_driver cache_memory_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "memory",
    .open = memory_open,
    .close = memory_close,
    .get = memory_get,
    .set = memory_set,
    .add = memory_add,
    .delete_key = memory_delete,
    .delete_if = memory_delete_if,
    .describe = memory_describe,
    .prune = memory_prune,
    .extend = memory_extend,
    .touch = memory_touch,
    .increment = memory_increment,
    .clear = memory_clear,
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_memory_driver)
#endif
