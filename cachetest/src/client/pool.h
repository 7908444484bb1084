/*
 * The threads and processes that make calls. Each is started when first needed, and kept from case
 * to case, since a process may be slow to start.
 *
 * A paused client may hold any lock, malloc's and stdio's among them. So from the time that a
 * batch is sent until it has ended, the sender calls nothing that could take one.
 */
#ifndef CT_POOL_H
#define CT_POOL_H

#include "client/client.h"

typedef struct ct_pool {
    ct_site *site;
    ct_client clients[CT_CLIENTS];
} ct_pool;

/*
 * Makes sure that the client is running, and returns false if it will not start. The first process
 * shares this one's time zone, and the others are far east and west of it.
 */
bool ct_pool_start(ct_pool *pool, unsigned client);

/* Puts a new process in its place, with NAME=VALUE strings added to its environment. */
bool ct_pool_restart(ct_pool *pool, unsigned client, char *const *variables);

/* Whether the client's process has threads that the store made. */
bool ct_pool_has_background_threads(const ct_pool *pool, unsigned client);

/* Lets so many milliseconds pass, without being taken for hung. */
void ct_pool_linger(ct_pool *pool, int64_t length);

/* Brings every client to rest, however the case ended. */
void ct_pool_settle(ct_pool *pool);

/* Ends those that were restarted, or all. Their handles are closed first. */
void ct_pool_stop_special(ct_pool *pool);
void ct_pool_stop(ct_pool *pool);

void ct_client_send(ct_client *client, const ct_batch *batch);

/*
 * Waits until the client is CT_IDLE, CT_PAUSED or CT_GONE. Given a patience, it also gives up with
 * CT_BLOCKED or CT_BUSY once the client waits for a lock, or has slept or spun for that long. Time
 * spent waiting for a processor, a disk or the kit does not count, up to a second.
 */
ct_client_state ct_client_await(ct_client *client, int64_t patience_us);

/* Gives a client whose lock may just have been let go the time to take it. */
void ct_client_await_waking(ct_client *client);

/* Lets the client go on, and keeps it from pausing again in this batch. */
void ct_client_resume(ct_client *client);

/* Delivers a request that CT_FAULT_STALL held back, and gives its reply time to arrive. */
void ct_client_deliver(ct_client *client);

#endif
