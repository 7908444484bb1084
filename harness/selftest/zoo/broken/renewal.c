/* Renewal: extend and touch. Most faults are made twice, once in each. */
#include "bases/background.h"
#include "bases/clocks.h"
#include "bases/extras.h"
#include "bases/journal.h"

#define OF_EXTEND(name, promises, needs, ...) \
    BROKEN("extend/" name, promises, needs, .offers = OFFERS(DO_EXTEND), __VA_ARGS__)
#define OF_TOUCH(name, promises, needs, ...) \
    BROKEN("touch/" name, promises, needs, .offers = OFFERS(DO_TOUCH), __VA_ARGS__)
#define BOTH_BREAK(name, promises, needs, ...)     \
    OF_EXTEND(name, promises, needs, __VA_ARGS__); \
    OF_TOUCH(name, promises, needs, __VA_ARGS__)
#define BOTH(name, ...)                                 \
    OF_EXTEND(name, "extend", "sequence", __VA_ARGS__); \
    OF_TOUCH(name, "touch", "sequence", __VA_ARGS__)

static bool renews(const request *r)
{
    return r->method == DO_EXTEND || r->method == DO_TOUCH;
}

/* The row that a renewal is about to meet, in a store in memory; or NULL. */
static row *row_for(const request *r)
{
    return renews(r) ? find(r->store, &r->key) : NULL;
}

static AROUND(only_lengthen)
{
    if (row_for(r) && row_for(r)->expires > r->expires)
        r->expires = row_for(r)->expires;
    return proceed(r);
}
BOTH("only-lengthens", .around = only_lengthen);

static AROUND(revive)
{
    r->now = renews(r) ? 0 : r->now;
    return proceed(r);
}
BOTH("revives", .around = revive);

static AROUND(upsert)
{
    if (renews(r) && !row_for(r))
        return plain_set(r->store, r->call, &r->key,
                         r->value.data ? r->value : (cache_value){r->key.bytes, 0}, r->expires);
    return proceed(r);
}
BOTH("takes-a-free-key", .around = upsert);

static AROUND(write_back_as_text)
{
    cache_result result = proceed(r);
    row *found = row_for(r);
    if (found && result == CACHE_OK)
        found->value.size = strnlen((const char *)found->bytes, found->value.size);
    return result;
}
BOTH("rewrites-the-value-as-text", .around = write_back_as_text);

/* As MySQL counts them, unless it is asked for the rows found. */
static AROUND(count_changed_rows)
{
    return row_for(r) && row_for(r)->expires == r->expires ? CACHE_NO : proceed(r);
}
BOTH("same-expiry-is-a-no", .around = count_changed_rows);

static AROUND(keep_the_first_deadline)
{
    cache_time first = !row_for(r) ? 0 : row_for(r)->mark ? row_for(r)->mark : row_for(r)->expires;
    cache_result result = proceed(r);
    if (row_for(r))
        row_for(r)->mark = first;
    return result;
}

static PRUNE(sweep_by_the_first_deadline)
{
    REMOVE_WHERE(rows_of(store), (each->mark ? each->mark : each->expires) <= now);
    return CACHE_OK;
}
BOTH("index-not-kept-up", .around = keep_the_first_deadline, .sweep = sweep_by_the_first_deadline);

static void fire_the_first_timers(void *store)
{
    mutex_enter(store, NULL, WRITING);
    sweep_by_the_first_deadline(store, NULL, handle_of(store)->horizon);
    mutex_leave(store);
}

static AROUND(keep_the_first_timer)
{
    void *store = r->store;
    if (!renews(r))
        return proceed(r);
    mutex_enter(store, NULL, WRITING);
    row *live = find_live(store, &r->key, r->now);
    if (live) {
        live->mark = live->mark ? live->mark : live->expires;
        live->expires = r->expires;
    }
    mutex_leave(store);
    return live ? CACHE_OK : CACHE_NO;
}
OF_TOUCH("timer-not-reset", "touch", "sequence", .observe = observe_horizon,
         .around = keep_the_first_timer, IN_BACKGROUND(fire_the_first_timers, 50));

static AROUND(cap_at_30_days)
{
    if (renews(r) && r->expires > r->now + 30 * DAY)
        r->expires = r->now + 30 * DAY;
    return proceed(r);
}
BOTH("capped-at-30-days", .around = cap_at_30_days);

static AROUND(renew_by_value)
{
    cache_result result = proceed(r);
    const row *renewed = result == CACHE_OK ? row_for(r) : NULL;
    for (row *each = NULL; renewed && (each = table_next(rows_of(r->store), each));)
        each->expires = same_value(each->value, renewed->value) ? r->expires : each->expires;
    return result;
}
BOTH("renews-rows-with-the-same-value", .around = renew_by_value);

