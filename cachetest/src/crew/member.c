#include "crew/member.h"

#include "base/proc.h"
#include "crew/actor.h"
#include "crew/futex.h"
#include "run/clock.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static ct_mailbox *mailbox_of(const ct_member *member)
{
    return &member->host->stage->seats[member->seat].mailbox;
}

static bool is_process(const ct_member *member)
{
    return member->seat >= CT_FIRST_PROCESS;
}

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

static void run_process(ct_member *member)
{
    char *const *command = member->host->peer_command;
    size_t count = length_of(command);
    char seat[8];
    CT_FORMAT(seat, "%u", member->seat);
    char **arguments = ct_alloc(count + 2, sizeof *arguments);
    memcpy(arguments, command, count * sizeof *arguments);
    arguments[count] = seat;
    char **environment = environment_with(member->variables);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, member->host->stage_fd, member->host->stage_fd);

    pid_t pid = 0;
    member->wait_status = W_EXITCODE(127, 0);
    bool started = !posix_spawn(&pid, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    free(environment);
    free(arguments);

    atomic_store(&member->pid, started ? pid : -1);
    while (started && waitpid(pid, &member->wait_status, 0) < 0 && errno == EINTR)
        continue;
}

static void *run_member(void *argument)
{
    ct_member *member = argument;
    ct_stage *stage = member->host->stage;

    /* A process inherits the tap from the thread that starts it, and passes it to its own. */
    if (stage->settings.remote && !is_process(member))
        member->untapped = "the threads of a store in another language are out of reach";
    else
        member->tap = ct_tap_install(mailbox_of(member), stage->settings.remote, &member->untapped);

    if (is_process(member)) {
        run_process(member);
    } else {
        atomic_store(&member->pid, getpid());
        ct_serve(&member->host->store, stage, member->seat);
    }
    ct_futex_set(&mailbox_of(member)->state, CT_GONE);
    return NULL;
}

void ct_member_start(ct_member *member)
{
    ct_mailbox *mailbox = mailbox_of(member);
    atomic_store(&mailbox->watching, CT_UNWATCHED);
    atomic_store(&mailbox->state, CT_BUSY);
    member->hired = pthread_create(&member->thread, NULL, run_member, member) == 0;
    if (!member->hired)
        atomic_store(&mailbox->state, CT_GONE);
    while (member->hired && (atomic_load(&mailbox->state) == CT_BUSY || !atomic_load(&member->pid)))
        ct_futex_wait(&mailbox->state, CT_BUSY, 0);
}

/* A store in another language is a child of the seat's process, and shares its group. */
static void end_group(const ct_member *member)
{
    if (!is_process(member) || !member->host->stage->settings.remote || member->pid <= 0)
        return;
    for (int tries = 0; tries < 10000 && kill(-member->pid, SIGKILL) == 0; tries++)
        ct_sleep_us(200);
}

static void clear_away(ct_member *member)
{
    pthread_join(member->thread, NULL);
    end_group(member);
    if (is_process(member) && member->pid > 0)
        ct_clear_after_faketime(member->pid);
    if (member->tap)
        ct_tap_leave(member->tap);
    atomic_store(&member->host->stage->seats[member->seat].calling, 0);
    *member = (ct_member){0};
}

void ct_member_stop(ct_member *member)
{
    if (!member->hired)
        return;
    ct_mailbox *mailbox = mailbox_of(member);
    mailbox->order.count = 0;
    uint32_t idle = CT_IDLE;
    if (atomic_compare_exchange_strong(&mailbox->state, &idle, CT_BUSY))
        ct_futex_wake(&mailbox->state);
    clear_away(member);
}

void ct_member_kill(ct_member *member)
{
    kill(member->host->stage->settings.remote ? -member->pid : member->pid, SIGKILL);
    ct_mailbox *mailbox = mailbox_of(member);
    for (uint32_t state; (state = atomic_load(&mailbox->state)) != CT_GONE;)
        ct_futex_wait(&mailbox->state, state, 0);
    ct_futex_set(&mailbox->released, atomic_load(&mailbox->serial));
    clear_away(member);
}

int64_t ct_member_cpu_us(const ct_member *member)
{
    clockid_t clock = CLOCK_MONOTONIC;
    if (is_process(member))
        clock_getcpuclockid(member->pid, &clock);
    else
        pthread_getcpuclockid(member->thread, &clock);
    return ct_clock_us(clock);
}

bool ct_member_asleep(const ct_member *member)
{
    pid_t thread = atomic_load(&mailbox_of(member)->thread_id);
    /* The seat and its tap take turns to sleep, so each is looked at twice. */
    for (int looks = 0; looks < 2; looks++) {
        if (!ct_thread_asleep(thread) || (member->tap && ct_tap_busy(member->tap)))
            return false;
    }
    return true;
}
