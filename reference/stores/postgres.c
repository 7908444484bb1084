/*
 * A store in Postgres: one table a space, and one statement a method.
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
    traits->flags = CACHE_SHARED | CACHE_DURABLE;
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

static cache_result postgres_prune(void *store, cache_call *call, cache_time now)
{
    static const cache_pruning steps = {
        .execute = cache_postgres_execute,
        .find_end = "SELECT key_hash FROM \"%s\" WHERE key_hash BETWEEN $1 AND $2"
                    " ORDER BY key_hash LIMIT 1 OFFSET $3",
        .remove = "DELETE FROM \"%s\" WHERE key_hash BETWEEN $1 AND $2 AND expires_at <= $3",
    };
    return cache_prune_in_steps(store, call, &steps, now);
}

static cache_result postgres_drop(cache_call *call, const cache_config *config)
{
    static const cache_statement drop = {.sql = "DROP TABLE IF EXISTS \"%s\""};
    return cache_no_is_ok(cache_pool_run_once(&cache_postgres_connector, call, config,
                                              cache_postgres_execute, &drop));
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
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_postgres_driver)
#endif
