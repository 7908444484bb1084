/*
 * For stores that play a server which is disrupted by `--disrupt 'echo >>outage'`. That command
 * adds "begin" and "end" by turns to a file in the working folder.
 */
#ifndef ZOO_DISRUPTED_H
#define ZOO_DISRUPTED_H

#include "bases/files.h"

#define OUTAGE_SIZE (sizeof "begin" + sizeof "end")

static inline size_t size_of_outages(void)
{
    struct stat file;
    return stat("outage", &file) == 0 ? (size_t)file.st_size : 0;
}

static inline bool server_is_disrupted(void)
{
    return size_of_outages() % OUTAGE_SIZE;
}

/* How many have ended. */
static inline size_t outages(void)
{
    return size_of_outages() / OUTAGE_SIZE;
}

/* The state of a handle. */
typedef struct connection {
    size_t made_after; /* so many outages */
    int64_t broken_at;
} connection;

static inline START(connect_to_server)
{
    *(connection *)state_of(store) = (connection){outages()};
    return CACHE_OK;
}

static inline bool is_stale(void *store)
{
    return ((connection *)state_of(store))->made_after != outages();
}

static inline AROUND(fail_while_disrupted)
{
    return server_is_disrupted() ? fail(r->call, "connection refused") : proceed(r);
}

#define ON_A_SERVER \
    .base = &file_store, .state_size = sizeof(connection), .start = connect_to_server

#endif
