/* Finds the first of some hosts, and of each host's addresses, that takes a connection in time. */
#ifndef CACHE_SERVER_DIAL_H
#define CACHE_SERVER_DIAL_H

#include "attempt.h"

/*
 * Connects to one numeric address of the host with this index, or fails the attempt and returns
 * NULL. The failure is CACHE_REFUSED if a server was there to refuse.
 */
typedef void *cache_knock(cache_attempt *attempt, const void *context, size_t index,
                          const char *address);

/*
 * Returns what the first knock to succeed returns, or fails the attempt and returns NULL.
 * A host that is NULL stands for a Unix socket, and has NULL for its one address.
 */
void *cache_dial(cache_attempt *attempt, const char *const *hosts, size_t count, cache_knock *knock,
                 const void *context);

#endif
