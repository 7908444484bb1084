/* What a pool needs of a client library. A link is one connection, used by one thread at a time. */
#ifndef CACHE_SERVER_CONNECTOR_H
#define CACHE_SERVER_CONNECTOR_H

#include "attempt.h"

#define CACHE_SPACE_SIZE 33

typedef struct cache_connector {
    /* Reads a target into one block from malloc, or fails the attempt and returns NULL. */
    void *(*parse)(cache_attempt *attempt, const char *target);
    /* Returns a link, or fails the attempt and returns NULL. */
    void *(*connect)(cache_attempt *attempt, const void *address, const char *space);
    /* Never waits for the server. */
    void (*disconnect)(void *link);
    int (*socket)(void *link);
    /* Whether the server still answers on the link. */
    bool (*ping)(void *link, cache_attempt *attempt);
    /*
     * Takes a link whose exchange was CACHE_LATE, and ends that work on the server. Returns a link
     * that is fit for the next call, the same or another, or else NULL.
     */
    void *(*cancel)(void *link, cache_attempt *attempt, const void *address);
} cache_connector;

#endif
