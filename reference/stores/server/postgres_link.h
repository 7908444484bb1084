/* Runs statements through libpq, within a deadline. */
#ifndef CACHE_SERVER_POSTGRES_LINK_H
#define CACHE_SERVER_POSTGRES_LINK_H

#include "statement.h"

extern const cache_connector cache_postgres_connector;

/* An exchange whose request is a cache_statement. */
cache_result cache_postgres_execute(void *handle, cache_attempt *attempt, const void *request);

#endif
