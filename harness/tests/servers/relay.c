#include "relay.h"

#include <netinet/in.h>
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
    if (speaker == SERVER && talk->owner->mode == RELAY_CUT_REPLY) {
        talk->owner->mode = RELAY_PASS;
        return false;
    }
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
        if (talk->owner->mode == RELAY_DEAF)
            poll(NULL, 0, TICK_MS);
        else
            open = pass_on(talk, talk->ends[CLIENT].revents ? CLIENT : SERVER);
    }
    close(talk->ends[CLIENT].fd);
    close(talk->ends[SERVER].fd);
    g_free(talk);
    return NULL;
}

static GThread *admit(relay *self)
{
    int client = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, self->path, sizeof address.sun_path);
    if (connect(server, (struct sockaddr *)&address, sizeof address) != 0)
        g_error("cannot reach %s", self->path);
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

relay *relay_start(const char *path)
{
    relay *self = g_new0(relay, 1);
    self->path = path;
    self->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (bind(self->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(self->listener, SOMAXCONN) != 0 ||
        getsockname(self->listener, (struct sockaddr *)&address, &size) != 0)
        g_error("cannot listen on the loopback interface");
    self->port = ntohs(address.sin_port);
    self->thread = g_thread_new("relay", listen_until_stopped, self);
    return self;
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
