/*
 * A store in MySQL or MariaDB: one table a space, and one statement a method. prune and clear
 * go in steps.
 *
 * A statement commits by itself, so no lock is held while the server waits for us. The pool
 * supplies the threads' connections, the deadline, and the retry after a deadlock.
 */
#include "server/mysql_link.h"
#include "server/prune.h"

#include <cachetest/stores.h>

static cache_result run(void *store, cache_call *call, const cache_statement *statement)
{
    return cache_pool_run(store, call, cache_mysql_execute, statement);
}

/* It looks before it creates, so an account that may only use the table can open it. */
static cache_result find_table(void *link, cache_attempt *attempt, cache_traits *traits)
{
    static const cache_statement look = {
        .sql = "SELECT key_hash, value, expires_at FROM `%s` LIMIT 0",
        .if_no_table = "CREATE TABLE IF NOT EXISTS `%s` (key_hash BINARY(32) PRIMARY KEY,"
                       " value MEDIUMBLOB NOT NULL, expires_at BIGINT NOT NULL) ENGINE = InnoDB",
    };
    traits->flags = CACHE_SHARED | CACHE_DURABLE | CACHE_FOREVER;
    traits->max_value_size = cache_mysql_largest_value(link);
    return cache_mysql_execute(link, attempt, &look);
}

static cache_result mysql_open(cache_call *call, const cache_config *config, void **store)
{
    return cache_pool_open(&cache_mysql_connector, find_table, call, config, store);
}

static cache_result mysql_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    cache_statement select = {
        .sql = "SELECT value FROM `%s` WHERE key_hash = ? AND expires_at > ?",
        .params = {cache_param_key(key), cache_param_number(now)},
        .sink = &sink,
    };
    return run(store, call, &select);
}

/* MariaDB lacks MySQL's newer spelling of VALUES(column). */
#define UPSERT \
    "INSERT INTO `%s` (key_hash, value, expires_at) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE"

/* Writing what the row already holds changes no row, and is a success all the same. */
static cache_result mysql_set(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    cache_statement upsert = {
        .sql = UPSERT " value = VALUES(value), expires_at = VALUES(expires_at)",
        .params = {cache_param_key(key), cache_param_value(value), cache_param_number(expires)},
    };
    return cache_no_is_ok(run(store, call, &upsert));
}

/*
 * Each assignment sees the ones before it, so the expiry goes last. A takeover always counts as
 * a change, because the new expiry is past now and the old one is not.
 */
static cache_result mysql_add(void *store, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    cache_statement upsert = {
        .sql = UPSERT " value = IF(expires_at <= ?, VALUES(value), value),"
                      " expires_at = IF(expires_at <= ?, VALUES(expires_at), expires_at)",
        .params = {cache_param_key(key), cache_param_value(value), cache_param_number(expires),
                   cache_param_number(now), cache_param_number(now)},
    };
    return run(store, call, &upsert);
}

static cache_result mysql_delete(void *store, cache_call *call, const cache_key *key)
{
    cache_statement remove = {
        .sql = "DELETE FROM `%s` WHERE key_hash = ?",
        .params = {cache_param_key(key)},
    };
    return cache_no_is_ok(run(store, call, &remove));
}

static cache_result mysql_delete_if(void *store, cache_call *call, const cache_key *key,
                                    cache_value value)
{
    cache_statement remove = {
        .sql = "DELETE FROM `%s` WHERE key_hash = ? AND value = ?",
        .params = {cache_param_key(key), cache_param_value(value)},
    };
    return value.size > CACHE_MEDIUMBLOB_SIZE ? CACHE_NO : run(store, call, &remove);
}

/* It goes by ranges of keys, since a DELETE with a LIMIT is unsafe in a log of statements. */
static const cache_key_ranges key_ranges = {
    .execute = cache_mysql_execute,
    .find_end = "SELECT key_hash FROM `%s` WHERE key_hash BETWEEN ? AND ?"
                " ORDER BY key_hash LIMIT 1 OFFSET ?",
    .remove = "DELETE FROM `%s` WHERE key_hash BETWEEN ? AND ? AND expires_at <= ?",
};

static cache_result mysql_prune(void *store, cache_call *call, cache_time now)
{
    return cache_prune_by_keys(store, call, &key_ranges, now);
}

static cache_result mysql_drop(cache_call *call, const cache_config *config)
{
    static const cache_statement drop = {.sql = "DROP TABLE IF EXISTS `%s`"};
    return cache_no_is_ok(
        cache_pool_run_once(&cache_mysql_connector, call, config, cache_mysql_execute, &drop));
}

#define RENEW "UPDATE `%s` SET expires_at = ? WHERE key_hash = ? AND expires_at > ?"

static cache_result mysql_extend(void *store, cache_call *call, const cache_key *key,
                                 cache_value value, cache_time expires, cache_time now)
{
    cache_statement update = {
        .sql = RENEW " AND value = ?",
        .params = {cache_param_number(expires), cache_param_key(key), cache_param_number(now),
                   cache_param_value(value)},
    };
    return value.size > CACHE_MEDIUMBLOB_SIZE ? CACHE_NO : run(store, call, &update);
}

static cache_result mysql_touch(void *store, cache_call *call, const cache_key *key,
                                cache_time expires, cache_time now)
{
    cache_statement update = {
        .sql = RENEW,
        .params = {cache_param_number(expires), cache_param_key(key), cache_param_number(now)},
    };
    return run(store, call, &update);
}

/* A counter's value is in decimal. LAST_INSERT_ID passes the sum on, and to the link as well. */
static cache_result mysql_increment(void *store, cache_call *call, const cache_key *key, int64_t by,
                                    cache_time expires, cache_time now, int64_t *total)
{
    cache_statement upsert = {
        .sql = UPSERT " value = CAST(~LAST_INSERT_ID(~("
                      "IF(expires_at > ?, CAST(value AS SIGNED), 0) + ?)) AS SIGNED),"
                      " expires_at = IF(expires_at > ?, expires_at, VALUES(expires_at))",
        .params = {cache_param_key(key), cache_param_number(by), cache_param_number(expires),
                   cache_param_number(now), cache_param_number(by), cache_param_number(now)},
        .number = total,
    };
    *total = by; /* if it inserts */
    return run(store, call, &upsert);
}

/* TRUNCATE would need the right to drop the table, and would wait for every open transaction. */
static cache_result mysql_clear(void *store, cache_call *call)
{
    return cache_prune_by_keys(store, call, &key_ranges, CACHE_NEVER);
}

const cache_driver cache_mysql_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "mysql",
    .open = mysql_open,
    .close = cache_pool_close,
    .get = mysql_get,
    .set = mysql_set,
    .add = mysql_add,
    .delete_key = mysql_delete,
    .delete_if = mysql_delete_if,
    .describe = cache_pool_describe,
    .prune = mysql_prune,
    .drop = mysql_drop,
    .extend = mysql_extend,
    .touch = mysql_touch,
    .increment = mysql_increment,
    .clear = mysql_clear,
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_mysql_driver)
#endif
