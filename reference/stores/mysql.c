/*
 * A store in MySQL or MariaDB: one table a space, and one statement a method, but for prune.
 *
 * A statement commits by itself, so no lock is held while the server waits for us. The pool
 * supplies the threads' connections, the deadline, and the retry after a deadlock.
 */
#include "server/mysql_link.h"
#include "server/prune.h"

#include <cachetest/stores.h>

#include <string.h>

enum {
    ROWS_A_STEP = 4096
};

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
    traits->flags = CACHE_SHARED | CACHE_DURABLE;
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
typedef struct key_walk {
    cache_time now;
    struct key_range {
        cache_key from, to;
    } ranges[2];
    int ranges_done;
} key_walk;

static void take_key(void *key, const void *data, size_t size)
{
    memcpy(key, data, size < CACHE_KEY_SIZE ? size : CACHE_KEY_SIZE);
}

static cache_result prune_keys(void *link, cache_attempt *attempt, void *user, int64_t size)
{
    key_walk *walk = user;
    struct key_range *left = &walk->ranges[walk->ranges_done];
    cache_key end = left->to;
    cache_statement find_end = {
        .sql = "SELECT key_hash FROM `%s` WHERE key_hash BETWEEN ? AND ?"
               " ORDER BY key_hash LIMIT 1 OFFSET ?",
        .params = {cache_param_key(&left->from), cache_param_key(&left->to),
                   cache_param_number(size)},
        .sink = &(cache_sink){take_key, &end},
    };
    cache_statement remove = {
        .sql = "DELETE FROM `%s` WHERE key_hash BETWEEN ? AND ? AND expires_at <= ?",
        .params = {cache_param_key(&left->from), cache_param_key(&end),
                   cache_param_number(walk->now)},
    };
    cache_result found = cache_mysql_execute(link, attempt, &find_end);
    if (found == CACHE_ERROR || cache_mysql_execute(link, attempt, &remove) == CACHE_ERROR)
        return CACHE_ERROR;
    left->from = end;
    walk->ranges_done += found == CACHE_NO;
    return walk->ranges_done < 2 ? CACHE_OK : CACHE_NO;
}

static cache_result mysql_prune(void *store, cache_call *call, cache_time now)
{
    cache_key start = {{(uint8_t)cache_prune_start(256)}}, least = {{0}}, greatest;
    memset(&greatest, 0xff, sizeof greatest);
    key_walk walk = {now, {{start, greatest}, {least, start}}};
    return cache_prune_in_steps(store, call, prune_keys, &walk, ROWS_A_STEP);
}

static cache_result mysql_drop(cache_call *call, const cache_config *config)
{
    static const cache_statement drop = {.sql = "DROP TABLE IF EXISTS `%s`"};
    return cache_no_is_ok(
        cache_pool_run_once(&cache_mysql_connector, call, config, cache_mysql_execute, &drop));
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
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_mysql_driver)
#endif
