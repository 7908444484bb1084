/* Waiting on a word of shared memory. Takes no lock, so it is safe in a signal handler. */
#ifndef CT_FUTEX_H
#define CT_FUTEX_H

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps while the word holds the value, for at most limit_us unless that is 0. May wake early. */
static inline void ct_futex_wait(_Atomic uint32_t *word, uint32_t value, int64_t limit_us)
{
    int saved = errno;
    struct timespec limit = {limit_us / 1000000, limit_us % 1000000 * 1000};
    syscall(SYS_futex, word, FUTEX_WAIT, value, limit_us ? &limit : NULL, NULL, 0);
    errno = saved;
}

static inline void ct_futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static inline void ct_futex_set(_Atomic uint32_t *word, uint32_t value)
{
    atomic_store(word, value);
    ct_futex_wake(word);
}

#endif
