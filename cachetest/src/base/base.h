/* The few things that every file of the kit needs. */
#ifndef CT_BASE_H
#define CT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CT_CLAMP(x, least, most) CT_MIN(CT_MAX(x, least), most)
#define CT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The build sets these to 1 for a sanitizer, which some techniques would confuse. */
#ifndef CT_SANITIZED
#define CT_SANITIZED 0
#endif
#if !defined CT_THREAD_SANITIZED && defined __SANITIZE_THREAD__ /* by a parent project's flags */
#define CT_THREAD_SANITIZED 1
#elif !defined CT_THREAD_SANITIZED
#define CT_THREAD_SANITIZED 0
#endif

/* Lengths of time, in milliseconds. */
#define CT_SECOND INT64_C(1000)
#define CT_MINUTE (60 * CT_SECOND)
#define CT_HOUR (60 * CT_MINUTE)
#define CT_DAY (24 * CT_HOUR)
#define CT_YEAR (365 * CT_DAY)

#define CT_KIB 1024U
#define CT_MIB (1024U * CT_KIB)

#define CT_OUT_OF_MEMORY_TEXT "cachetest: out of memory\n"
_Noreturn void ct_out_of_memory(void);

/* Both end the process if memory runs out. ct_alloc zeroes. */
void *ct_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *ct_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* The free blocks that malloc keeps for this thread count as in use. This fixes their number. */
void ct_fill_malloc_cache(void);

/* Both cut what does not fit. */
void ct_format(char *text, size_t capacity, const char *format, ...) CT_PRINTF(3);
void ct_append(char *text, size_t capacity, const char *format, ...) CT_PRINTF(3);

/* The same, into an array. */
#define CT_FORMAT(array, ...) ct_format(array, sizeof(array), __VA_ARGS__)
#define CT_APPEND(array, ...) ct_append(array, sizeof(array), __VA_ARGS__)

/* Any clockid_t, read past libfaketime. */
int64_t ct_clock_us(int clock);

/* A clock that only moves forward, for measuring. */
int64_t ct_elapsed_us(void);
void ct_sleep_us(int64_t length);

/* A seeded generator, with the same sequence on every machine. */
typedef struct ct_random {
    uint64_t state;
} ct_random;

uint64_t ct_random_next(ct_random *random);
uint64_t ct_random_below(ct_random *random, uint64_t bound);

#endif
