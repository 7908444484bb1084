#include "supervisor/disrupter.h"

#include "base/proc.h"
#include "execute/disruption.h"
#include "supervisor/reaper.h"
#include "supervisor/secrets.h"
#include "supervisor/slots.h"
#include "terminal/cli.h"
#include "terminal/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COMMAND_LIMIT_S = 300,
    LISTENER = STDERR_FILENO + 1,
    SESSION
};

/* What it tells the session, whenever that asks and no disruption is under way. */
typedef struct news {
    int64_t ended_us;  /* the latest; or 0 */
    char failure[400]; /* of the first command to fail; or empty */
    char printed[4 * CT_KIB];
} news;

static pid_t spawn(const char *command, int output)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    pid_t pid = 0;
    errno = posix_spawn(&pid, "/bin/sh", &actions, &attributes,
                        (char *[]){"sh", "-c", (char *)command, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return pid;
}

/* Leaves the text empty if it succeeds. */
static void await_command(pid_t pid, char *ending, size_t capacity)
{
    int status = 0;
    int64_t deadline_us = ct_elapsed_us() + COMMAND_LIMIT_S * CT_SECOND * 1000;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (ct_elapsed_us() > deadline_us && kill(-pid, SIGKILL) == 0)
            ct_format(ending, capacity, "had not returned after %d s", COMMAND_LIMIT_S);
        ct_sleep_us(2000);
    }
    if (status && !*ending && WIFEXITED(status))
        ct_format(ending, capacity, "exited with status %d", WEXITSTATUS(status));
    else if (status && !*ending)
        ct_ending_text(ending, capacity, status);
}

/* It prints to a file, since a server that it starts would keep a pipe open. */
static uint8_t run_command(const char *command, const char *word, news *told)
{
    g_autofree char *whole = g_strdup_printf("%s %s", command, word);
    char ending[80] = "";
    int output = memfd_create("cachetest-disrupt", MFD_CLOEXEC);
    pid_t pid = spawn(whole, output);
    if (pid > 0)
        await_command(pid, ending, sizeof ending);
    else
        CT_FORMAT(ending, "could not be started: %s", g_strerror(errno));
    if (*ending && !told->failure[0]) {
        g_autofree char *masked = secrets_masked(command);
        off_t most = sizeof told->printed - 1;
        CT_FORMAT(told->failure, "%.280s %s %s", masked, word, ending);
        if (pread(output, told->printed, (size_t)most, MAX(lseek(output, 0, SEEK_END) - most, 0)) <
            0)
            told->printed[0] = '\0';
    }
    close(output);
    return !*ending;
}

static bool has_hung_up(int line)
{
    return poll(&(struct pollfd){line, POLLRDHUP, 0}, 1, 0) > 0;
}

/* A `begin` that failed may have done half of its work, so it is ended too. */
static void serve_worker(int line, char **commands, news *told)
{
    uint8_t nth = 0;
    if (recv(line, &nth, 1, 0) != 1 || nth >= g_strv_length(commands) || told->failure[0] ||
        has_hung_up(line))
        return;
    uint8_t succeeded = run_command(commands[nth], "begin", told);
    send(line, &succeeded, 1, MSG_NOSIGNAL);
    poll((struct pollfd[]){{line, POLLIN, 0}, {SESSION, POLLRDHUP, 0}}, 2, -1);
    succeeded = run_command(commands[nth], "end", told);
    told->ended_us = ct_elapsed_us();
    send(line, &succeeded, 1, MSG_NOSIGNAL);
}

/* The signals that end the session stay blocked here. Its group is its own, out of Ctrl-C's reach.
 */
static noreturn void serve(char **commands, int listener, int to_session)
{
    setpgid(0, 0);
    int nowhere = open("/dev/null", O_RDWR);
    int fds[] = {nowhere, nowhere, nowhere, [LISTENER] = listener, [SESSION] = to_session};
    int count = (int)CT_COUNT(fds);
    for (int i = 0; i < count; i++)
        fds[i] = fcntl(fds[i], F_DUPFD, count);
    for (int i = 0; i < count; i++)
        dup3(fds[i], i, i < LISTENER ? 0 : O_CLOEXEC);
    closefrom(count);

    for (news told = {0};;) {
        struct pollfd callers[] = {{LISTENER, POLLIN, 0}, {SESSION, POLLIN, 0}};
        poll(callers, CT_COUNT(callers), -1);
        if (callers[0].revents) {
            int line = accept4(LISTENER, NULL, NULL, SOCK_CLOEXEC);
            serve_worker(line, commands, &told);
            close(line);
        } else if (callers[1].revents && (recv(SESSION, &(char){0}, 1, 0) != 1 ||
                                          send(SESSION, &told, sizeof told, MSG_NOSIGNAL) < 0)) {
            _exit(0);
        }
    }
}

static bool fork_an_orphan(char **commands, int listener, int to_session)
{
    int status = -1;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    pid_t parent = fork();
    if (parent == 0) {
        pid_t orphan = fork();
        if (orphan == 0)
            serve(commands, listener, to_session);
        _exit(orphan < 0);
    }
    if (parent > 0)
        waitpid(parent, &status, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return status == 0;
}

bool disrupter_start(session *s)
{
    char **commands = s->store->disrupt;
    if (!commands)
        return true;
    ct_settings *settings = &s->settings;
    settings->recover_ms = s->store->recover_s * CT_SECOND;
    for (char **command = commands; *command; command++) {
        g_autofree char *masked = secrets_masked(*command);
        char *shown = settings->disruptions[settings->disruption_count++];
        if (g_strlcpy(shown, masked, CT_VALUE_HEAD) >= CT_VALUE_HEAD)
            g_strlcpy(shown + CT_VALUE_HEAD - sizeof "...", "...", sizeof "...");
        secrets_collect(s->secrets, *command);
    }

    int ends[2] = {-1, -1};
    int scratch = open(settings->scratch, O_PATH | O_CLOEXEC);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct sockaddr_un address = ct_disrupter_address(scratch);
    bool started = bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(listener, 1) == 0 &&
                   socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 &&
                   fork_an_orphan(commands, listener, ends[1]);
    if (!started)
        cli_refuse("cannot start the process that runs --disrupt: %s", g_strerror(errno));
    close(scratch);
    close(listener);
    close(ends[1]);
    s->disrupter = ends[0];
    return started;
}

static void tell_of_failure(session *s, news *told)
{
    secrets_scrub(s->secrets, told->printed);
    g_autofree char *failure = cli_printable(told->failure);
    g_autofree char *printed = cli_printable(g_strchomp(told->printed));
    progress_hide();
    cli_refuse("--disrupt: %s%s%s", failure, *printed ? ". It printed:\n" : "", printed);
    s->disruption_failed = true;
}

void disrupter_settle(session *s)
{
    if (s->disrupter < 0 || send(s->disrupter, "", 1, MSG_NOSIGNAL) != 1)
        return;
    struct pollfd fds[] = {{s->disrupter, POLLIN, 0}, {s->signals, POLLIN, 0}};
    while (!fds[0].revents && reaper_interruptions() < 2)
        poll(fds, CT_COUNT(fds), -1);
    news told;
    if (recv(s->disrupter, &told, sizeof told, MSG_DONTWAIT) != sizeof told)
        return;
    if (told.failure[0] && !s->disruption_failed)
        tell_of_failure(s, &told);
    s->settings.recover_by_us =
        told.ended_us && !s->disruption_failed ? told.ended_us + s->settings.recover_ms * 1000 : 0;
}
