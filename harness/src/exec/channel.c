/*
 * There is no reader thread. One of the callers that wait reads for all of them, and passes the
 * job on when its own reply comes, so a lone caller never waits for another thread to wake.
 */
#include "exec/channel.h"

#include "exec/child.h"
#include "exec/family.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STOP_PATIENCE_MS = 2000,
    LEAST_NAP_US = 200,
    HELD_UP_US = 5000, /* a call that sleeps for so long is waiting for what is in the trap */
    LONGEST_SPIN_US = 100000
};

typedef struct caller {
    uint64_t id;
    exec_reply *reply;
    void (*on_pause)(const exec_pause *pause);
    exec_pause pause;
    bool is_paused;
    bool answered;
} caller;

struct exec_channel {
    exec_child *child;
    exec_family family;
    void (*fatal)(const char *message);
    bool concurrent;
    pthread_t opener;
    pthread_mutex_t sending; /* held for a whole call unless the child is concurrent */

    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t changed;
    GPtrArray *unanswered;
    uint64_t latest_id;
    _Atomic pid_t reader; /* the thread, or 0 */
    caller trap;          /* it is never answered; its id is 0 if none is set */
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
    if (reply->greeting.pauses && !reply->greeting.concurrent)
        return g_strdup("the reply to hello has \"pauses\" and not \"concurrent\"");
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
    exec_reply_clear(&reply);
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
        .family = exec_family_of(exec_child_pid(child)),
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

/* Frees the line. Call it with sending held, and not the lock. */
static void send_line(exec_channel *channel, GString *line, uint64_t id)
{
    g_string_append_printf(line, ",\"id\":%" G_GUINT64_FORMAT "}\n", id);
    char *problem = NULL;
    if (!exec_child_send(channel->child, line, &problem)) {
        pthread_mutex_lock(&channel->lock);
        give_up(channel, problem);
    }
    g_string_free(line, TRUE);
}

static void tell(exec_channel *channel, GString *line, uint64_t id)
{
    pthread_mutex_lock(&channel->sending);
    send_line(channel, line, id);
    pthread_mutex_unlock(&channel->sending);
}

static void resume(exec_channel *channel, uint64_t id)
{
    tell(channel, g_string_new("{\"op\":\"resume\""), id);
}

static caller *caller_with(exec_channel *channel, uint64_t id)
{
    for (guint i = 0; i < channel->unanswered->len; i++) {
        caller *owner = channel->unanswered->pdata[i];
        if (owner->id == id)
            return owner;
    }
    return NULL;
}

static void deliver_pause(exec_channel *channel, const exec_reply *notice)
{
    caller *owner =
        notice->id == channel->trap.id ? &channel->trap : caller_with(channel, notice->id);
    if (!owner) /* a trap sprang just as it was taken away */
        return;
    if (owner != &channel->trap && !owner->on_pause)
        give_up(channel, "the command paused a call that it was not asked to");
    owner->pause = notice->pause;
    owner->is_paused = true;
}

static void deliver_answer(exec_channel *channel, const exec_reply *reply)
{
    caller *owner = caller_with(channel, reply->id);
    if (!owner) {
        const caller *oldest =
            channel->unanswered->len ? channel->unanswered->pdata[0] : &channel->trap;
        give_up(channel,
                g_strdup_printf("the command answered the wrong call: id %" G_GUINT64_FORMAT
                                ", which %s, while id %" G_GUINT64_FORMAT " was waiting",
                                reply->id,
                                reply->id <= channel->latest_id ? "it had answered already"
                                                                : "was never sent",
                                oldest->id));
    }
    *owner->reply = *reply;
    owner->answered = true;
    g_ptr_array_remove(channel->unanswered, owner);
}

static void read_one_reply(exec_channel *channel)
{
    channel->reader = gettid();
    pthread_mutex_unlock(&channel->lock);
    exec_reply reply;
    char *problem = NULL;
    bool received = exec_child_receive(channel->child, &reply, &problem);
    pthread_mutex_lock(&channel->lock);
    if (!received || reply.kind == EXEC_FATAL)
        give_up(channel, received ? reply.error : problem);
    if (reply.kind == EXEC_PAUSED)
        deliver_pause(channel, &reply);
    else
        deliver_answer(channel, &reply);
    channel->reader = 0;
    pthread_cond_broadcast(&channel->changed);
}

/* Gives up once the child has slept for so long, or has worked for much longer. */
static bool await_output(const exec_channel *channel, int64_t sleep_us)
{
    int64_t deadline = ct_elapsed_us() + sleep_us + LONGEST_SPIN_US;
    for (int64_t slept = 0, nap = LEAST_NAP_US; slept < sleep_us && ct_elapsed_us() < deadline;) {
        if (exec_child_speaks_within(channel->child, nap))
            return true;
        slept += exec_family_is_asleep(&channel->family) ? nap : 0;
        nap = MAX(LEAST_NAP_US, MIN(slept, sleep_us - slept));
    }
    return false;
}

static void remove_trap(exec_channel *channel)
{
    if (channel->trap.id)
        resume(channel, channel->trap.id);
    channel->trap = (caller){0};
}

static void await_reply(exec_channel *channel, caller *self)
{
    pthread_mutex_lock(&channel->lock);
    while (!self->answered || self->is_paused) {
        if (self->is_paused) {
            const exec_pause pause = self->pause;
            self->is_paused = false;
            pthread_mutex_unlock(&channel->lock);
            self->on_pause(&pause);
            resume(channel, self->id);
            pthread_mutex_lock(&channel->lock);
        } else if (channel->reader) {
            pthread_cond_wait(&channel->changed, &channel->lock);
        } else if (channel->trap.is_paused && !await_output(channel, HELD_UP_US)) {
            pthread_mutex_unlock(&channel->lock);
            remove_trap(channel);
            pthread_mutex_lock(&channel->lock);
        } else {
            read_one_reply(channel);
        }
    }
    pthread_mutex_unlock(&channel->lock);
}

void exec_channel_call(exec_channel *channel, GString *request,
                       void (*on_pause)(const exec_pause *pause), exec_reply *reply)
{
    /* The kit starts threads only to race them. The bridge must go on reading meanwhile. */
    if (channel->concurrent &&
        (channel->trap.id || !pthread_equal(pthread_self(), channel->opener)))
        g_string_append(request, ",\"racing\":true");

    caller self = {.reply = reply, .on_pause = on_pause};
    pthread_mutex_lock(&channel->sending);
    pthread_mutex_lock(&channel->lock);
    self.id = ++channel->latest_id;
    g_ptr_array_add(channel->unanswered, &self);
    pthread_mutex_unlock(&channel->lock);
    send_line(channel, request, self.id);
    if (channel->concurrent) {
        pthread_mutex_unlock(&channel->sending);
        await_reply(channel, &self);
    } else {
        await_reply(channel, &self);
        pthread_mutex_unlock(&channel->sending);
    }
}

bool exec_channel_is_asleep(const exec_channel *channel)
{
    pid_t reader = channel->reader;
    return exec_family_is_asleep(&channel->family) && (!reader || ct_thread_asleep(reader));
}

int64_t exec_channel_cpu_us(const exec_channel *channel)
{
    return exec_family_cpu_us(&channel->family);
}

void exec_channel_trap(exec_channel *channel, uint32_t nth)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "{\"op\":\"trap\",\"pause\":%" G_GUINT32_FORMAT, nth);
    channel->trap = (caller){++channel->latest_id};
    tell(channel, line, channel->trap.id);
}

const char *exec_channel_await_trap(exec_channel *channel, int64_t sleep_us)
{
    pthread_mutex_lock(&channel->lock);
    while (!channel->trap.is_paused && await_output(channel, sleep_us))
        read_one_reply(channel);
    pthread_mutex_unlock(&channel->lock);
    return channel->trap.is_paused ? channel->trap.pause.place : NULL;
}

void exec_channel_release(exec_channel *channel)
{
    if (!channel->trap.id)
        return;
    remove_trap(channel);
    exec_channel_await_trap(channel, LEAST_NAP_US);
}
