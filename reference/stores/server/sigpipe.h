/* Keeps the SIGPIPE of a library's write from the host, without touching its disposition. */
#ifndef CACHE_SERVER_SIGPIPE_H
#define CACHE_SERVER_SIGPIPE_H

#include <signal.h>
#include <stdbool.h>

typedef struct cache_sigpipe_guard {
    bool was_blocked, was_pending;
} cache_sigpipe_guard;

/* For this thread alone. */
cache_sigpipe_guard cache_sigpipe_block(void);

/* Puts the thread's mask back, having first taken the signal that a failed write may have left. */
void cache_sigpipe_unblock(cache_sigpipe_guard guard, bool may_have_failed);

#endif
