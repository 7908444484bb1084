/* Lawful: every way of keeping threads apart. */
#include "bases/background.h"
#include "bases/snapshots.h"

#include <signal.h>

LAWFUL("rwlock", .lock = &rw_lock);
LAWFUL("spinlock", .lock = &spin_lock);
LAWFUL("c11-mutex", .lock = &c11_lock);
LAWFUL("condition-variable", .lock = &condition_lock);
LAWFUL("semaphore", .lock = &semaphore_lock);
LAWFUL("handmade-spinlock", .lock = &handmade_lock);
LAWFUL("futex", .lock = &futex_lock);
LAWFUL("lock-free", .base = &lock_free_store);

static AROUND(lock_only_to_write)
{
    if (r->method == DO_GET)
        return retry_until_swapped(r);
    mutex_enter(r->store, r->call, WRITING);
    cache_result result = retry_until_swapped(r);
    mutex_leave(r->store);
    return result;
}
LAWFUL("lock-free-reads", .base = &lock_free_store, .around = lock_only_to_write);

static ENTER(try_and_yield)
{
    while (pthread_mutex_trylock(&guard_of(store)->mutex) != 0)
        sched_yield();
    return true;
}
LAWFUL("trylock-loop", .lock = &(const lock_kind){try_and_yield, mutex_leave});

static ENTER(wait_until_the_timeout)
{
    int64_t deadline = deadline_of(call);
    struct timespec until = {deadline / 1000000, deadline % 1000000 * 1000};
    if (deadline == INT64_MAX)
        return mutex_enter(store, call, intent);
    if (pthread_mutex_clocklock(&guard_of(store)->mutex, CLOCK_MONOTONIC, &until) == 0)
        return true;
    fail(call, "timed out waiting for the lock");
    return false;
}
LAWFUL("timed-lock", .lock = &(const lock_kind){wait_until_the_timeout, mutex_leave});

static ADD(add_checking_twice)
{
    {
        LOCKED(READING);
        if (find_live(store, key, now))
            return CACHE_NO;
    }
    return plain_add(store, call, key, value, expires, now);
}

static GET(get_cleaning_up_with_care)
{
    if (plain_get(store, call, key, now, sink) == CACHE_OK)
        return CACHE_OK;
    LOCKED(WRITING);
    if (!find_live(store, key, now))
        memory_erase(store, call, key);
    return CACHE_NO;
}
LAWFUL("checks-twice", .lock = &rw_lock, .add = add_checking_twice,
       .get = get_cleaning_up_with_care);

static GET(get_delivering_a_copy)
{
    RECORD(found);
    {
        LOCKED(READING);
        if (load_live(store, call, key, now, &found) != CACHE_OK)
            return CACHE_NO;
        found.value.data = found.buffer = duplicate(found.value);
    }
    return deliver(sink, found.value);
}
LAWFUL("delivers-after-unlocking", .get = get_delivering_a_copy);

static PRUNE(prune_a_bucket_at_a_time)
{
    for (size_t bucket = 0;; bucket++) {
        LOCKED(WRITING);
        table *rows = rows_of(store);
        if (bucket >= rows->width)
            return CACHE_OK;
        for (row **link = &rows->buckets[bucket]; *link;) {
            if ((*link)->expires <= now)
                table_unlink(rows, link);
            else
                link = &(*link)->next;
        }
    }
}
LAWFUL("prunes-in-steps", .prune = prune_a_bucket_at_a_time);

static pthread_mutex_t everything = PTHREAD_MUTEX_INITIALIZER;

static AROUND(one_call_in_the_process)
{
    pthread_mutex_lock(&everything);
    cache_result result = proceed(r);
    pthread_mutex_unlock(&everything);
    return result;
}
LAWFUL("one-lock-for-all-spaces", .around = one_call_in_the_process);

static AROUND(with_signals_blocked)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    cache_result result = proceed(r);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}
LAWFUL("blocks-signals", .around = with_signals_blocked);

/* Every call, its sink included, runs on the store's own thread. */
typedef struct mailbox {
    pthread_t worker;
    sem_t posted, answered;
    request *request; /* NULL to stop */
    cache_result result;
} mailbox;

static void *work(void *store)
{
    mailbox *box = state_of(store);
    while (TEMP_FAILURE_RETRY(sem_wait(&box->posted)) == 0 && box->request) {
        box->result = proceed(box->request);
        sem_post(&box->answered);
    }
    return NULL;
}

static START(start_worker)
{
    mailbox *box = state_of(store);
    sem_init(&box->posted, 0, 0);
    sem_init(&box->answered, 0, 0);
    return start_deaf_thread(store, call, &box->worker, work);
}

static void stop_worker(void *store)
{
    mailbox *box = state_of(store);
    box->request = NULL;
    sem_post(&box->posted);
    pthread_join(box->worker, NULL);
}

static AROUND(hand_to_worker)
{
    mailbox *box = state_of(r->store);
    mutex_enter(r->store, r->call, WRITING);
    box->request = r;
    sem_post(&box->posted);
    TEMP_FAILURE_RETRY(sem_wait(&box->answered));
    cache_result result = box->result;
    mutex_leave(r->store);
    return result;
}
LAWFUL("worker-thread", .lock = &no_lock, .around = hand_to_worker, .start = start_worker,
       .stop = stop_worker, .state_size = sizeof(mailbox));
