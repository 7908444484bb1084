/* Faults that lie past a threshold: of waiting, of size, of rows or of threads. */
#include "bases/files.h"
#include "bases/memory.h"

enum {
    POOL_SIZE = 8,
    THREAD_SLOTS = 126,
    HUGE_VALUE = 300000
};

/* A call takes a place, and then tries for the lock until its time is up. */
static bool enter_by_the_pool(ON_STORE, bool (*try_lock)(void *store))
{
    atomic_int *lost_places = state_of(store);
    if (*lost_places >= POOL_SIZE)
        return fail(call, "the pool is empty") == CACHE_OK;
    int64_t deadline = deadline_of(call);
    while (!try_lock(store)) {
        if (time_left(deadline) == 0) {
            ++*lost_places;
            return fail(call, "timed out") == CACHE_OK;
        }
        usleep(200);
    }
    return true;
}

static bool try_the_mutex(void *store)
{
    return pthread_mutex_trylock(&guard_of(store)->mutex) == 0;
}

static ENTER(enter_by_the_mutex)
{
    return enter_by_the_pool(store, call, try_the_mutex);
}
BROKEN("timeout/place-in-the-pool-lost", "honest", "race", .state_size = sizeof(atomic_int),
       .lock = &(const lock_kind){enter_by_the_mutex, mutex_leave});

static bool try_the_flock(void *store UNUSED)
{
    return flock(lock_fd, LOCK_EX | LOCK_NB) == 0;
}

static ENTER(enter_by_the_flock)
{
    if (!open_lock_file(store, call))
        return false;
    bool entered = enter_by_the_pool(store, call, try_the_flock);
    if (!entered)
        close_lock_file(store);
    return entered;
}
BROKEN("timeout/place-lost-to-another-process", "honest", "processes", .base = &file_store,
       .state_size = sizeof(atomic_int),
       .lock = &(const lock_kind){enter_by_the_flock, close_lock_file});

static GET(get_by_a_stale_width)
{
    size_t width = __atomic_load_n(&rows_of(store)->width, __ATOMIC_RELAXED);
    LOCKED(READING);
    RECORD(found);
    if (width >= 512 && width != rows_of(store)->width)
        return CACHE_NO;
    cache_result result = load_live(store, call, key, now, &found);
    return result == CACHE_OK ? deliver(sink, found.value) : result;
}
BROKEN("race/bucket-chosen-before-the-lock", "atomic", "race", .get = get_by_a_stale_width);

static SET(save_blanking_the_evicted)
{
    if (!make_room(store, key, self.traits.capacity)) {
        REMOVE_WHERE(rows_of(store), memset(each->bytes, 0, each->value.size));
    }
    return memory_save(store, call, key, value, expires);
}

/* Every other write waits for readers, so only an eviction can reach a value that is being read. */
static GET(get_unguarded_from_eviction)
{
    pthread_rwlock_rdlock(&guard_of(store)->rwlock);
    mutex_enter(store, call, READING);
    RECORD(found);
    cache_result result = load_live(store, call, key, now, &found);
    mutex_leave(store);
    result = result == CACHE_OK ? deliver(sink, found.value) : result;
    pthread_rwlock_unlock(&guard_of(store)->rwlock);
    return result;
}

static AROUND(wait_for_readers_unless_the_key_is_new)
{
    mutex_enter(r->store, r->call, READING);
    bool is_new = r->method == DO_SET && !find(r->store, &r->key);
    mutex_leave(r->store);
    if (r->method == DO_GET || is_new)
        return proceed(r);
    pthread_rwlock_wrlock(&guard_of(r->store)->rwlock);
    cache_result result = proceed(r);
    pthread_rwlock_unlock(&guard_of(r->store)->rwlock);
    return result;
}
BROKEN("race/evicted-under-a-reader", "atomic", "race", .base = &evicting_store,
       .save = save_blanking_the_evicted, .get = get_unguarded_from_eviction,
       .around = wait_for_readers_unless_the_key_is_new);

static atomic_int threads_with_a_slot;
static pthread_key_t slot_of_this_thread;

static void give_the_slot_back(void *taken UNUSED)
{
    threads_with_a_slot--;
}

static void make_the_slots(void)
{
    pthread_key_create(&slot_of_this_thread, give_the_slot_back);
}

static AROUND(take_a_slot_for_this_thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_the_slots);
    if (!pthread_getspecific(slot_of_this_thread)) {
        if (threads_with_a_slot >= THREAD_SLOTS)
            return fail(r->call, "the table of readers is full");
        threads_with_a_slot++;
        pthread_setspecific(slot_of_this_thread, &once);
    }
    return proceed(r);
}
BROKEN("race/a-slot-for-each-thread", "atomic", "race", .around = take_a_slot_for_this_thread);

static SET(save_abandoning_a_huge_value)
{
    static void *volatile abandoned;
    if (value.size > HUGE_VALUE)
        abandoned = allocate(value.size);
    (void)abandoned;
    return memory_save(store, call, key, value, expires);
}
BROKEN("leak/only-huge-values", "tidy", "leak", .save = save_abandoning_a_huge_value);

static DELETE(erase_leaving_a_hole)
{
    const row *leaving = find(store, key);
    *(size_t *)state_of(store) = leaving ? leaving->value.size : 0;
    return memory_erase(store, call, key);
}

/* The hole's header is counted as room, so a value that is 8 bytes too long runs into the next. */
static SET(save_in_the_hole)
{
    size_t *hole = state_of(store);
    row *next = table_next(rows_of(store), NULL);
    if (*hole > 500 && value.size == *hole + 8 && next && next->value.size)
        next->bytes[0] ^= 1;
    *hole = 0;
    return memory_save(store, call, key, value, expires);
}
BROKEN("rows/hole-one-header-short", "retain", "sequence", .state_size = sizeof(size_t),
       .erase = erase_leaving_a_hole, .save = save_in_the_hole);

static ADD(add_clearing_up_after_a_refusal)
{
    if (value.size <= self.traits.max_value_size)
        return plain_add(store, call, key, value, expires, now);
    plain_delete(store, call, key);
    return fail(call, "the value is too large");
}
BROKEN("too-large/add-removes-the-holder", "value", "sequence", .traits.max_value_size = 4096,
       .add = add_clearing_up_after_a_refusal);

/* The date is written in UTC, and read back as if it were local. */
static cache_time through_a_date_with_no_zone(cache_time time)
{
    struct tm date;
    gmtime_r(&(time_t){time / SECOND}, &date);
    date.tm_isdst = -1;
    mktime(&date);
    return timegm(&date) * SECOND + time % SECOND;
}
BROKEN("local-time/utc-read-as-local", "clock", "clock", .expiry = through_a_date_with_no_zone,
       .now = through_a_date_with_no_zone);
