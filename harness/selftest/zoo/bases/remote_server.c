/* The far end of the remote base. At any trouble it drops the connection. */
#include "bases/remote.h"

#include <sys/socket.h>

typedef struct connection {
    void *store;
    int fd;
    bool has_scripts;
    frame reply;
    void *found;
} connection;

static void take(void *user, const void *data, size_t size)
{
    connection *peer = user;
    peer->found = duplicate((cache_value){data, size});
    peer->reply.size = size;
}

static int64_t execute(connection *peer, const frame *head, const uint8_t *value)
{
    if (head->code == LOAD_SCRIPTS) {
        peer->has_scripts = true;
        return CACHE_OK;
    }
    if (!peer->has_scripts && (head->code == DO_ADD || head->code == DO_DELETE_IF))
        return NO_SCRIPT;
    return proceed(&(request){(method)head->code,
                              peer->store,
                              &(cache_call){0},
                              head->key,
                              {value, head->size},
                              head->expires,
                              head->now,
                              {take, peer},
                              head->number,
                              &peer->reply.number});
}

static bool answer_one(connection *peer)
{
    frame head;
    if (!receive_all(peer->fd, &head, sizeof head, INT64_MAX) || head.size > 128 * MIB)
        return false;
    uint8_t *value = allocate(head.size);
    peer->reply = (frame){0};
    peer->found = NULL;
    bool going = receive_all(peer->fd, value, head.size, INT64_MAX);
    if (going) {
        peer->reply.code = execute(peer, &head, value);
        going = send_all(peer->fd, &peer->reply, sizeof peer->reply, INT64_MAX) &&
                send_all(peer->fd, peer->found, peer->reply.size, INT64_MAX);
    }
    free(peer->found);
    free(value);
    return going;
}

static void *serve(void *user)
{
    connection *peer = user;
    while (answer_one(peer))
        continue;
    sem_t *served = &client_of(peer->store)->served;
    close(peer->fd);
    free(peer);
    sem_post(served);
    return NULL;
}

bool start_serving(void *store, int fd)
{
    connection *peer = allocate(sizeof *peer);
    *peer = (connection){.store = store, .fd = fd};
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, serve, peer))) {
        free(peer);
        return false;
    }
    pthread_detach(thread);
    return true;
}
