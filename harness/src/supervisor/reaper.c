#include "supervisor/reaper.h"

#include "base/proc.h"
#include "inject/faketime.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILD_LIMIT = 256
};

static struct {
    int fd;
    sigset_t former_mask;
    int first_signal;
    int interruptions;
    pid_t inherited[CHILD_LIMIT]; /* from a shell that became this command: not ours to kill */
    size_t inherited_count;
} reaper;

int reaper_start(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < CT_COUNT(endings); i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        /* A script's background job ignores SIGINT, yet whoever sends it one means it. */
        if (action.sa_handler != SIG_IGN || endings[i] == SIGINT)
            sigaddset(&watched, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &watched, &reaper.former_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    reaper.inherited_count = ct_proc_children(getpid(), reaper.inherited, CHILD_LIMIT);
    reaper.fd = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
    return reaper.fd;
}

int reaper_interruptions(void)
{
    for (struct signalfd_siginfo info; read(reaper.fd, &info, sizeof info) > 0;) {
        if (info.ssi_signo != SIGCHLD && reaper.interruptions++ == 0)
            reaper.first_signal = (int)info.ssi_signo;
    }
    return reaper.interruptions;
}

static bool is_inherited(pid_t pid)
{
    for (size_t i = 0; i < reaper.inherited_count; i++) {
        if (reaper.inherited[i] == pid)
            return true;
    }
    return false;
}

pid_t reaper_wait(pid_t child, int *status, int options)
{
    pid_t ended = waitpid(child, status, options);
    if (ended > 0 && !is_inherited(ended))
        ct_clear_after_faketime(ended);
    return ended;
}

void reaper_sweep(pid_t session)
{
    /* Each death hands us the next generation. */
    for (size_t killed = 1; killed > 0;) {
        pid_t children[CHILD_LIMIT];
        size_t count = ct_proc_children(getpid(), children, CHILD_LIMIT);
        killed = 0;
        for (size_t i = 0; i < count; i++) {
            bool doomed = session ? getsid(children[i]) == session : !is_inherited(children[i]);
            if (doomed && kill(children[i], SIGKILL) == 0)
                children[killed++] = children[i];
        }
        for (size_t i = 0; i < killed; i++)
            reaper_wait(children[i], NULL, 0);
    }
}

void reaper_stop(void)
{
    reaper_sweep(0);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    if (reaper_interruptions()) {
        fflush(NULL);
        signal(reaper.first_signal, SIG_DFL);
        raise(reaper.first_signal);
    }
    close(reaper.fd);
    sigprocmask(SIG_SETMASK, &reaper.former_mask, NULL);
}
