/* What a second handle sees, in this process and in another. Races are in overtake.c. */
#include "suite/cases.h"

enum {
    BY_HANDLE,
    BY_PROCESS
};

static void here(ct_case *t)
{
    ct_need_claim(t, CACHE_SHARED);
    ct_use(t, 0);
}

static void there(ct_case *t)
{
    if (t->def->variant == BY_PROCESS)
        ct_use(t, CT_ABROAD);
    else
        ct_use(t, CT_SECOND_HANDLE);
}

static void writes_are_seen_at_once(ct_case *t)
{
    here(t);
    expect_miss(t, KEY);
    there(t);
    expect_set(t, KEY, "one", later(t));
    here(t);
    expect_hit(t, KEY, "one");
    there(t);
    expect_set(t, KEY, "two", later(t));
    here(t);
    expect_hit(t, KEY, "two");
    there(t);
    expect_delete(t, KEY);
    here(t);
    expect_miss(t, KEY);
}

static void a_lock_is_one_lock(ct_case *t)
{
    here(t);
    expect_add(t, KEY, "here", later(t), CACHE_OK);
    there(t);
    expect_add(t, KEY, "there", later(t), CACHE_NO);
    expect_delete_if(t, KEY, "here", CACHE_OK);
    expect_add(t, KEY, "there", later(t), CACHE_OK);
    here(t);
    expect_delete_if(t, KEY, "here", CACHE_NO);
    expect_add(t, KEY, "here", later(t), CACHE_NO);
}

static void both_agree_on_the_expiry(ct_case *t)
{
    here(t);
    for (int turn = 0; turn < 2; turn++) {
        (turn ? here : there)(t);
        expect_miss(t, KEY);
        (turn ? there : here)(t);
        cache_time expires = soon(t);
        expect_set(t, KEY, "a", expires);
        (turn ? here : there)(t);
        expect_until(t, KEY, "a", expires);
        ct_scene(t);
    }
}

static void opening_and_closing_disturb_nobody(ct_case *t)
{
    here(t);
    expect_set(t, KEY, "one", later(t));
    there(t);
    expect_hit(t, KEY, "one");
    ct_close(t, 0);
    expect_set(t, KEY, "two", later(t));
    unsigned other = t->manner.handle;
    here(t);
    expect_hit(t, KEY, "two");
    ct_close(t, other);
    expect_hit(t, KEY, "two");
}

static void the_last_to_close_loses_no_write(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    here(t);
    for (int i = 0; i < 8; i++)
        expect_set(t, KEY, "one", later(t));
    there(t);
    ct_scene(t);
    expect_set(t, KEY, "two", later(t));
    ct_close(t, t->manner.handle);
    ct_close(t, 0);
    here(t);
    expect_hit(t, KEY, "two");
}

static void growth_is_seen(ct_case *t)
{
    here(t);
    expect_miss(t, KEY);
    there(t);
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 20, 1000, 3000)) && ct_in_time(t); rows++) {
        size_t size = CT_MIN(ct_max_value(t), CT_SMALL_VALUE);
        expect_set(t, ct_plain_key(rows), ct_with_noise(ct_numbered_value(rows), size), later(t));
    }
    here(t);
    for (size_t i = 0; i < rows; i++)
        try_get(t, ct_plain_key(i));
}

static void they_take_turns_at_random(ct_case *t)
{
    here(t);
    ct_open(t);
    for (size_t i = 0; i < ct_calls(t, 100, 1500, 3000) && ct_in_time(t); i++) {
        (ct_random_below(&t->random, 2) ? here : there)(t);
        ct_wander(t, ct_rows_up_to(t, 3));
    }
}

#define BOTH_WAYS(name, ...)                              \
    {"shared/handles-" name, __VA_ARGS__, BY_HANDLE},     \
    {                                                     \
        "shared/processes-" name, __VA_ARGS__, BY_PROCESS \
    }

const ct_case_def ct_shared_cases[] = {
    BOTH_WAYS("see-writes", writes_are_seen_at_once, "a write is seen at once by every handle",
              "a handle or a process keeps a copy of its own, or buffers its writes"),
    BOTH_WAYS("one-lock", a_lock_is_one_lock, "a lock taken through one handle holds for all",
              "a handle or a process remembers locks for itself"),
    BOTH_WAYS("same-expiry", both_agree_on_the_expiry, "every handle sees the same expiry",
              "the expiry is kept in local time, or from when a handle opened"),
    BOTH_WAYS("open-and-close", opening_and_closing_disturb_nobody,
              "one handle's open or close does not disturb another",
              "open clears the space, or close removes what others still use"),
    BOTH_WAYS("last-to-close", the_last_to_close_loses_no_write,
              "a handle that closes last undoes no write of another's",
              "close saves the rows as it last saw them"),
    BOTH_WAYS("see-growth", growth_is_seen, "a handle sees rows that another adds in bulk",
              "a handle keeps an old size or mapping of the data"),
    BOTH_WAYS("take-turns", they_take_turns_at_random, "handles that take turns see one store",
              "a local copy goes stale after one kind of write"),
    {0},
};
