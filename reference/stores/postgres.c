/*
 * A store in Postgres: one table a space, and one statement a method. prune and clear go in steps.
 *
 * A statement commits by itself, so no lock is held while the server waits for us. The pool
 * supplies the threads' connections, the deadline, and the retry after a deadlock.
 */
#include "server/postgres_link.h"
#include "server/prune.h"

#include <cachetest/stores.h>

enum {
    SURE_VALUE_SIZE = 16 << 20
};

static cache_result run(void *store, cache_call *call, const cache_statement *statement)
{
    return cache_pool_run(store, call, cache_postgres_execute, statement);
}

/* It looks before it creates, so a role that may only use the table can open it. */
static cache_result find_table(void *link, cache_attempt *attempt, cache_traits *traits)
{
    static const cache_statement look = {
        .sql = "SELECT key_hash, value, expires_at FROM \"%s\" LIMIT 0",
        .if_no_table = "CREATE TABLE IF NOT EXISTS \"%s\" (key_hash BYTEA PRIMARY KEY,"
                       " value BYTEA NOT NULL, expires_at BIGINT NOT NULL)",
    };
    traits->flags = CACHE_SHARED | CACHE_DURABLE | CACHE_FOREVER;
    traits->max_value_size = SURE_VALUE_SIZE;
    return cache_postgres_execute(link, attempt, &look);
}

static cache_result postgres_open(cache_call *call, const cache_config *config, void **store)
{
    return cache_pool_open(&cache_postgres_connector, find_table, call, config, store);
}

static cache_result postgres_get(void *store, cache_call *call, const cache_key *key,
                                 cache_time now, cache_sink sink)
{
    cache_statement select = {
        .sql = "SELECT value FROM \"%s\" WHERE key_hash = $1 AND expires_at > $2",
        .params = {cache_param_key(key), cache_param_number(now)},
        .sink = &sink,
    };
    return run(store, call, &select);
}

#define UPSERT                                                                     \
    "INSERT INTO \"%s\" AS kept (key_hash, value, expires_at) VALUES ($1, $2, $3)" \
    " ON CONFLICT (key_hash) DO UPDATE SET value = $2, expires_at = $3"

static cache_result postgres_set(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires)
{
    cache_statement upsert = {
        .sql = UPSERT,
        .params = {cache_param_key(key), cache_param_value(value), cache_param_number(expires)},
    };
    return run(store, call, &upsert);
}

/* The condition is judged with the row locked, so of any number of rivals one wins. */
static cache_result postgres_add(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires, cache_time now)
{
    cache_statement upsert = {
        .sql = UPSERT " WHERE kept.expires_at <= $4",
        .params = {cache_param_key(key), cache_param_value(value), cache_param_number(expires),
                   cache_param_number(now)},
    };
    return run(store, call, &upsert);
}

static cache_result postgres_delete(void *store, cache_call *call, const cache_key *key)
{
    cache_statement remove = {
        .sql = "DELETE FROM \"%s\" WHERE key_hash = $1",
        .params = {cache_param_key(key)},
    };
    return cache_no_is_ok(run(store, call, &remove));
}

static cache_result postgres_delete_if(void *store, cache_call *call, const cache_key *key,
                                       cache_value value)
{
    cache_statement remove = {
        .sql = "DELETE FROM \"%s\" WHERE key_hash = $1 AND value = $2",
        .params = {cache_param_key(key), cache_param_value(value)},
    };
    return run(store, call, &remove);
}

/*
 * It goes by the rows' places on disk, over which the order of their keys would leap about.
 * A ctid is a page and an item, and no page has as many as 2048 items.
 */
#define PLACES_A_PAGE INT64_C(2048)
#define PLACES_A_STEP (512 * PLACES_A_PAGE)
#define LAST_PLACE (UINT32_MAX * PLACES_A_PAGE)
#define CTID(place) "('(' || " place " / 2048 || ',' || mod(" place ", 2048) || ')')::tid"

typedef struct disk_walk {
    cache_time now;
    int64_t places, next, left;
} disk_walk;

static cache_result begin_walk(void *link, cache_attempt *attempt, disk_walk *walk)
{
    int64_t pages = 0;
    cache_statement count = {
        .sql = "SELECT pg_relation_size('\"%s\"') / current_setting('block_size')::bigint",
        .number = &pages,
    };
    if (cache_postgres_execute(link, attempt, &count) == CACHE_ERROR)
        return CACHE_ERROR;
    walk->left = walk->places = (pages + 1) * PLACES_A_PAGE;
    walk->next = cache_prune_start((walk->places - 1) / PLACES_A_STEP + 1) * PLACES_A_STEP;
    return CACHE_OK;
}

