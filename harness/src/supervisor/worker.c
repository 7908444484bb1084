#include "supervisor/worker.h"

#include "inject/faketime.h"
#include "supervisor/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEPT_OUTPUT = 32 * CT_KIB,
    ROOM_TO_SHRINK = 5 * sizeof(ct_program)
};

static char **command_for(const subject *store)
{
    if (store->is_fuzz_target)
        return g_strdupv((char *[]){store->plugin, "serve", CACHETEST_VERSION, NULL});
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *on_error = g_strdup_printf("--error-exitcode=%d", MEMCHECK_EXIT);
    if (store->valgrind)
        g_strv_builder_add_many(words, "valgrind", "--quiet", on_error, "--exit-on-first-error=yes",
                                "--leak-check=full", "--show-leak-kinds=definite",
                                "--errors-for-leak-kinds=definite", "--fair-sched=yes", "--vgdb=no",
                                NULL);
    g_strv_builder_add_many(words, self, "serve", store->exec ? "exec" : "plugin",
                            store->exec ? store->exec : store->plugin, NULL);
    return g_strv_builder_end(words);
}

/* In a session of its own, a terminal's Ctrl-C does not reach it and its offspring can be told. */
static noreturn void become_worker(char **command, char **variables, int shared, int control,
                                   int output)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    /* Under a low limit, the other workers' descriptors would leave no room for the copies. */
    for (int fd = MAX(shared, MAX(control, output)); fd >= 0; fd--) {
        if (fd != shared && fd != control && fd != output)
            close(fd);
    }
    int fds[] = {open("/dev/null", O_RDONLY), output, output, shared, control};
    int count = (int)CT_COUNT(fds);
    for (int i = 0; i < count; i++)
        fds[i] = fcntl(fds[i], F_DUPFD, count);
    for (int i = 0; i < count; i++)
        dup2(fds[i], i);
    closefrom(count);

    for (char **variable = variables; variable && *variable; variable++)
        putenv(*variable);
    execvp(command[0], command);
    perror(command[0]);
    _exit(127);
}

static bool map_shared(worker *w, int fd)
{
    if (fd < 0 || ftruncate(fd, sizeof *w->shared) != 0)
        return false;
    /* Under a limit on address space, workers must leave the command room to shrink a finding. */
    void *room = mmap(NULL, ROOM_TO_SHRINK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    void *pages = mmap(NULL, sizeof *w->shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    munmap(room, ROOM_TO_SHRINK);
    w->shared = pages == MAP_FAILED ? NULL : pages;
    return w->shared;
}

bool worker_start(worker *w, const subject *store, const ct_settings *settings,
                  const char *clock_file)
{
    worker_free(w);
    int shared = memfd_create("cachetest-shared", MFD_CLOEXEC);
    int control[2] = {-1, -1};
    int output[2] = {-1, -1};
    pid_t pid = -1;
    if (map_shared(w, shared) && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0 &&
        pipe2(output, O_CLOEXEC) == 0 && (!clock_file || ct_write_clock_file(clock_file, 0))) {
        w->shared->settings = *settings;
        CT_FORMAT(w->shared->settings.clock_file, "%s", clock_file ? clock_file : "");
        g_auto(GStrv) command = command_for(store);
        ct_faketime block;
        char **variables =
            clock_file ? ct_faketime_variables(&block, settings->faketime, clock_file) : NULL;
        pid = fork();
        if (pid == 0)
            become_worker(command, variables, shared, control[1], output[1]);
    }
    int error = errno;
    close(shared);
    close(control[1]);
    close(output[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    *w = (worker){MAX(pid, 0),
                  w->shared,
                  control[0],
                  output[0],
                  g_string_new(NULL),
                  clock_file != NULL,
                  pid > 0,
                  store->verbose ? g_string_new(NULL) : NULL};
    errno = error;
    return pid > 0;
}

static void hang_up(int *fd)
{
    close(*fd);
    *fd = -1;
}

static void read_output(worker *w)
{
    char chunk[16 * CT_KIB];
    /* A store that prints without end must not keep us here. */
    for (int reads = 0; reads < 8; reads++) {
        ssize_t size = read(w->output, chunk, sizeof chunk);
        if (size == 0)
            hang_up(&w->output);
        if (size <= 0)
            break;
        for (char *zero = chunk; (zero = memchr(zero, 0, (size_t)(chunk + size - zero)));)
            *zero = '?';
        g_string_append_len(w->unechoed ? w->unechoed : w->printed, chunk, size);
    }
    if (w->printed->len > 2 * KEPT_OUTPUT)
        g_string_erase(w->printed, 0, (gssize)w->printed->len - KEPT_OUTPUT);
}

void worker_assign(worker *w, const char *job, const void *payload, size_t size)
{
    ct_shared *shared = w->shared;
    CT_FORMAT(shared->job, "%s", job);
    memset(&shared->outcome, 0, sizeof shared->outcome);
    shared->history.count = shared->history.begin = shared->history.scene = 0;
    shared->history.made = 0;
    shared->finished = shared->locates = shared->traces_leak = false;
    shared->stacks.count = 0;
    if (size)
        memcpy(shared->payload, payload, size);
    g_string_truncate(w->printed, 0);
    send(w->control, "", 1, MSG_NOSIGNAL);
}

bool worker_listen(worker *w)
{
    char byte;
    ssize_t size = recv(w->control, &byte, 1, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        hang_up(&w->control);
    read_output(w);
    return size == 1 && w->shared->finished;
}

uint64_t worker_pulse(const worker *w)
{
    uint64_t pulse = 0;
    for (size_t i = 0; i < CT_CLIENTS; i++)
        pulse += atomic_load_explicit(&w->shared->clients[i].beats, memory_order_relaxed);
    return pulse;
}

void worker_dismiss(worker *w)
{
    if (w->pid)
        hang_up(&w->control);
    w->usable = false;
}

void worker_kill(worker *w, bool reaped)
{
    if (!w->pid)
        return;
    if (!reaped) {
        kill(w->pid, SIGKILL);
        reaper_wait(w->pid, NULL, 0);
    }
    reaper_sweep(w->pid);
    read_output(w);
    w->pid = 0;
    w->usable = false;
}

void worker_free(worker *w)
{
    worker_kill(w, false);
    if (w->shared)
        munmap(w->shared, sizeof *w->shared);
    if (w->printed) {
        close(w->control);
        close(w->output);
        g_string_free(w->printed, TRUE);
    }
    if (w->unechoed)
        g_string_free(w->unechoed, TRUE);
    *w = (worker){0};
}
