#include "supervisor/real_functions.h"

#include "base/base.h"

#include <gnu/lib-names.h>
#include <stdlib.h>

enum {
    MILLION = 1000000,
    BILLION = 1000000000
};

static bool moved;

bool clock_is_moved(void)
{
    return moved;
}

void *libc_function(const char *name)
{
    return dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

/* Otherwise a new process's first call would be stepped through the dynamic linker. */
__attribute__((constructor(101))) static void find_real_functions(void)
{
    extern real_function first[] __asm__("__start_ct_real") __attribute__((weak));
    extern real_function end[] __asm__("__stop_ct_real") __attribute__((weak));
    moved = getenv("CACHETEST_MOVED_CLOCK");
    for (real_function *real = first; real != end; real++)
        real->address = moved ? libc_function(real->name) : address_of(real);
}

const struct timespec *true_deadline(clockid_t clock, const struct timespec *until,
                                     struct timespec *room)
{
    if (!moved || clock != CLOCK_REALTIME || !until || until->tv_sec < 0 ||
        until->tv_sec > INT64_MAX / MILLION / 2 || until->tv_nsec < 0 || until->tv_nsec >= BILLION)
        return until;
    /* The order of the readings and the rounding err on the late side. */
    struct timespec seen;
    clock_gettime(CLOCK_REALTIME, &seen);
    int64_t left_us =
        (until->tv_sec - seen.tv_sec) * MILLION + (until->tv_nsec - seen.tv_nsec) / 1000;
    int64_t end_us = ct_clock_us(CLOCK_REALTIME) + CT_MAX(left_us, 0) + 2;
    *room = (struct timespec){end_us / MILLION, end_us % MILLION * 1000};
    return room;
}