static cache_result prune_places(void *link, cache_attempt *attempt, void *user, int64_t size)
{
    disk_walk *walk = user;
    if (walk->places == 0)
        return begin_walk(link, attempt, walk);

    int64_t end = walk->next + (size < walk->left ? size : walk->left);
    bool wraps = end >= walk->places;
    cache_statement remove = {
        .sql = "DELETE FROM \"%s\" WHERE expires_at <= $1"
               " AND ctid >= " CTID("$2") " AND ctid < " CTID("$3"),
        .params = {cache_param_number(walk->now), cache_param_number(walk->next),
                   cache_param_number(wraps ? LAST_PLACE : end)},
    };
    if (cache_postgres_execute(link, attempt, &remove) == CACHE_ERROR)
        return CACHE_ERROR;
    walk->left -= (wraps ? walk->places : end) - walk->next;
    walk->next = wraps ? 0 : end;
    return walk->left > 0 ? CACHE_OK : CACHE_NO;
}

static cache_result postgres_prune(void *store, cache_call *call, cache_time now)
{
    return cache_prune_in_steps(store, call, prune_places, &(disk_walk){now}, PLACES_A_STEP);
}

static cache_result postgres_drop(cache_call *call, const cache_config *config)
{
    static const cache_statement drop = {.sql = "DROP TABLE IF EXISTS \"%s\""};
    return cache_no_is_ok(cache_pool_run_once(&cache_postgres_connector, call, config,
                                              cache_postgres_execute, &drop));
}

#define RENEW "UPDATE \"%s\" SET expires_at = $2 WHERE key_hash = $1 AND expires_at > $3"

static cache_result postgres_extend(void *store, cache_call *call, const cache_key *key,
                                    cache_value value, cache_time expires, cache_time now)
{
    cache_statement update = {
        .sql = RENEW " AND value = $4",
        .params = {cache_param_key(key), cache_param_number(expires), cache_param_number(now),
                   cache_param_value(value)},
    };
    return run(store, call, &update);
}

static cache_result postgres_touch(void *store, cache_call *call, const cache_key *key,
                                   cache_time expires, cache_time now)
{
    cache_statement update = {
        .sql = RENEW,
        .params = {cache_param_key(key), cache_param_number(expires), cache_param_number(now)},
    };
    return run(store, call, &update);
}

/* A counter's value is in decimal. */
static cache_result postgres_increment(void *store, cache_call *call, const cache_key *key,
                                       int64_t by, cache_time expires, cache_time now,
                                       int64_t *total)
{
    cache_statement upsert = {
        .sql = "INSERT INTO \"%s\" AS kept (key_hash, value, expires_at)"
               " VALUES ($1, $2::text::bytea, $3) ON CONFLICT (key_hash) DO UPDATE SET"
               " value = ($2 + CASE WHEN kept.expires_at > $4"
               " THEN encode(kept.value, 'escape')::bigint ELSE 0 END)::text::bytea,"
               " expires_at = CASE WHEN kept.expires_at > $4 THEN kept.expires_at ELSE $3 END"
               " RETURNING encode(value, 'escape')::bigint",
        .params = {cache_param_key(key), cache_param_number(by), cache_param_number(expires),
                   cache_param_number(now)},
        .number = total,
    };
    return run(store, call, &upsert);
}

/* It goes by keys: a row that is touched meanwhile may move to a place on disk already passed. */
static cache_result postgres_clear(void *store, cache_call *call)
{
    static const cache_key_ranges key_ranges = {
        .execute = cache_postgres_execute,
        .find_end = "SELECT key_hash FROM \"%s\" WHERE key_hash BETWEEN $1 AND $2"
                    " ORDER BY key_hash LIMIT 1 OFFSET $3",
        .remove = "DELETE FROM \"%s\" WHERE key_hash BETWEEN $1 AND $2 AND expires_at <= $3",
    };
    return cache_prune_by_keys(store, call, &key_ranges, CACHE_NEVER);
}

const cache_driver cache_postgres_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "postgres",
    .open = postgres_open,
    .close = cache_pool_close,
    .get = postgres_get,
    .set = postgres_set,
    .add = postgres_add,
    .delete_key = postgres_delete,
    .delete_if = postgres_delete_if,
    .describe = cache_pool_describe,
    .prune = postgres_prune,
    .drop = postgres_drop,
    .extend = postgres_extend,
    .touch = postgres_touch,
    .increment = postgres_increment,
    .clear = postgres_clear,
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_postgres_driver)
#endif
