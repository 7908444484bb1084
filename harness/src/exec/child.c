#include "exec/child.h"

#include "base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_SIZE (64 * CT_KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct exec_child {
    pid_t pid;
    int input;
    int output;
    GString *unread; /* its output, from the start of a line */
};

static int spawn_shell(const char *command, int input, int output, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    sigset_t none;
    sigset_t ignored_here;
    sigemptyset(&none);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    char *argv[] = {"sh", "-c", (char *)command, NULL};
    int error = posix_spawn(pid, "/bin/sh", &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

exec_child *exec_child_start(const char *command, char **problem)
{
    signal(SIGPIPE, SIG_IGN);
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    pid_t pid = 0;
    int error = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0
                    ? spawn_shell(command, input[0], output[1], &pid)
                    : errno;
    close(input[0]);
    close(output[1]);
    if (error) {
        close(input[1]);
        close(output[0]);
        *problem = g_strdup_printf("the command could not start: %s", g_strerror(error));
        return NULL;
    }
    exec_child *child = g_new(exec_child, 1);
    *child = (exec_child){pid, input[1], output[0], g_string_new(NULL)};
    return child;
}

/* Leaves the child unreaped, so that its pid stays its own. si_pid is 0 if it is still running. */
static siginfo_t await_exit(const exec_child *child, int patience_ms)
{
    siginfo_t end = {0};
    while (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid &&
           patience_ms-- > 0)
        ct_sleep_us(1000);
    return end;
}

static char *why_closed(const exec_child *child, const char *stream)
{
    siginfo_t end = await_exit(child, 500);
    if (!end.si_pid)
        return g_strdup_printf("the command closed its standard %s", stream);

    /* The shell reports a signal as 128 and its number. */
    int signal = end.si_code == CLD_EXITED ? end.si_status - 128 : end.si_status;
    const char *name = signal > 0 ? sigabbrev_np(signal) : NULL;
    if (name)
        return g_strdup_printf("the command was killed by SIG%s", name);
    return g_strdup_printf("the command exited with status %d%s", end.si_status,
                           end.si_status == 127   ? " (not found)"
                           : end.si_status == 126 ? " (not executable)"
                                                  : "");
}

bool exec_child_send(exec_child *child, const GString *lines, char **problem)
{
    for (size_t sent = 0; sent < lines->len;) {
        ssize_t count = write(child->input, lines->str + sent, lines->len - sent);
        if (count < 0 && errno != EINTR) {
            *problem = why_closed(child, "input");
            return false;
        }
        sent += (size_t)MAX(count, 0);
    }
    return true;
}

static bool read_more(exec_child *child)
{
    size_t held = child->unread->len;
    g_string_set_size(child->unread, held + READ_SIZE);
    ssize_t count;
    do
        count = read(child->output, child->unread->str + held, READ_SIZE);
    while (count < 0 && errno == EINTR);
    g_string_truncate(child->unread, held + (size_t)MAX(count, 0));
    return count > 0;
}

/* How many bytes come before a line's JSON that mean nothing. */
static size_t lead_in(const char *line)
{
    size_t mark = strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    return mark + strspn(line + mark, " \t\r");
}

static char *not_a_reply(const char *line, size_t size, const char *reason)
{
    g_autofree char *excerpt = exec_excerpt(line, size);
    return g_strdup_printf("the command printed %s, which is not a reply: %s", excerpt, reason);
}

/* Reads until a whole line is held, and gives its size without the newline. */
static bool await_line(exec_child *child, size_t *size, char **problem)
{
    const GString *unread = child->unread;
    for (size_t searched = 0;;) {
        const char *end = memchr(unread->str + searched, '\n', unread->len - searched);
        *size = end ? (size_t)(end - unread->str) : unread->len;
        if (*size > EXEC_LINE_LIMIT_MIB * CT_MIB) {
            *problem =
                not_a_reply(unread->str, *size,
                            "the line is over " G_STRINGIFY(EXEC_LINE_LIMIT_MIB) " MiB long");
            return false;
        }
        /* A prompt has no newline, so junk is judged by how it starts. */
        size_t start = searched <= READ_SIZE ? lead_in(unread->str) : *size;
        if (start < *size && unread->str[start] != '{' && !strstr(BYTE_ORDER_MARK, unread->str)) {
            *problem = not_a_reply(unread->str, *size, "other output belongs on standard error");
            return false;
        }
        if (end)
            return true;
        searched = unread->len;
        if (!read_more(child)) {
            g_autofree char *why = why_closed(child, "output");
            *problem = g_strconcat(why, searched ? " in the middle of a line" : "", NULL);
            return false;
        }
    }
}

bool exec_child_receive(exec_child *child, exec_reply *reply, char **problem)
{
    size_t size = 0;
    size_t start = 0;
    while (start == size) {
        if (!await_line(child, &size, problem))
            return false;
        const char *line = child->unread->str;
        start = lead_in(line);
        g_autofree char *reason = NULL;
        if (start < size && !exec_reply_parse(line + start, size - start, reply, &reason)) {
            *problem = not_a_reply(line, size, reason);
            return false;
        }
        g_string_erase(child->unread, 0, (gssize)size + 1);
    }
    return true;
}

bool exec_child_speaks_within(const exec_child *child, int64_t limit_us)
{
    const struct timespec limit = {limit_us / 1000000, limit_us % 1000000 * 1000};
    return child->unread->len > 0 ||
           ppoll(&(struct pollfd){child->output, POLLIN}, 1, &limit, NULL) > 0;
}

pid_t exec_child_pid(const exec_child *child)
{
    return child->pid;
}

void exec_child_stop(exec_child *child, int patience_ms)
{
    close(child->input);
    close(child->output);
    if (!await_exit(child, patience_ms).si_pid)
        kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    g_string_free(child->unread, TRUE);
    g_free(child);
}
