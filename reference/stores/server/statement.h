/* An SQL statement with its parameters, as the Postgres and MySQL stores hand it to a link. */
#ifndef CACHE_SERVER_STATEMENT_H
#define CACHE_SERVER_STATEMENT_H

#include "pool.h"

#define CACHE_MAX_PARAMS 5
#define CACHE_MAX_STATEMENTS 12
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
    cache_param params[CACHE_MAX_PARAMS + 1];
    const cache_sink *sink;  /* takes the first column of the row, if there is one */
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

/* Where a link keeps a statement: the place that has its SQL, or else the first empty one. */
static inline int cache_statement_place(const char *const prepared[CACHE_MAX_STATEMENTS],
                                        const char *sql)
{
    int place = 0;
    while (prepared[place] && prepared[place] != sql)
        place++;
    return place;
}

#endif
