/* Races: state that is used after unlocking, or that calls on different keys have in common. */
#include "bases/background.h"
#include "bases/remote.h"
#include "bases/sql.h"

#define FAULT(name, ...) BROKEN("race/" name, "atomic", "race", __VA_ARGS__)

static GET(deliver_after_unlocking)
{
    RECORD(found);
    {
        LOCKED(READING);
        if (load_live(store, call, key, now, &found) == CACHE_NO)
            return CACHE_NO;
    }
    return deliver(sink, found.value);
}
FAULT("value-freed-while-delivered", .get = deliver_after_unlocking);

/* Each handle has a lock, but there is one buffer for them all. */
static SET(save_through_a_static_buffer)
{
    static uint8_t staged[64];
    if (value.size > sizeof staged)
        return memory_save(store, call, key, value, expires);
    memcpy(staged, value.data, value.size);
    return memory_save(store, call, key, (cache_value){staged, value.size}, expires);
}
BROKEN("race/spaces-share-a-buffer", "space", "race", .save = save_through_a_static_buffer);

static SET(save_in_place)
{
    if (overwrite_in_place(store, key, value, expires))
        return CACHE_OK;
    return memory_save(store, call, key, value, expires);
}
FAULT("torn-read", .get = deliver_after_unlocking, .save = save_in_place);

/* Only a long copy seemed worth letting go of the lock for. */
static GET(deliver_large_after_unlocking)
{
    RECORD(found);
    {
        LOCKED(READING);
        if (load_live(store, call, key, now, &found) == CACHE_NO)
            return CACHE_NO;
        if (found.value.size < 16 * 1024)
            return deliver(sink, found.value);
    }
    return deliver(sink, found.value);
}
FAULT("torn-read-of-a-large-value", .get = deliver_large_after_unlocking, .save = save_in_place);

static ADD(add_answering_from_the_handle)
{
    _Atomic cache_result *last_result = state_of(store);
    {
        LOCKED(WRITING);
        *last_result =
            find_live(store, key, now) ? CACHE_NO : keep(store, call, key, value, expires);
    }
    return *last_result;
}
FAULT("result-read-after-unlocking", .add = add_answering_from_the_handle,
      .state_size = sizeof(cache_result));

static DELETE_IF(delete_if_answering_from_the_count)
{
    size_t before;
    {
        LOCKED(WRITING);
        before = rows_of(store)->count;
        if (holds(store, call, key, value) == CACHE_OK)
            memory_erase(store, call, key);
    }
    return rows_of(store)->count < before ? CACHE_OK : CACHE_NO;
}
FAULT("count-read-after-unlocking", .delete_if = delete_if_answering_from_the_count);

static ADD(count_changes_after_unlocking)
{
    cache_result ran;
    {
        LOCKED(WRITING);
        ran = sql_upsert(store, call, key, value, expires, now);
    }
    return sql_changed(store, ran);
}
FAULT("sqlite-changes-after-unlocking", .base = &sql_store, .add = count_changes_after_unlocking);

static SET(set_through_a_static_key)
{
    static cache_key encoded;
    encoded = *key;
    return plain_set(store, call, &encoded, value, expires);
}
FAULT("key-in-a-shared-buffer", .set = set_through_a_static_key);

enum {
    BUFFER = 4096
};

static GET(get_through_the_handles_buffer)
{
    cache_value copy = {state_of(store), 0};
    {
        LOCKED(READING);
        const row *live = find_live(store, key, now);
        if (!live || live->value.size > BUFFER)
            return live ? deliver(sink, live->value) : CACHE_NO;
        copy.size = live->value.size;
        memcpy(state_of(store), live->value.data, copy.size);
    }
    return deliver(sink, copy);
}
FAULT("value-in-a-shared-buffer", .get = get_through_the_handles_buffer, .state_size = BUFFER);

/* Readers share the lock, and with it a note of the row that was found last. */
static GET(get_noting_the_row)
{
    LOCKED(READING);
    row *_Atomic *last = state_of(store);
    *last = find_live(store, key, now);
    const row *live = *last;
    return live ? deliver(sink, live->value) : CACHE_NO;
}
FAULT("readers-share-a-cursor", .lock = &rw_lock, .get = get_noting_the_row,
      .state_size = sizeof(row *));

enum {
    STRIPES = 64
};

