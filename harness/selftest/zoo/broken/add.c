/* Add: who wins, and what the winner and the loser leave behind. */
#include "bases/memory.h"

#define FAULT(name, ...) BROKEN("add/" name, "add", "sequence", __VA_ARGS__)

static ADD(add_as_set)
{
    return plain_set(store, call, key, value, expires);
}
FAULT("always-wins", .add = add_as_set);

static ADD(add_if_no_row)
{
    LOCKED(WRITING);
    return find(store, key) ? CACHE_NO : keep(store, call, key, value, expires);
}

static GET(get_discarding)
{
    LOCKED(WRITING);
    const row *live = find_live(store, key, now);
    return live ? deliver(sink, live->value) : negate(memory_erase(store, call, key));
}
FAULT("expired-row-blocks", .add = add_if_no_row);
FAULT("expired-row-blocks-until-read", .add = add_if_no_row, .get = get_discarding);

static ADD(add_clearing_the_way)
{
    LOCKED(WRITING);
    if (!find(store, key))
        return keep(store, call, key, value, expires);
    if (!find_live(store, key, now))
        memory_erase(store, call, key);
    return CACHE_NO;
}
FAULT("wins-only-at-the-second-try", .add = add_clearing_the_way);

/* What an add does when it meets a row: a live one, or an expired one that it takes over. */
typedef struct meeting {
    bool live;
    cache_result (*act)(void *store, row *old, cache_value value, cache_time expires);
} meeting;

static ADD(add_meeting)
{
    LOCKED(WRITING);
    const meeting *when = self.detail;
    row *old = find(store, key);
    bool live = old && now < old->expires;
    if (old && live == when->live)
        return when->act(store, old, value, expires);
    return live ? CACHE_NO : keep(store, call, key, value, expires);
}

#define MEETING(name)                                                         \
    cache_result name(void *store UNUSED, row *old, cache_value value UNUSED, \
                      cache_time expires UNUSED)
#define LOSER(name, act) FAULT(name, .add = add_meeting, .detail = &(const meeting){true, act})
#define TAKEOVER(name, act) FAULT(name, .add = add_meeting, .detail = &(const meeting){false, act})

static cache_result rewrite(void *store, const row *old, cache_value value, cache_time expires)
{
    table_put(rows_of(store), &old->key, value, expires);
    return CACHE_OK;
}

static MEETING(renew)
{
    old->expires = expires;
    return CACHE_NO;
}
BROKEN("add/loser-renews", "add,expiry", "sequence", .add = add_meeting,
       .detail = &(const meeting){true, renew});

static MEETING(shorten)
{
    old->expires = expires < old->expires ? expires : old->expires;
    return CACHE_NO;
}
BROKEN("add/loser-shortens", "add,expiry", "sequence", .add = add_meeting,
       .detail = &(const meeting){true, shorten});

static MEETING(swap_the_value)
{
    return negate(rewrite(store, old, value, old->expires));
}
LOSER("loser-writes-its-value", swap_the_value);

static MEETING(let_the_holder_in)
{
    return same_value(old->value, value) ? CACHE_OK : CACHE_NO;
}
LOSER("holder-wins-twice", let_the_holder_in);

static MEETING(renew_for_the_holder)
{
    return same_value(old->value, value) ? renew(store, old, value, expires) : CACHE_NO;
}
LOSER("holder-renews-in-silence", renew_for_the_holder);

/* It reads the row back, and takes finding what it sent for having won. */
static MEETING(judge_by_reading_back)
{
    return same_value(old->value, value) && old->expires == expires ? CACHE_OK : CACHE_NO;
}
LOSER("identical-add-wins-twice", judge_by_reading_back);

static MEETING(judge_by_the_expiry)
{
    return old->expires == expires ? CACHE_OK : CACHE_NO;
}
LOSER("same-expiry-wins-twice", judge_by_the_expiry);

static MEETING(compare_the_wrong_time)
{
    return old->expires < expires ? rewrite(store, old, value, expires) : CACHE_NO;
}
LOSER("longer-lock-wins", compare_the_wrong_time);

static MEETING(break_after_many_tries)
{
    return ++old->mark > 20 ? rewrite(store, old, value, expires) : CACHE_NO;
}
LOSER("persistent-waiter-breaks-in", break_after_many_tries);

static MEETING(write_the_expiry_alone)
{
    return negate(renew(store, old, value, expires));
}
TAKEOVER("takeover-keeps-the-old-value", write_the_expiry_alone);

static MEETING(write_the_value_alone)
{
    return rewrite(store, old, value, old->expires);
}
TAKEOVER("takeover-keeps-the-old-expiry", write_the_value_alone);

static MEETING(misread_two_affected_rows)
{
    return negate(rewrite(store, old, value, expires));
}
TAKEOVER("takeover-says-no", misread_two_affected_rows);

static MEETING(update_only_what_differs)
{
    return same_value(old->value, value) ? CACHE_NO : rewrite(store, old, value, expires);
}
TAKEOVER("former-holder-cannot-return", update_only_what_differs);

static ADD(add_among_locks)
{
    LOCKED(WRITING);
    const row *live = find_live(store, key, now);
    if (live && live->mark)
        return CACHE_NO;
    table_put(rows_of(store), key, value, expires)->mark = true;
    return CACHE_OK;
}
FAULT("blind-to-rows-from-set", .add = add_among_locks);

static ADD(add_marking)
{
    LOCKED(WRITING);
    if (find_live(store, key, now))
        return CACHE_NO;
    table_put(rows_of(store), key, value, expires)->mark = true;
    return CACHE_OK;
}

static SET(set_sparing_locks)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    return old && old->mark ? CACHE_OK : keep(store, call, key, value, expires);
}
BROKEN("set/spares-rows-from-add", "set", "sequence", .add = add_marking, .set = set_sparing_locks);

static DELETE(delete_sparing_locks)
{
    LOCKED(WRITING);
    const row *old = find(store, key);
    return old && old->mark ? CACHE_OK : memory_erase(store, call, key);
}
BROKEN("delete/spares-rows-from-add", "delete", "sequence", .add = add_marking,
       .delete_key = delete_sparing_locks);

static ADD(add_but_say_no)
{
    return negate(plain_add(store, call, key, value, expires, now));
}
FAULT("answer-inverted", .add = add_but_say_no);
