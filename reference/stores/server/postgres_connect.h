/* From a target to a connection through libpq. */
#ifndef CACHE_SERVER_POSTGRES_CONNECT_H
#define CACHE_SERVER_POSTGRES_CONNECT_H

#include "attempt.h"

#include <libpq-fe.h>

/* Returns the target as key=value pairs from malloc, or fails the attempt and returns NULL. */
void *cache_postgres_parse(cache_attempt *attempt, const char *target);

/* Returns a connection that does not block, or fails the attempt and returns NULL. */
PGconn *cache_postgres_connect(cache_attempt *attempt, const char *conninfo);

#endif