static AROUND(lock_the_keys_stripe)
{
    atomic_bool *stripes = state_of(r->store);
    bool all = r->method == DO_PRUNE;
    size_t first = all ? 0 : hash_bytes(&r->key, sizeof r->key) % STRIPES;
    size_t end = all ? STRIPES : first + 1;
    for (size_t i = first; i < end; i++)
        while (atomic_exchange(&stripes[i], true))
            sched_yield();
    cache_result result = proceed(r);
    for (size_t i = first; i < end; i++)
        stripes[i] = false;
    return result;
}
FAULT("stripes-share-one-table", .lock = &no_lock, .around = lock_the_keys_stripe,
      .state_size = STRIPES * sizeof(atomic_bool));

/* To spare readers a long wait, it copies the rows for a larger table under the read lock. */
static SET(set_growing_on_the_side)
{
    table larger = {0};
    {
        LOCKED(READING);
        const table *rows = rows_of(store);
        if (table_is_crowded(rows) && !find(store, key))
            for (const row *each = NULL; (each = table_next(rows, each));)
                table_put(&larger, &each->key, each->value, each->expires);
    }
    LOCKED(WRITING);
    if (larger.count) {
        table_clear(rows_of(store));
        *rows_of(store) = larger;
    }
    return keep(store, call, key, value, expires);
}
FAULT("resize-loses-a-write", .lock = &rw_lock, .set = set_growing_on_the_side);

/* A thread that blocks signals rules out the breakpoints that would find the write. */
static void idle(void *store UNUSED)
{
}
FAULT("resize-loses-a-write-beside-a-thread", .lock = &rw_lock, .set = set_growing_on_the_side,
      IN_BACKGROUND(idle, 1000));

static AROUND(set_up_at_the_first_call)
{
    atomic_bool *ready = state_of(r->store);
    if (!*ready) {
        mutex_enter(r->store, r->call, WRITING);
        table_clear(rows_of(r->store));
        *ready = true;
        mutex_leave(r->store);
    }
    return proceed(r);
}
FAULT("first-calls-both-set-up", .around = set_up_at_the_first_call,
      .state_size = sizeof(atomic_bool));

/* A write clears the note of the latest miss, but a miss is noted only after unlocking. */
typedef struct latest_miss {
    bool noted;
    cache_key key;
} latest_miss;

static SET(save_clearing_the_note)
{
    ((latest_miss *)state_of(store))->noted = false;
    return memory_save(store, call, key, value, expires);
}

static GET(get_noting_a_miss)
{
    latest_miss *miss = state_of(store);
    {
        LOCKED(READING);
        if (miss->noted && same_key(&miss->key, key))
            return CACHE_NO;
        const row *found = find(store, key);
        if (found)
            return now < found->expires ? deliver(sink, found->value) : CACHE_NO;
    }
    LOCKED(WRITING);
    *miss = (latest_miss){true, *key};
    return CACHE_NO;
}
FAULT("stale-miss-is-cached", .get = get_noting_a_miss, .save = save_clearing_the_note,
      .state_size = sizeof(latest_miss));

static AROUND(remember_a_miss_in_this_thread)
{
    static _Thread_local request missed;
    if (r->method == DO_GET && missed.store == r->store && missed.now == r->now &&
        same_key(&missed.key, &r->key))
        return CACHE_NO;
    cache_result result = proceed(r);
    missed = r->method == DO_GET && result == CACHE_NO ? *r : (request){0};
    return result;
}
FAULT("thread-keeps-a-stale-miss", .around = remember_a_miss_in_this_thread);

static void sweep_one_row_in_two_steps(void *store)
{
    mutex_enter(store, NULL, READING);
    const row *each = table_next(rows_of(store), NULL);
    while (each && handle_of(store)->horizon < each->expires)
        each = table_next(rows_of(store), each);
    cache_key expired = each ? each->key : (cache_key){0};
    mutex_leave(store);
    if (each)
        plain_delete(store, NULL, &expired);
}
FAULT("sweeper-thread-deletes-a-new-row", .observe = observe_horizon,
      IN_BACKGROUND(sweep_one_row_in_two_steps, 1));

/* Sending and receiving each take the lock, so a call may collect another's reply. */
static AROUND(send_then_receive)
{
    pthread_mutex_t *turn = &client_of(r->store)->turn;
    int64_t deadline = deadline_of(r->call);
    cache_result result;
    pthread_mutex_lock(turn);
    bool sent = client_of(r->store)->fd >= 0 && send_request(r, deadline);
    pthread_mutex_unlock(turn);

    pthread_mutex_lock(turn);
    if (!sent || !receive_reply(r, deadline, &result)) {
        result = fail_errno(r->call, "the server");
        hang_up(r->store);
        if (dial(r->store, r->call) == CACHE_OK)
            load_scripts(r->store, r->call);
    }
    pthread_mutex_unlock(turn);
    return result;
}
FAULT("replies-swapped", .base = &remote_store, .around = send_then_receive);
