#include "bases/remote.h"

#include <poll.h>

#define STEP(name, lawful)                                                                 \
    (((const client_steps *)self.detail)->name ? ((const client_steps *)self.detail)->name \
                                               : (lawful))

bool await(int fd, short events, int64_t deadline)
{
    struct pollfd watched = {.fd = fd, .events = events};
    long ready = TEMP_FAILURE_RETRY(poll(&watched, 1, time_left(deadline)));
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0;
}

bool send_all(int fd, void *data, size_t size, int64_t deadline)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(fd, (char *)data + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR && (errno != EAGAIN || !await(fd, POLLOUT, deadline)))
            return false;
    }
    return true;
}

bool receive_all(int fd, void *data, size_t size, int64_t deadline)
{
    for (size_t done = 0; done < size;) {
        if (!await(fd, POLLIN, deadline))
            return false;
        ssize_t count = recv(fd, (char *)data + done, size - done, MSG_DONTWAIT);
        if (count == 0)
            errno = ECONNRESET;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR && errno != EAGAIN)
            return false;
    }
    return true;
}

bool send_request(const request *r, int64_t deadline)
{
    int fd = client_of(r->store)->fd;
    frame head = {r->method, r->key, r->expires, r->now, r->value.size, r->by};
    return send_all(fd, &head, sizeof head, deadline) &&
           (!head.size || send_all(fd, (void *)r->value.data, head.size, deadline));
}

bool receive_reply(const request *r, int64_t deadline, cache_result *result)
{
    int fd = client_of(r->store)->fd;
    frame head = {0};
    if (!STEP(receive, receive_all)(fd, &head, sizeof head, deadline))
        return false;
    if (head.size > 128 * MIB) {
        errno = EPROTO;
        return false;
    }
    uint8_t *value = allocate(head.size);
    bool whole = !head.size || STEP(receive, receive_all)(fd, value, head.size, deadline);
    if (whole && r->method == DO_GET && head.code == CACHE_OK)
        deliver(r->sink, (cache_value){value, head.size});
    free(value);
    if (r->total)
        *r->total = head.number;
    *result = head.code == NO_SCRIPT     ? fail(r->call, "no such script")
              : head.code == CACHE_ERROR ? fail(r->call, "the server refused")
                                         : (cache_result)head.code;
    return whole;
}

void hang_up(void *store)
{
    if (client_of(store)->fd >= 0)
        close(client_of(store)->fd);
    client_of(store)->fd = -1;
}

/* A reply may still be on its way, and must not be taken for the next call's. */
static void recover(void *store, int cause UNUSED)
{
    hang_up(store);
}

static AROUND(exchange)
{
    int64_t deadline = deadline_of(r->call);
    cache_result result;
    if (send_request(r, deadline) && receive_reply(r, deadline, &result))
        return result;
    int cause = errno;
    fail_errno(r->call, "the server");
    STEP(recover, recover)(r->store, cause);
    return CACHE_ERROR;
}

START(dial)
{
    int ends[2];
    if (socketpair(AF_UNIX, STEP(socket_type, SOCK_STREAM) | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(call, "connect");
    if (!start_serving(store, ends[1])) {
        fail_errno(call, "connect");
        close(ends[0]);
        close(ends[1]);
        return CACHE_ERROR;
    }
    client_of(store)->fd = ends[0];
    client_of(store)->dialled++;
    return CACHE_OK;
}

START(load_scripts)
{
    return exchange(&(request){.method = (method)LOAD_SCRIPTS, .store = store, .call = call});
}

static START(connect_fully)
{
    return dial(store, call) == CACHE_OK ? load_scripts(store, call) : CACHE_ERROR;
}

AROUND(converse)
{
    if (client_of(r->store)->fd < 0 &&
        STEP(reconnect, connect_fully)(r->store, r->call) != CACHE_OK)
        return CACHE_ERROR;
    return exchange(r);
}

static AROUND(take_turn)
{
    pthread_mutex_lock(&client_of(r->store)->turn);
    cache_result result = STEP(converse, converse)(r);
    pthread_mutex_unlock(&client_of(r->store)->turn);
    return result;
}

static START(remote_attach)
{
    client *near = handle_of(store)->medium = allocate(sizeof *near);
    pthread_mutex_init(&near->turn, NULL);
    sem_init(&near->served, 0, 0);
    near->fd = -1;
    return connect_fully(store, call);
}

static void remote_detach(void *store)
{
    client *near = client_of(store);
    hang_up(store);
    while (near->dialled--)
        TEMP_FAILURE_RETRY(sem_wait(&near->served));
    sem_destroy(&near->served);
    pthread_mutex_destroy(&near->turn);
}

const specimen remote_store = {
    .detail = &(const client_steps){0},
    .around = take_turn,
    .attach = remote_attach,
    .detach = remote_detach,
};
