/*
 * In a large table a call waits for memory twice, for its slot and then its row. The processor
 * overlaps one call's row with the next one's slot, but only if few instructions lie between them:
 * about 130 on an EPYC core whose other thread is busy. So a get or a set asks for its slot before
 * it does anything else, even to save registers, and does little once it has its row.
 */
#ifndef CACHE_MEMORY_TUNING_H
#define CACHE_MEMORY_TUNING_H

enum {
    CACHE_LINE = 64
};

#define IN_LINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))
#define SELDOM __attribute__((noinline, cold))
#define USUALLY(condition) __builtin_expect(condition, true)

#endif
