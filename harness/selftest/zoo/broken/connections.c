/* Failures: what a client makes of a connection that fails it. */
#include "bases/remote.h"

#include <poll.h>
#include <sys/socket.h>

#define FAULT(name, ...) BROKEN("connection/" name, "honest", "io", CLIENT(__VA_ARGS__))

static AROUND(miss_when_down)
{
    cache_result result = converse(r);
    return result == CACHE_ERROR && r->method == DO_GET ? CACHE_NO : result;
}
FAULT("lost-reply-is-a-miss", .converse = miss_when_down);

static AROUND(lose_when_down)
{
    cache_result result = converse(r);
    return result == CACHE_ERROR && r->method == DO_ADD ? CACHE_NO : result;
}
FAULT("lost-reply-is-a-lost-add", .converse = lose_when_down);

static cache_result retry(request *r, method which)
{
    int64_t deadline = deadline_of(r->call);
    cache_result result = converse(r);
    return result == CACHE_ERROR && r->method == which && time_left(deadline) ? converse(r)
                                                                              : result;
}

static AROUND(retry_an_add)
{
    return retry(r, DO_ADD);
}
FAULT("retried-add-loses-to-itself", .converse = retry_an_add);

static AROUND(retry_a_delete_if)
{
    return retry(r, DO_DELETE_IF);
}
FAULT("retried-delete-if-finds-nothing", .converse = retry_a_delete_if);

static void stay_on_after_a_timeout(void *store, int cause)
{
    if (cause != ETIMEDOUT)
        hang_up(store);
}
FAULT("late-reply-answers-the-next-call", .recover = stay_on_after_a_timeout);
BROKEN("connection/late-message-answers-the-next-call", "honest", "io",
       BY_MESSAGES(.recover = stay_on_after_a_timeout));

static START(stay_down)
{
    return fail(call, "not connected");
}
FAULT("never-reconnects", .reconnect = stay_down);
FAULT("scripts-gone-after-a-reconnect", .reconnect = dial);

static bool receive_for_ever(int fd, void *data, size_t size, int64_t deadline UNUSED)
{
    return receive_all(fd, data, size, INT64_MAX);
}
FAULT("no-timeout", .receive = receive_for_ever);

static bool receive_blocking(int fd, void *data, size_t size, int64_t deadline UNUSED)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}
FAULT("no-timeout-on-a-blocking-read", .receive = receive_blocking);

static AROUND(wait_five_seconds_whatever_is_asked)
{
    cache_call own = {.timeout_ms = r->call->timeout_ms < 5000 ? 5000 : r->call->timeout_ms};
    cache_call *given = r->call;
    r->call = &own;
    cache_result result = converse(r);
    return result == CACHE_ERROR ? fail(given, own.error) : result;
}
FAULT("timeout-of-its-own", .converse = wait_five_seconds_whatever_is_asked);

/* Right for as long as small frames arrive whole. */
static bool receive_small_frames_once(int fd, void *data, size_t size, int64_t deadline)
{
    if (size > 1024)
        return receive_all(fd, data, size, deadline);
    return await(fd, POLLIN, deadline) && recv(fd, data, size, 0) > 0;
}
FAULT("short-receive-is-the-whole", .receive = receive_small_frames_once);

static bool receive_until_closed(int fd, void *data, size_t size, int64_t deadline)
{
    return receive_all(fd, data, size, deadline) || errno == ECONNRESET;
}
FAULT("closed-connection-is-a-reply-of-zeros", .receive = receive_until_closed);

static AROUND(fire_and_forget_a_set)
{
    cache_result result = converse(r);
    return r->method == DO_SET ? CACHE_OK : result;
}
FAULT("set-is-fire-and-forget", .converse = fire_and_forget_a_set);