static EXTEND(extend_for_anyone)
{
    cache_result owned = plain_extend(store, call, key, value, expires, now);
    plain_touch(store, call, key, expires, now);
    return owned;
}
OF_EXTEND("stranger-renews", "extend", "sequence", .extend = extend_for_anyone);

static AROUND(compare_a_prefix)
{
    if (row_for(r))
        r->value = clip(r->value, row_for(r)->value.size);
    return proceed(r);
}
OF_EXTEND("owner-as-a-prefix", "extend", "sequence", .around = compare_a_prefix);

static AROUND(clip_the_owner)
{
    r->value = renews(r) ? clip(r->value, self.traits.max_value_size) : r->value;
    return proceed(r);
}
OF_EXTEND("owner-clipped-to-the-limit", "value", "sequence", .traits.max_value_size = 100,
          .around = clip_the_owner);

static AROUND(go_by_now_in_renewals)
{
    r->now = renews(r) ? r->now : real_time();
    return proceed(r);
}
OF_TOUCH("own-clock-goes-by-now", "clock", "clock", .traits.flags = CACHE_OWN_CLOCK,
         .around = go_by_now_in_renewals);

/* Each handle remembers the expiry of what it has read, and forgets it only when it sets. */
static GET(get_with_a_remembered_expiry)
{
    const row *known = find(store, key);
    if (known && known->expires <= now)
        return CACHE_NO;
    LOCKED(WRITING);
    RECORD(found);
    cache_result result = load_live(store, call, key, now, &found);
    if (result != CACHE_OK)
        return result;
    table_put(rows_of(store), key, found.value, found.expires);
    return deliver(sink, found.value);
}

static SET(save_and_forget)
{
    table_remove(rows_of(store), key);
    return file_save(store, call, key, value, expires);
}
BOTH_BREAK("copy-keeps-the-old-expiry", "shared", "sequence", .base = &file_store,
           .get = get_with_a_remembered_expiry, .save = save_and_forget);

static AROUND(renew_in_memory_alone)
{
    if (!row_for(r) || row_for(r)->expires <= r->now ||
        (r->method == DO_EXTEND && !same_value(row_for(r)->value, r->value)))
        return proceed(r);
    row_for(r)->expires = r->expires;
    return CACHE_OK;
}
BOTH_BREAK("not-logged", "durable", "sequence", .base = &journal_store,
           .around = renew_in_memory_alone);

static SET(save_reclaiming_by_the_first_deadline)
{
    if (rows_of(store)->count >= self.traits.capacity && !find(store, key))
        sweep_by_the_first_deadline(store, call, handle_of(store)->horizon);
    return bounded_save(store, call, key, value, expires);
}
BOTH_BREAK("room-made-by-the-old-expiry", "capacity", "sequence", .base = &bounded_store,
           .around = keep_the_first_deadline, .save = save_reclaiming_by_the_first_deadline);

/* The value is read under one hold of the lock, and written back under another. */
static AROUND(read_then_write_back)
{
    void *store = r->store;
    cache_call *call = r->call;
    RECORD(found);
    if (!renews(r))
        return proceed(r);
    {
        LOCKED(READING);
        cache_result live = load_live(store, call, &r->key, r->now, &found);
        if (live != CACHE_OK)
            return live;
        if (!found.buffer)
            found.value.data = found.buffer = duplicate(found.value);
    }
    if (r->method == DO_EXTEND && !same_value(found.value, r->value))
        return CACHE_NO;
    return plain_set(store, call, &r->key, found.value, r->expires);
}
BOTH_BREAK("read-then-write-back", "atomic,shared", "race", .base = &file_store,
           .around = read_then_write_back);

/* GET and then PEXPIRE: the value is never wrong, but a successor gets the holder's expiry. */
static EXTEND(compare_then_touch)
{
    {
        LOCKED(READING);
        cache_result owned = holds(store, call, key, value);
        if (owned != CACHE_OK)
            return owned;
    }
    return plain_touch(store, call, key, expires, now);
}
OF_EXTEND("compare-then-touch", "atomic", "race", .extend = compare_then_touch);
OF_EXTEND("compare-then-touch-on-its-own-clock", "atomic", "race", OWN_CLOCK(0),
          .extend = compare_then_touch);

static AROUND(refuse_when_failing)
{
    cache_result result = proceed(r);
    return result == CACHE_ERROR && renews(r) ? CACHE_NO : result;
}
BOTH_BREAK("failure-is-a-no", "honest", "io", .base = &file_store, .around = refuse_when_failing);

static TOUCH(delete_then_save)
{
    LOCKED(WRITING);
    RECORD(found);
    cache_result result = load_live(store, call, key, now, &found);
    result = result == CACHE_OK ? file_erase(store, call, key) : result;
    return result == CACHE_OK ? file_save(store, call, key, found.value, expires) : result;
}
OF_TOUCH("killed-between-delete-and-insert", "durable", "kill", .base = &file_store,
         .touch = delete_then_save);
