/* Races: a method made of two steps, each sound, with the lock let go between them. */
#include "bases/mapped.h"
#include "bases/remote.h"
#include "bases/sql.h"

#define FAULT(name, ...) BROKEN("race/" name, "atomic", "race", __VA_ARGS__)

static cache_result check_live(ON_KEY, cache_time now)
{
    LOCKED(READING);
    return is_live(store, call, key, now);
}

static cache_result check_present(ON_KEY)
{
    return check_live(store, call, key, 0);
}

static DELETE_IF(check_owner)
{
    LOCKED(READING);
    return holds(store, call, key, value);
}

static ADD(check_then_set)
{
    cache_result vacant = negate(check_live(store, call, key, now));
    return vacant == CACHE_OK ? plain_set(store, call, key, value, expires) : vacant;
}
FAULT("add-mutex", .add = check_then_set);
FAULT("add-rwlock", .add = check_then_set, .lock = &rw_lock);
FAULT("add-spinlock", .add = check_then_set, .lock = &spin_lock);
FAULT("add-c11-mutex", .add = check_then_set, .lock = &c11_lock);
FAULT("add-condition-variable", .add = check_then_set, .lock = &condition_lock);
FAULT("add-semaphore", .add = check_then_set, .lock = &semaphore_lock);
FAULT("add-handmade-spinlock", .add = check_then_set, .lock = &handmade_lock);
FAULT("add-futex", .add = check_then_set, .lock = &futex_lock);
FAULT("add-flock", .add = check_then_set, .base = &file_store);
FAULT("add-shared-memory", .add = check_then_set, .base = &mapped_store);
FAULT("add-sqlite", .add = check_then_set, .base = &sql_store);

static ADD(add_unsafe_when_absent)
{
    if (check_present(store, call, key) == CACHE_NO)
        return plain_set(store, call, key, value, expires);
    return plain_add(store, call, key, value, expires, now);
}
FAULT("add-on-an-absent-key", .add = add_unsafe_when_absent);

static ADD(add_if_absent)
{
    return plain_add(store, call, key, value, expires, 0);
}

static ADD(add_unsafe_in_takeover)
{
    if (add_if_absent(store, call, key, value, expires, now) == CACHE_OK)
        return CACHE_OK;
    return check_then_set(store, call, key, value, expires, now);
}
FAULT("takeover", .add = add_unsafe_in_takeover);
FAULT("takeover-handmade-spinlock", .add = add_unsafe_in_takeover, .lock = &handmade_lock);

static cache_result check_expired(ON_KEY, cache_time now)
{
    LOCKED(READING);
    return find(store, key) && !find_live(store, key, now) ? CACHE_OK : CACHE_NO;
}

static ADD(delete_expired_then_insert)
{
    if (check_expired(store, call, key, now) == CACHE_OK)
        plain_delete(store, call, key);
    return plain_add(store, call, key, value, expires, now);
}
FAULT("takeover-by-delete", .add = delete_expired_then_insert);

/* Safe unless the same owner comes back in between, with a new expiry. */
static ADD(take_over_by_value)
{
    RECORD(old);
    {
        LOCKED(READING);
        if (find(store, key) && load_live(store, call, key, now, &old) == CACHE_NO)
            old.value.data = old.buffer = duplicate(old.value);
    }
    if (old.buffer)
        plain_delete_if(store, call, key, old.value);
    return plain_add(store, call, key, value, expires, now);
}
FAULT("takeover-compares-only-the-value", .add = take_over_by_value);

static cache_result set_expiry(ON_KEY, cache_time expires)
{
    LOCKED(WRITING);
    row *found = find(store, key);
    if (found)
        found->expires = expires;
    return CACHE_OK;
}

static ADD(add_then_expire)
{
    cache_result won = plain_add(store, call, key, value, INT64_MAX, now);
    return won == CACHE_OK ? set_expiry(store, call, key, expires) : won;
}
FAULT("add-then-expire", .add = add_then_expire);

/* A delete in between makes the winner say that it lost, though nobody held the lock. */
static ADD(insert_then_read_back)
{
    if (plain_add(store, call, key, value, expires, now) == CACHE_NO)
        return CACHE_NO;
    return check_owner(store, call, key, value);
}
FAULT("add-reads-its-answer-back", .add = insert_then_read_back);

static DELETE_IF(check_then_delete)
{
    cache_result owned = check_owner(store, call, key, value);
    return owned == CACHE_OK ? plain_delete(store, call, key) : owned;
}
FAULT("delete-if-mutex", .delete_if = check_then_delete);
FAULT("delete-if-rwlock", .delete_if = check_then_delete, .lock = &rw_lock);
FAULT("delete-if-handmade-spinlock", .delete_if = check_then_delete, .lock = &handmade_lock);
FAULT("delete-if-flock", .delete_if = check_then_delete, .base = &file_store);

static DELETE_IF(check_twice_but_always_say_yes)
{
    if (check_owner(store, call, key, value) == CACHE_NO)
        return CACHE_NO;
    plain_delete_if(store, call, key, value);
    return CACHE_OK;
}
FAULT("delete-if-answers-from-its-first-look", .delete_if = check_twice_but_always_say_yes);

static GET(get_then_clean_up)
{
    {
        LOCKED(READING);
        const row *found = find(store, key);
        if (!found || now < found->expires)
            return found ? deliver(sink, found->value) : CACHE_NO;
    }
    return negate(plain_delete(store, call, key));
}
FAULT("get-cleans-up", .get = get_then_clean_up);
FAULT("get-cleans-up-rwlock", .get = get_then_clean_up, .lock = &rw_lock);

