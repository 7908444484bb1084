/*
 * There is no reader thread. One of the callers that wait reads for all of them, and passes the
 * job on when its own reply comes, so a lone caller never waits for another thread to wake.
 */
#include "exec/channel.h"

#include "exec/child.h"

#include <pthread.h>
#include <stdlib.h>

#define STOP_PATIENCE_MS 2000

typedef struct caller {
    uint64_t id;
    exec_reply *reply;
    bool answered;
} caller;

struct exec_channel {
    exec_child *child;
    void (*fatal)(const char *message);
    bool concurrent;
    pthread_t opener;
    pthread_mutex_t sending; /* held for a whole call unless the child is concurrent */

    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t changed;
    GPtrArray *unanswered;
    uint64_t latest_id;
    bool has_reader;
};

static char *fault_in_greeting(const exec_reply *reply)
{
    if (reply->id != 0)
        return g_strdup_printf("the command answered hello with id %" G_GUINT64_FORMAT ", not 0",
                               reply->id);
    if (reply->result != CACHE_OK)
        return g_strdup_printf("the command refused hello: %s",
                               *reply->error ? reply->error : "it gave no reason");
    if (!reply->greeting.protocol || !*reply->greeting.name || !reply->greeting.methods)
        return g_strdup("the reply to hello needs \"protocol\", \"name\" and \"methods\"");
    if (reply->greeting.protocol != EXEC_PROTOCOL)
        return g_strdup_printf("the command speaks protocol %" G_GUINT64_FORMAT
                               ", and this cachetest speaks %d",
                               reply->greeting.protocol, EXEC_PROTOCOL);
    return NULL;
}

static bool greet(exec_child *child, uint64_t seed, exec_greeting *greeting, char **problem)
{
    g_autoptr(GString) hello = g_string_new(NULL);
    g_string_printf(hello,
                    "{\"op\":\"hello\",\"protocol\":%d,\"seed\":%" G_GUINT64_FORMAT ",\"id\":0}\n",
                    EXEC_PROTOCOL, seed % EXEC_MOST_EXACT);
    /* If it has gone already, what it printed says more than the failed write. */
    g_autofree char *unsent = NULL;
    exec_child_send(child, hello, &unsent);

    exec_reply reply;
    if (!exec_child_receive(child, &reply, problem))
        return false;
    g_bytes_unref(reply.value);
    *greeting = reply.greeting;
    *problem = fault_in_greeting(&reply);
    return !*problem;
}

exec_channel *exec_channel_open(const char *command, uint64_t seed,
                                void (*fatal)(const char *message), exec_greeting *greeting,
                                char **problem)
{
    exec_child *child = exec_child_start(command, problem);
    if (!child)
        return NULL;
    if (!greet(child, seed, greeting, problem)) {
        exec_child_stop(child, STOP_PATIENCE_MS / 10);
        return NULL;
    }
    exec_channel *channel = g_new(exec_channel, 1);
    *channel = (exec_channel){
        .child = child,
        .fatal = fatal,
        .concurrent = greeting->concurrent,
        .opener = pthread_self(),
        .sending = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .unanswered = g_ptr_array_new(),
    };
    return channel;
}

void exec_channel_close(exec_channel *channel)
{
    exec_child_stop(channel->child, STOP_PATIENCE_MS);
    g_ptr_array_unref(channel->unanswered);
    g_free(channel);
}

/* Call it with the lock held. It is never let go, so that only one thread reports. */
_Noreturn static void give_up(const exec_channel *channel, const char *problem)
{
    channel->fatal(problem);
    abort();
}

static void deliver(exec_channel *channel, const exec_reply *reply)
{
    for (guint i = 0; i < channel->unanswered->len; i++) {
        caller *owner = channel->unanswered->pdata[i];
        if (owner->id == reply->id) {
            *owner->reply = *reply;
            owner->answered = true;
            g_ptr_array_remove_index(channel->unanswered, i);
            return;
        }
    }
    const caller *oldest = channel->unanswered->pdata[0];
    give_up(channel, g_strdup_printf("the command answered the wrong call: id %" G_GUINT64_FORMAT
                                     ", which %s, while id %" G_GUINT64_FORMAT " was waiting",
                                     reply->id,
                                     reply->id <= channel->latest_id ? "it had answered already"
                                                                     : "was never sent",
                                     oldest->id));
}

static void read_one_reply(exec_channel *channel)
{
    channel->has_reader = true;
    pthread_mutex_unlock(&channel->lock);
    exec_reply reply;
    char *problem = NULL;
    bool received = exec_child_receive(channel->child, &reply, &problem);
    pthread_mutex_lock(&channel->lock);
    if (!received)
        give_up(channel, problem);
    deliver(channel, &reply);
    channel->has_reader = false;
    pthread_cond_broadcast(&channel->changed);
}

static void await_reply(exec_channel *channel, const caller *self)
{
    pthread_mutex_lock(&channel->lock);
    while (!self->answered) {
        if (channel->has_reader)
            pthread_cond_wait(&channel->changed, &channel->lock);
        else
            read_one_reply(channel);
    }
    pthread_mutex_unlock(&channel->lock);
}

static void send_request(exec_channel *channel, caller *self, GString *request)
{
    pthread_mutex_lock(&channel->lock);
    self->id = ++channel->latest_id;
    g_ptr_array_add(channel->unanswered, self);
    pthread_mutex_unlock(&channel->lock);

    g_string_append_printf(request, ",\"id\":%" G_GUINT64_FORMAT "}\n", self->id);
    char *problem = NULL;
    if (!exec_child_send(channel->child, request, &problem)) {
        pthread_mutex_lock(&channel->lock);
        give_up(channel, problem);
    }
    g_string_free(request, TRUE);
}

void exec_channel_call(exec_channel *channel, GString *request, exec_reply *reply)
{
    /* The kit starts threads only to race them. A bridge that knows can help them collide. */
    if (channel->concurrent && !pthread_equal(pthread_self(), channel->opener))
        g_string_append(request, ",\"racing\":true");

    caller self = {.reply = reply};
    pthread_mutex_lock(&channel->sending);
    send_request(channel, &self, request);
    if (channel->concurrent) {
        pthread_mutex_unlock(&channel->sending);
        await_reply(channel, &self);
    } else {
        await_reply(channel, &self);
        pthread_mutex_unlock(&channel->sending);
    }
}
