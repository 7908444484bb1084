/* A client library at its plainest: one blocking connection, and the store's own statements. */
#ifndef CT_BENCH_BARE_H
#define CT_BENCH_BARE_H

#include "server.h"

#include <stdbool.h>

#define SPACE "bench"
#define NOW INT64_C(4000000000000)
#define LATER (NOW + 60000)

typedef enum method {
    GET,
    SET,
    ADD,
    DELETE_IF,
    METHODS
} method;

typedef struct bare_client {
    void (*connect)(const test_server *server);
    /* True if the row was found, kept or deleted. */
    bool (*call)(method called, const cache_key *key, cache_value value);
} bare_client;

extern const bare_client bare_postgres, bare_mysql, bare_redis;

#endif
