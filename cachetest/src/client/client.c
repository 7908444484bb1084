#include "client/client.h"

#include "base/futex.h"
#include "base/proc.h"
#include "client/serve.h"
#include "inject/faketime.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    RUNTIME_OVERHEAD =
        16 /* its compiler or collector may run at any time, and is no spinning call */
};

static size_t length_of(char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static char **environment_with(char *const *added)
{
    size_t count = length_of(added);
    char **merged = ct_alloc(count + length_of(environ) + 1, sizeof *merged);
    for (size_t i = 0; i < count; i++)
        merged[i] = added[i];
    for (char **variable = environ; *variable; variable++) {
        bool replaced = false;
        for (size_t i = 0; added && added[i]; i++)
            replaced |= strncmp(added[i], *variable, strcspn(*variable, "=") + 1) == 0;
        if (!replaced)
            merged[count++] = *variable;
    }
    return merged;
}

static void run_process(ct_client *client)
{
    char *const *command = client->site->peer_command;
    size_t count = length_of(command);
    char number[8];
    CT_FORMAT(number, "%u", client->number);
    char **arguments = ct_alloc(count + 2, sizeof *arguments);
    memcpy(arguments, command, count * sizeof *arguments);
    arguments[count] = number;
    char **environment = environment_with(client->variables);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, client->site->shared_fd, client->site->shared_fd);
    int lender = client->interceptor ? ct_interceptor_ask_for_lender(client->interceptor) : 0;
    ct_mailbox_of(client)->lender = lender;
    if (lender)
        posix_spawn_file_actions_adddup2(&actions, lender, lender);

    pid_t pid = 0;
    bool started = !posix_spawn(&pid, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (lender)
        close(lender);
    free(environment);
    free(arguments);

    atomic_store(&client->pid, started ? pid : -1);
    while (started && waitpid(pid, &client->wait_status, 0) < 0 && errno == EINTR)
        continue;
}

static void *run_client(void *argument)
{
    ct_client *client = argument;
    ct_shared *shared = client->site->shared;

    /* A process inherits the interceptor from the thread that starts it, and passes it to its own.
     */
    if (shared->settings.out_of_process && !ct_is_process(client->number))
        client->obstacle = "the threads of a store in another language are out of reach";
    else
        client->interceptor = ct_interceptor_install(
            ct_mailbox_of(client), shared->settings.out_of_process, &client->obstacle);
    ct_mailbox_of(client)->is_filtered = client->interceptor;

    if (ct_is_process(client->number)) {
        run_process(client);
    } else {
        atomic_store(&client->pid, getpid());
        ct_serve(&client->site->store, shared, client->number);
    }
    ct_futex_set(&ct_mailbox_of(client)->state, CT_GONE);
    return NULL;
}

/* A store in another language is a child of the client's process, and shares its group. */
static void end_group(const ct_client *client)
{
    if (!ct_is_process(client->number) || !client->site->shared->settings.out_of_process ||
        client->pid <= 0)
        return;
    for (int tries = 0; tries < 10000 && kill(-client->pid, SIGKILL) == 0; tries++)
        ct_sleep_us(200);
}

static void clear_away(ct_client *client)
{
    pthread_join(client->thread, NULL);
    end_group(client);
    if (ct_is_process(client->number) && client->pid > 0)
        ct_clear_after_faketime(client->pid);
    if (client->interceptor)
        ct_interceptor_leave(client->interceptor);
    atomic_store(&client->site->shared->clients[client->number].calling, 0);
    *client = (ct_client){.wait_status = client->wait_status};
}

bool ct_client_start(ct_client *client, ct_site *site, unsigned number, char *const *variables)
{
    *client = (ct_client){site, number, variables, .wait_status = CT_NEVER_STARTED};
    ct_mailbox *mailbox = ct_mailbox_of(client);
    atomic_store(&mailbox->watching, CT_UNWATCHED);
    atomic_store(&mailbox->state, CT_BUSY);
    if (pthread_create(&client->thread, NULL, run_client, client) != 0) {
        client->site = NULL;
        return false;
    }
    while (atomic_load(&mailbox->state) == CT_BUSY || !atomic_load(&client->pid))
        ct_futex_wait(&mailbox->state, CT_BUSY, 0);
    if (atomic_load(&mailbox->state) == CT_GONE)
        clear_away(client);
    return client->site;
}

void ct_client_stop(ct_client *client)
{
    if (!client->site)
        return;
    ct_mailbox *mailbox = ct_mailbox_of(client);
    mailbox->batch.count = 0;
    uint32_t idle = CT_IDLE;
    if (atomic_compare_exchange_strong(&mailbox->state, &idle, CT_BUSY))
        ct_futex_wake(&mailbox->state);
    clear_away(client);
}

void ct_client_kill(ct_client *client)
{
    kill(client->site->shared->settings.out_of_process ? -client->pid : client->pid, SIGKILL);
    ct_mailbox *mailbox = ct_mailbox_of(client);
    for (uint32_t state; (state = atomic_load(&mailbox->state)) != CT_GONE;)
        ct_futex_wait(&mailbox->state, state, 0);
    ct_futex_set(&mailbox->released, atomic_load(&mailbox->serial));
    clear_away(client);
}

int64_t ct_client_cpu_us(const ct_client *client)
{
    if (ct_runtime_of(client))
        return ct_runtime_of(client)->cpu_us() / RUNTIME_OVERHEAD;
    clockid_t clock = CLOCK_MONOTONIC;
    if (ct_is_process(client->number))
        clock_getcpuclockid(client->pid, &clock);
    else
        pthread_getcpuclockid(client->thread, &clock);
    return ct_clock_us(clock);
}

bool ct_client_asleep(const ct_client *client)
{
    pid_t thread = atomic_load(&ct_mailbox_of(client)->thread_id);
    const ct_runtime *runtime = ct_runtime_of(client);
    if (runtime)
        return ct_thread_asleep(thread) && runtime->is_asleep() && ct_thread_asleep(thread);
    /* The client and its interceptor take turns to sleep, so each is looked at twice. */
    for (int looks = 0; looks < 2; looks++) {
        if (!ct_thread_asleep(thread) ||
            (client->interceptor && ct_interceptor_busy(client->interceptor)))
            return false;
    }
    return true;
}
