#include "base/base.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void ct_out_of_memory(void)
{
    fputs(CT_OUT_OF_MEMORY_TEXT, stderr);
    abort();
}

static void *or_die(void *block)
{
    if (!block)
        ct_out_of_memory();
    return block;
}

void *ct_alloc(size_t count, size_t size)
{
    return or_die(calloc(CT_MAX(count, 1), size));
}

void *ct_resize(void *block, size_t count, size_t size)
{
    return or_die(reallocarray(block, CT_MAX(count, 1), size));
}

void ct_format(char *text, size_t capacity, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(text, capacity, format, args);
    va_end(args);
}

void ct_append(char *text, size_t capacity, const char *format, ...)
{
    size_t length = strlen(text);
    va_list args;
    va_start(args, format);
    vsnprintf(text + length, capacity - length, format, args);
    va_end(args);
}

/* The C library's own: libfaketime's takes a lock, which a paused call may be holding. */
static int (*true_clock_gettime)(clockid_t clock, struct timespec *time);

__attribute__((constructor)) static void find_true_clock(void)
{
    *(void **)&true_clock_gettime =
        dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "clock_gettime");
}

int64_t ct_clock_us(int clock)
{
    struct timespec now = {0};
    true_clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

int64_t ct_elapsed_us(void)
{
    return ct_clock_us(CLOCK_MONOTONIC);
}

void ct_sleep_us(int64_t length)
{
    struct timespec left = {length / 1000000, length % 1000000 * 1000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

uint64_t ct_random_next(ct_random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return XXH3_64bits(&random->state, sizeof random->state);
}

uint64_t ct_random_below(ct_random *random, uint64_t bound)
{
    return ct_random_next(random) % bound;
}

void ct_fill_malloc_cache(void)
{
    /* glibc keeps up to 7 blocks of each of these sizes. */
    for (size_t size = 24; size <= 1032; size += 16) {
        void *volatile blocks[7];
        for (size_t i = 0; i < CT_COUNT(blocks); i++)
            blocks[i] = malloc(size);
        for (size_t i = 0; i < CT_COUNT(blocks); i++)
            free(blocks[i]);
    }
}
