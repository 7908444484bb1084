/* An SQL statement with its parameters, as the Postgres and MySQL stores hand it to a link. */
#ifndef CACHE_SERVER_STATEMENT_H
#define CACHE_SERVER_STATEMENT_H

#include "pool.h"

#include <stdio.h>

#define CACHE_MAX_PARAMS 6
#define CACHE_SQL_SIZE 512

typedef struct cache_param {
    enum {
        CACHE_PARAM_END,
        CACHE_PARAM_BYTES,
        CACHE_PARAM_NUMBER
    } type;
    cache_value bytes;
    int64_t number;
} cache_param;

/* Running one gives CACHE_OK if it found or changed a row, and CACHE_NO if it did not. */
typedef struct cache_statement {
    const char *sql; /* a literal, with %s for the table; a link prepares it once */
    cache_param params[CACHE_MAX_PARAMS];
    const cache_sink *sink;  /* takes the first column of the row, if there is one */
    int64_t *number;         /* or this does, of a BIGINT. See also cache_mysql_execute */
    const char *if_no_table; /* runs in its place when the table does not exist */
} cache_statement;

static inline cache_param cache_param_value(cache_value value)
{
    return (cache_param){.type = CACHE_PARAM_BYTES, .bytes = value};
}

static inline cache_param cache_param_key(const cache_key *key)
{
    return cache_param_value((cache_value){key->bytes, sizeof key->bytes});
}

static inline cache_param cache_param_number(int64_t number)
{
    return (cache_param){.type = CACHE_PARAM_NUMBER, .number = number};
}

static inline int cache_param_count(const cache_param params[CACHE_MAX_PARAMS])
{
    int count = 0;
    while (count < CACHE_MAX_PARAMS && params[count].type != CACHE_PARAM_END)
        count++;
    return count;
}

/* Puts the table into the SQL. It fails the attempt rather than cut off a condition. */
static inline bool cache_spell_sql(cache_attempt *attempt, char text[CACHE_SQL_SIZE],
                                   const char *sql, const char *table)
{
    bool fits = snprintf(text, CACHE_SQL_SIZE, sql, table) < CACHE_SQL_SIZE;
    if (!fits)
        cache_attempt_fail(attempt, CACHE_REFUSED, "a statement is too long: %s", sql);
    return fits;
}

#endif
