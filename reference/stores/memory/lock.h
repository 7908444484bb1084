/*
 * A shard's lock. A mutex costs about as much as the lookup that it guards, so this one spins.
 *
 * Taking it moves its cache line from core to core, which is all that readers would wait for. So
 * once a shard has seen only reads for a while, each reader marks a seat of its processor's
 * instead. The next writer ends that, and waits for the seats to be left.
 */
#ifndef CACHE_MEMORY_LOCK_H
#define CACHE_MEMORY_LOCK_H

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum {
    CACHE_LINE = 64,
    SPINS = 1000,
    SEATS = 32,
    READS_TO_SEAT = 64,
};

typedef struct shard_lock {
    atomic_bool seats_readers;
    alignas(CACHE_LINE) atomic_bool is_taken;
    unsigned reads_in_a_row;
} shard_lock;

typedef struct seat {
    alignas(CACHE_LINE) _Atomic(shard_lock *) reading;
} seat;

static void spin_or_nap(int *spins)
{
    if (++*spins % SPINS == 0)
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static __attribute__((noinline, cold)) void await_release(shard_lock *lock)
{
    for (int spins = 0; atomic_load_explicit(&lock->is_taken, memory_order_relaxed);)
        spin_or_nap(&spins);
}

static inline void take(shard_lock *lock)
{
    while (atomic_exchange_explicit(&lock->is_taken, true, memory_order_acquire))
        await_release(lock);
}

static inline void release(shard_lock *lock)
{
    atomic_store_explicit(&lock->is_taken, false, memory_order_release);
}

static __attribute__((noinline, cold)) void unseat_readers(shard_lock *lock, seat *seats)
{
    lock->seats_readers = false;
    for (seat *each = seats; each < seats + SEATS; each++) {
        for (int spins = 0; each->reading == lock;)
            spin_or_nap(&spins);
    }
}

static inline void lock_to_write(shard_lock *lock, seat *seats)
{
    take(lock);
    lock->reads_in_a_row = 0;
    if (lock->seats_readers)
        unseat_readers(lock, seats);
}

/* It looks again once it is seated: either it sees a writer that has come, or that sees it. */
static __attribute__((noinline)) seat *take_a_seat(shard_lock *lock, seat *seats)
{
    seat *own = &seats[(unsigned)sched_getcpu() % SEATS];
    if (!atomic_compare_exchange_strong(&own->reading, &(shard_lock *){NULL}, lock))
        return NULL;
    if (lock->seats_readers)
        return own;
    own->reading = NULL;
    return NULL;
}

/* Returns the reader's seat, or NULL if it took the lock itself. */
static inline seat *lock_to_read(shard_lock *lock, seat *seats)
{
    seat *own = lock->seats_readers ? take_a_seat(lock, seats) : NULL;
    if (own)
        return own;
    take(lock);
    if (++lock->reads_in_a_row == READS_TO_SEAT)
        lock->seats_readers = true;
    return NULL;
}

static inline void release_reader(shard_lock *lock, seat *own)
{
    if (own)
        atomic_store_explicit(&own->reading, NULL, memory_order_release);
    else
        release(lock);
}

#endif
