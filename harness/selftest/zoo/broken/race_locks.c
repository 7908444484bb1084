/* Races: a lock that is missing, too weak, given up on, or itself broken. */
#include "bases/files.h"
#include "bases/snapshots.h"

#define FAULT(name, ...) BROKEN("race/" name, "atomic", "race", __VA_ARGS__)

FAULT("no-lock", .lock = &no_lock);

static ADD(add_unguarded)
{
    cache_result vacant = negate(is_live(store, call, key, now));
    return vacant == CACHE_OK ? keep(store, call, key, value, expires) : vacant;
}

static ADD(add_under_the_read_lock)
{
    LOCKED(READING);
    return add_unguarded(store, call, key, value, expires, now);
}
FAULT("add-under-a-read-lock", .lock = &rw_lock, .add = add_under_the_read_lock);
FAULT("add-under-a-shared-flock", .base = &file_store, .add = add_under_the_read_lock);

static ADD(add_under_a_lock_of_its_own)
{
    c11_lock.enter(store, call, WRITING);
    cache_result result = add_unguarded(store, call, key, value, expires, now);
    c11_lock.leave(store);
    return result;
}
FAULT("add-has-its-own-lock", .add = add_under_a_lock_of_its_own);

static GET(get_unguarded)
{
    const row *live = find_live(store, key, now);
    return live ? deliver(sink, live->value) : CACHE_NO;
}
FAULT("get-takes-no-lock", .get = get_unguarded);

static ENTER(test_then_set)
{
    while (atomic_load_explicit(&guard_of(store)->busy, memory_order_acquire))
        continue;
    atomic_store_explicit(&guard_of(store)->busy, true, memory_order_relaxed);
    return true;
}
FAULT("spinlock-tests-then-sets", .lock = &(const lock_kind){test_then_set, handmade_leave});

static ENTER(spin_then_barge_in)
{
    for (int tries = 0; tries < 10000 && atomic_exchange(&guard_of(store)->busy, true); tries++)
        continue;
    return true;
}
FAULT("spinlock-gives-up", .lock = &(const lock_kind){spin_then_barge_in, handmade_leave});

/* A third call can slip in between the signal and the waiter's waking. */
static ENTER(wait_once)
{
    guard *locks = guard_of(store);
    pthread_mutex_lock(&locks->mutex);
    if (locks->busy)
        pthread_cond_wait(&locks->changed, &locks->mutex);
    locks->busy = true;
    pthread_mutex_unlock(&locks->mutex);
    return true;
}
FAULT("condition-checked-once", .lock = &(const lock_kind){wait_once, condition_leave});

static ENTER(check_then_wait)
{
    guard *locks = guard_of(store);
    while (atomic_exchange(&locks->busy, true)) {
        pthread_mutex_lock(&locks->mutex);
        pthread_cond_wait(&locks->changed, &locks->mutex);
        pthread_mutex_unlock(&locks->mutex);
    }
    return true;
}
FAULT("lost-wake-up", .lock = &(const lock_kind){check_then_wait, condition_leave});

static ADD(add_locking_in_one_order)
{
    c11_lock.enter(store, call, WRITING);
    cache_result result = plain_add(store, call, key, value, expires, now);
    c11_lock.leave(store);
    return result;
}

static PRUNE(sweep_locking_in_the_other)
{
    c11_lock.enter(store, call, WRITING);
    memory_sweep(store, call, now);
    c11_lock.leave(store);
    return CACHE_OK;
}
FAULT("locks-in-opposite-orders", .add = add_locking_in_one_order,
      .sweep = sweep_locking_in_the_other);

/* What one method answers when it finds the lock taken. */
typedef struct impatience {
    method method;
    cache_result answer;
} impatience;

static AROUND(give_up_when_busy)
{
    const impatience *habit = self.detail;
    if (r->method != habit->method)
        mutex_enter(r->store, r->call, WRITING);
    else if (pthread_mutex_trylock(&guard_of(r->store)->mutex) != 0)
        return habit->answer == CACHE_ERROR ? fail(r->call, "busy") : habit->answer;
    cache_result result = proceed(r);
    mutex_leave(r->store);
    return result;
}

#define BUSY(name, ...)                                        \
    FAULT(name, .lock = &no_lock, .around = give_up_when_busy, \
          .detail = &(const impatience){__VA_ARGS__})

BUSY("busy-is-a-miss", DO_GET, CACHE_NO);
BUSY("busy-is-a-lost-add", DO_ADD, CACHE_NO);
BUSY("busy-is-not-the-owner", DO_DELETE_IF, CACHE_NO);
BUSY("busy-is-an-error", DO_SET, CACHE_ERROR);
BUSY("busy-skips-the-set", DO_SET, CACHE_OK);
BUSY("busy-skips-the-delete", DO_DELETE, CACHE_OK);
BROKEN("race/busy-skips-the-prune", "atomic,prune", "race", .lock = &no_lock,
       .around = give_up_when_busy, .detail = &(const impatience){DO_PRUNE, CACHE_OK});

static GET(get_unless_it_takes_long)
{
    for (int tries = 0; pthread_mutex_trylock(&guard_of(store)->mutex) != 0; tries++) {
        if (tries == 20)
            return CACHE_NO;
        usleep(1000);
    }
    cache_result result = get_unguarded(store, call, key, now, sink);
    mutex_leave(store);
    return result;
}
FAULT("long-wait-is-a-miss", .get = get_unless_it_takes_long);

#define LOCK_FREE(name, loop) FAULT(name, .base = &lock_free_store, .around = (loop))

static AROUND(store_without_comparing)
{
    copy_whole_snapshot(r->store);
    cache_result result = proceed(r);
    if (copy_was_changed()) {
        root swaps = *root_of(r->store) / ONE_SWAP + 1;
        recycle(r->store,
                atomic_exchange(root_of(r->store), swaps * ONE_SWAP + stage_copy(r->store)));
    }
    return result;
}
LOCK_FREE("lock-free-never-compares", store_without_comparing);

/* With no count of swaps, two other writes can bring the root back to the same place. */
static AROUND(swap_without_counting)
{
    for (;;) {
        root seen = copy_whole_snapshot(r->store);
        cache_result result = proceed(r);
        if (!copy_was_changed() || swap_in(r->store, seen, 0))
            return result;
    }
}
LOCK_FREE("lock-free-aba", swap_without_counting);

/* The swap may have been lost to a write on another key. */
static AROUND(take_a_lost_swap_for_a_lost_add)
{
    if (r->method != DO_ADD)
        return retry_until_swapped(r);
    root seen = copy_whole_snapshot(r->store);
    cache_result result = proceed(r);
    return !copy_was_changed() || swap_in(r->store, seen, ONE_SWAP) ? result : CACHE_NO;
}
LOCK_FREE("lock-free-add-tries-once", take_a_lost_swap_for_a_lost_add);

static AROUND(retry_without_checking_again)
{
    root seen = copy_whole_snapshot(r->store);
    cache_result result = proceed(r);
    if (!copy_was_changed() || swap_in(r->store, seen, ONE_SWAP))
        return result;
    r->method = r->method == DO_DELETE_IF ? DO_DELETE : r->method;
    return retry_until_swapped(r);
}
LOCK_FREE("lock-free-retry-skips-the-check", retry_without_checking_again);

/* One write frees the snapshot that is being read, and a second fills it. */
static AROUND(read_without_validating)
{
    if (r->method != DO_GET)
        return retry_until_swapped(r);
    copy_snapshot(r->store, *root_of(r->store));
    return proceed(r);
}
LOCK_FREE("lock-free-read-not-validated", read_without_validating);
