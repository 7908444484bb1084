#include "sigpipe.h"

#include <errno.h>
#include <time.h>

static sigset_t only_sigpipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

cache_sigpipe_guard cache_sigpipe_block(void)
{
    sigset_t sigpipe = only_sigpipe(), before, pending;
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    bool was_blocked = sigismember(&before, SIGPIPE);
    bool was_pending = was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
    return (cache_sigpipe_guard){was_blocked, was_pending};
}

void cache_sigpipe_unblock(cache_sigpipe_guard guard, bool may_have_failed)
{
    int cause = errno;
    sigset_t sigpipe = only_sigpipe();
    if (may_have_failed && !guard.was_pending)
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    if (!guard.was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
    errno = cause;
}