/* A write that takes this long is easily mistaken for one that waits for the paused get. */
static AROUND(write_slowly)
{
    if (r->method == DO_SET || r->method == DO_ADD)
        usleep(5000);
    return proceed(r);
}
FAULT("get-cleans-up-and-writes-are-slow", .get = get_then_clean_up, .around = write_slowly);

static GET(get_then_unlink)
{
    cache_result answer = plain_get(store, call, key, now, sink);
    if (answer == CACHE_NO)
        plain_delete(store, call, key);
    return answer;
}
BROKEN("race/get-cleans-up-flock", "atomic,shared", "race", .get = get_then_unlink,
       .base = &file_store);

static GET(check_then_read)
{
    cache_result live = check_live(store, call, key, now);
    return live == CACHE_OK ? plain_get(store, call, key, 0, sink) : live;
}
FAULT("get-checks-then-reads", .get = check_then_read);

/* It moves the row to the front of its list of recent ones by writing it again. */
static GET(get_then_touch)
{
    RECORD(found);
    {
        LOCKED(READING);
        if (load_live(store, call, key, now, &found) == CACHE_NO)
            return CACHE_NO;
        found.value.data = found.buffer = duplicate(found.value);
    }
    plain_set(store, call, key, found.value, found.expires);
    return deliver(sink, found.value);
}
FAULT("get-writes-back", .get = get_then_touch);

static cache_result copy_rows(ON_STORE, table *copy, cache_time now, bool live)
{
    LOCKED(READING);
    for (const row *each = NULL; (each = table_next(rows_of(store), each));)
        if ((now < each->expires) == live)
            table_put(copy, &each->key, each->value, each->expires);
    return CACHE_OK;
}

static PRUNE(list_then_delete)
{
    table expired = {0};
    copy_rows(store, call, &expired, now, false);
    for (const row *each = NULL; (each = table_next(&expired, each));)
        plain_delete(store, call, &each->key);
    table_clear(&expired);
    return CACHE_OK;
}
FAULT("prune-lists-then-deletes", .prune = list_then_delete);

static PRUNE(rebuild_then_swap)
{
    table live = {0};
    copy_rows(store, call, &live, now, true);
    LOCKED(WRITING);
    table_clear(rows_of(store));
    *rows_of(store) = live;
    return CACHE_OK;
}
FAULT("prune-swaps-in-a-copy", .prune = rebuild_then_swap);

/* The value and the row are kept apart, and go one after the other. */
static DELETE(empty_then_delete)
{
    {
        LOCKED(WRITING);
        RECORD(found);
        if (self.load(store, call, key, &found) == CACHE_OK)
            keep(store, call, key, clip(found.value, 0), found.expires);
    }
    return plain_delete(store, call, key);
}
FAULT("delete-empties-then-removes", .delete_key = empty_then_delete);
BROKEN("race/delete-empties-then-removes-flock", "atomic,shared", "race",
       .delete_key = empty_then_delete, .base = &file_store);

static SET(delete_then_insert)
{
    plain_delete(store, call, key);
    return plain_set(store, call, key, value, expires);
}
FAULT("set-deletes-then-inserts", .set = delete_then_insert);
FAULT("set-deletes-then-inserts-c11", .set = delete_then_insert, .lock = &c11_lock);

static cache_result update(ON_VALUE, cache_time expires)
{
    LOCKED(WRITING);
    return find(store, key) ? keep(store, call, key, value, expires) : CACHE_NO;
}

/* If another call inserts first, this one's INSERT IGNORE does nothing, and it never looks. */
static SET(update_or_else_insert)
{
    if (update(store, call, key, value, expires) == CACHE_NO)
        add_if_absent(store, call, key, value, expires, 0);
    return CACHE_OK;
}

static SET(insert_or_else_update)
{
    if (add_if_absent(store, call, key, value, expires, 0) == CACHE_NO)
        update(store, call, key, value, expires);
    return CACHE_OK;
}

static SET(update_or_fail_to_insert)
{
    if (update(store, call, key, value, expires) == CACHE_OK ||
        add_if_absent(store, call, key, value, expires, 0) == CACHE_OK)
        return CACHE_OK;
    return fail(call, "duplicate key");
}
FAULT("set-meets-a-duplicate-key", .set = update_or_fail_to_insert);

/* An add that got in between has won, so this set must come after it, yet leaves no trace. */
FAULT("set-ignores-a-duplicate-key", .set = update_or_else_insert);

/* A delete_if that got in between matched the old value, so this set must come after it. */
FAULT("set-updates-a-row-that-has-gone", .set = insert_or_else_update);

static SET(value_then_expiry)
{
    {
        LOCKED(WRITING);
        const row *old = find(store, key);
        keep(store, call, key, value, old ? old->expires : expires);
    }
    return set_expiry(store, call, key, expires);
}
FAULT("set-value-then-expiry", .set = value_then_expiry);

enum {
    PIECE = 32 * 1024
};

static SET(set_a_piece_at_a_time)
{
    plain_set(store, call, key, clip(value, PIECE), expires);
    return value.size > PIECE ? plain_set(store, call, key, value, expires) : CACHE_OK;
}
FAULT("large-set-in-pieces", .set = set_a_piece_at_a_time);

static void ignore_value(void *user UNUSED, const void *data UNUSED, size_t size UNUSED)
{
}

static AROUND(ask_then_tell)
{
    if (r->method != DO_ADD)
        return remote_store.around(r);
    request get = {DO_GET, r->store, r->call, r->key, .now = r->now, .sink = {ignore_value, NULL}};
    cache_result vacant = negate(remote_store.around(&get));
    r->method = DO_SET;
    return vacant == CACHE_OK ? remote_store.around(r) : vacant;
}
FAULT("add-in-two-round-trips", .base = &remote_store, .around = ask_then_tell);
