/*
 * A shard's lock. A mutex costs about as much as the lookup that it guards, so this one spins.
 *
 * Taking it moves its cache line from core to core, which is all that readers would wait for. So
 * once a shard has seen only reads for a while, each reader takes a seat of its processor's
 * instead. The next writer ends that, and waits for the seats to be left.
 */
#ifndef CACHE_MEMORY_LOCK_H
#define CACHE_MEMORY_LOCK_H

#include "tuning.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum {
    SPINS = 1000,
    FIRST_NAP_NS = 1000,
    LONG_NAP_NS = 500000,
    SEATS = 32,
    READS_TO_SEAT = 64,
};

/* The lock that is held through it, or NULL. */
typedef _Atomic(struct shard_lock *) hold;

typedef struct shard_lock {
    atomic_bool seats_readers;
    alignas(CACHE_LINE) hold sole;
    unsigned reads_in_a_row;
} shard_lock;

typedef struct seat {
    alignas(CACHE_LINE) hold shared;
} seat;

/* A holder that outlasts the spins has lost its processor, or has a large value to copy. */
static SELDOM void await_release(hold *h, const shard_lock *lock)
{
    struct timespec nap = {.tv_nsec = FIRST_NAP_NS};
    for (unsigned spins = 0; *h == lock; spins++) {
        if (spins < SPINS)
            continue;
        nanosleep(&nap, NULL);
        if (nap.tv_nsec < LONG_NAP_NS)
            nap.tv_nsec *= 2;
    }
}

static inline void hold_alone(shard_lock *lock)
{
    while (atomic_exchange_explicit(&lock->sole, lock, memory_order_acquire))
        await_release(&lock->sole, lock);
}

static inline void release(hold *h)
{
    atomic_store_explicit(h, NULL, memory_order_release);
}

static SELDOM void unseat_readers(shard_lock *lock, seat *seats)
{
    lock->seats_readers = false;
    for (seat *each = seats; each < seats + SEATS; each++)
        await_release(&each->shared, lock);
}

static inline hold *lock_to_write(shard_lock *lock, seat *seats)
{
    hold_alone(lock);
    lock->reads_in_a_row = 0;
    if (lock->seats_readers)
        unseat_readers(lock, seats);
    return &lock->sole;
}

/* It looks again once it is seated: either it sees a writer that has come, or that sees it. */
static APART hold *take_a_seat(shard_lock *lock, seat *seats)
{
    hold *own = &seats[(unsigned)sched_getcpu() % SEATS].shared;
    if (!atomic_compare_exchange_strong(own, &(shard_lock *){NULL}, lock))
        return NULL;
    if (lock->seats_readers)
        return own;
    release(own);
    return NULL;
}

static inline hold *lock_to_read(shard_lock *lock, seat *seats)
{
    hold *seated = lock->seats_readers ? take_a_seat(lock, seats) : NULL;
    if (seated)
        return seated;
    hold_alone(lock);
    if (++lock->reads_in_a_row == READS_TO_SEAT)
        lock->seats_readers = true;
    return &lock->sole;
}

#endif
