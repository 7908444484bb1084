#include "relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    TICK_MS = 10,
    CLIENT = 0,
    SERVER = 1
};

typedef struct session {
    relay *owner;
    int number;
    struct pollfd ends[2];
    int last_speaker;
} session;

static bool pass_on(session *talk, int speaker)
{
    char bytes[64 * 1024];
    ssize_t size = recv(talk->ends[speaker].fd, bytes, sizeof bytes, 0);
    if (size <= 0)
        return false;
    if (talk->owner->mode == (speaker == SERVER ? RELAY_CUT_REPLY : RELAY_CUT_REQUEST)) {
        talk->owner->mode = RELAY_PASS;
        return false;
    }
    if (speaker == SERVER && talk->last_speaker == CLIENT && talk->owner->lag_ms)
        poll(NULL, 0, talk->owner->lag_ms);
    talk->owner->round_trips += speaker == CLIENT && talk->last_speaker == SERVER;
    talk->last_speaker = speaker;
    return send(talk->ends[!speaker].fd, bytes, (size_t)size, MSG_NOSIGNAL) == size;
}

static void *serve(void *opaque)
{
    session *talk = opaque;
    bool open = true;
    while (open && talk->number > talk->owner->hung_up) {
        if (poll(talk->ends, 2, TICK_MS) <= 0)
            continue;
        if (talk->owner->mode == RELAY_DEAF || talk->number <= talk->owner->muted)
            poll(NULL, 0, TICK_MS);
        else
            open = pass_on(talk, talk->ends[CLIENT].revents ? CLIENT : SERVER);
    }
    /* A client that has been told of the end gets EPIPE for writing on, not ECONNRESET. */
    shutdown(talk->ends[CLIENT].fd, SHUT_WR);
    close(talk->ends[CLIENT].fd);
    close(talk->ends[SERVER].fd);
    g_free(talk);
    return NULL;
}

static int reach_server(const relay *self)
{
    int server = socket(self->path ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in port = {AF_INET, htons(self->server_port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un path = {AF_UNIX};
    g_strlcpy(path.sun_path, self->path ? self->path : "", sizeof path.sun_path);
    if (self->path ? connect(server, (struct sockaddr *)&path, sizeof path)
                   : connect(server, (struct sockaddr *)&port, sizeof port))
        g_error("the relay cannot reach its server");
    return server;
}

static GThread *admit(relay *self)
{
    int client = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC), server = reach_server(self);
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    session talk = {self, ++self->connections, {{client, POLLIN, 0}, {server, POLLIN, 0}}, SERVER};
    return g_thread_new("session", serve, g_memdup2(&talk, sizeof talk));
}

static void *listen_until_stopped(void *opaque)
{
    relay *self = opaque;
    GSList *sessions = NULL;
    while (!self->stopping)
        if (poll(&(struct pollfd){self->listener, POLLIN, 0}, 1, TICK_MS) > 0)
            sessions = g_slist_prepend(sessions, admit(self));
    relay_hang_up(self);
    for (GSList *each = sessions; each; each = each->next)
        g_thread_join(each->data);
    g_slist_free(sessions);
    return NULL;
}

int listen_on(const char *address, int *port)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in bound = {AF_INET, htons(*port), {inet_addr(address)}};
    socklen_t size = sizeof bound;
    if (bind(listener, (struct sockaddr *)&bound, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &size) != 0)
        g_error("cannot listen on %s", address);
    *port = ntohs(bound.sin_port);
    return listener;
}

static relay *start(const char *path, int server_port)
{
    relay *self = g_new0(relay, 1);
    self->path = path;
    self->server_port = server_port;
    self->listener = listen_on("127.0.0.1", &self->port);
    self->thread = g_thread_new("relay", listen_until_stopped, self);
    return self;
}

relay *relay_start(const char *path)
{
    return start(path, 0);
}

relay *relay_start_to_port(int server_port)
{
    return start(NULL, server_port);
}

void relay_stop(relay *stopped)
{
    stopped->stopping = TRUE;
    g_thread_join(stopped->thread);
    close(stopped->listener);
    g_free(stopped);
}

void relay_hang_up(relay *self)
{
    self->hung_up = self->connections;
}

void relay_mute(relay *self)
{
    self->muted = self->connections;
}
