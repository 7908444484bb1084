/*
 * A base that is the client of a tiny server. A connection is a socket pair with a thread at its
 * far end, which runs the memory store's methods. As with Redis, add and delete_if are scripts,
 * and the server forgets them when the connection ends.
 */
#ifndef ZOO_REMOTE_H
#define ZOO_REMOTE_H

#include "bases/memory.h"

#include <sys/socket.h>

extern const specimen remote_store;

/* The steps of the client, for a specimen's `detail`. Any left NULL is the lawful one. */
typedef struct client_steps {
    AROUND((*converse));                     /* one call, with the connection to itself */
    START((*reconnect));                     /* when a call finds no connection */
    void (*recover)(void *store, int cause); /* after an exchange failed with that errno */
    bool (*receive)(int fd, void *data, size_t size, int64_t deadline);
    int socket_type;
} client_steps;

#define CLIENT(...) .base = &remote_store, .detail = (&(const client_steps){__VA_ARGS__})
#define BY_MESSAGES(...) \
    CLIENT(.socket_type = SOCK_SEQPACKET, __VA_ARGS__), .traits.max_value_size = 4096

AROUND(converse);
START(dial);
START(load_scripts);
void hang_up(void *store);

/* The two halves of an exchange. On failure they leave errno set. */
bool send_request(const request *r, int64_t deadline);
bool receive_reply(const request *r, int64_t deadline, cache_result *result);

/* Waits for poll events, or fails with ETIMEDOUT. */
bool await(int fd, short events, int64_t deadline);
bool send_all(int fd, void *data, size_t size, int64_t deadline);
bool receive_all(int fd, void *data, size_t size, int64_t deadline);

/* The rest is between the client and its server. */

enum {
    LOAD_SCRIPTS = DO_CLEAR + 1,
    NO_SCRIPT = CACHE_FULL + 1
};

/* Starts a request or a reply. A value follows it. */
typedef struct frame {
    int64_t code; /* a method or a result */
    cache_key key;
    cache_time expires;
    cache_time now;
    uint64_t size;
    int64_t number; /* an increment's by, or its total */
} frame;

typedef struct client {
    pthread_mutex_t turn;
    int fd;
    int dialled;  /* connections so far */
    sem_t served; /* posted as the thread of each ends */
} client;

static inline client *client_of(void *store)
{
    return handle_of(store)->medium;
}

/* Hands the socket to a new thread. */
bool start_serving(void *store, int fd);

#endif
