/* Runs statements through MariaDB Connector/C, within a deadline. */
#ifndef CACHE_SERVER_MYSQL_LINK_H
#define CACHE_SERVER_MYSQL_LINK_H

#include "statement.h"

#define CACHE_MEDIUMBLOB_SIZE ((1U << 24) - 1)

extern const cache_connector cache_mysql_connector;

/*
 * An exchange whose request is a cache_statement. MySQL has no RETURNING, so an upsert gives its
 * number by LAST_INSERT_ID(~number) as it updates. One that inserts leaves the number alone.
 */
cache_result cache_mysql_execute(void *handle, cache_attempt *attempt, const void *request);

/* What fits both a MEDIUMBLOB and this server's max_allowed_packet. */
size_t cache_mysql_largest_value(const void *handle);

#endif
