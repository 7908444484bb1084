/*
 * In a large table a call waits for memory twice, for its slot and then its row. The processor
 * overlaps one call's row with the next one's slot, if few instructions lie between them. So the
 * usual path is kept short.
 */
#ifndef CACHE_MEMORY_TUNING_H
#define CACHE_MEMORY_TUNING_H

enum {
    CACHE_LINE = 64
};

#define IN_LINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))
#define SELDOM __attribute__((noinline, cold))

#endif
