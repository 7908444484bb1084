#include "suite/cases.h"

static void expect_to_clear(ct_case *t, ct_operation write, cache_key key, ct_value value,
                            cache_time expires)
{
    ct_scene(t);
    expect(t, write, key, value, expires, CACHE_OK);
    expect_hit(t, key, value);
    expect_clear(t);
    expect_miss(t, key);
}

/* An older file, to which a large row or many have pushed it, may still hold the row. */
static void expect_not_to_return(ct_case *t, cache_key key)
{
    if (!ct_claims(t, CACHE_DURABLE))
        return;
    ct_close_all(t);
    ct_open(t);
    expect_miss(t, key);
}

static void every_kind_of_row_goes(ct_case *t)
{
    /* Bytes that a listing, a pattern or a range of keys may pass over. */
    static const uint8_t fillers[] = {0, 0xff, '.', '_', '/', '*', '\n'};
    expect_clear(t);
    expect_to_clear(t, a_write(t), KEY, ct_text("lock"), later(t));
    expect_to_clear(t, CT_SET, KEY, ct_text(""), later(t));
    expect_to_clear(t, CT_SET, KEY, ct_with_noise(ct_text("big"), CT_MIN(300000, ct_max_value(t))),
                    later(t));
    expect_not_to_return(t, KEY);
    expect_to_clear(t, CT_SET, KEY, ct_text("far"), CT_LAST_TIME);
    if (ct_claims(t, CACHE_FOREVER))
        expect_to_clear(t, CT_SET, KEY, ct_text("endless"), CACHE_NEVER);
    for (size_t i = 0; i < CT_COUNT(fillers); i++) {
        cache_key key;
        memset(key.bytes, fillers[i], sizeof key.bytes);
        expect_to_clear(t, CT_SET, key, ct_text("a"), later(t));
    }
    if (ct_has(t, CT_INCREMENT)) {
        ct_scene(t);
        ct_expect_total(t, OTHER_KEY, 7, later(t), 7);
        expect_clear(t);
        ct_expect_total(t, OTHER_KEY, 1, later(t), 1);
    }
}

/* A machine whose clock is behind would still see the one, and the other's timer may go off. */
static void nothing_of_a_cleared_row_is_left(ct_case *t)
{
    cache_time start = after(t, 0);
    cache_time expires = soon(t);
    expect_set(t, KEY, "old", expires);
    expect_clear(t);
    expect_set(t, KEY, "new", later(t));
    expect_set(t, OTHER_KEY, "expired", expires);
    outlive(t, expires);
    ct_bustle(t);
    expect_hit(t, KEY, "new");

    ct_scene(t);
    expect_set(t, OTHER_KEY, "expired", expires);
    expect_clear(t);
    ct_move_to(t, start);
    expect_miss(t, OTHER_KEY);
}

static void many_rows_go(ct_case *t)
{
    size_t rows = 0;
    for (; rows < ct_rows_up_to(t, ct_calls(t, 120, 1500, 12000)) && ct_in_time(t); rows++)
        expect_set(t, ct_hashed_key(rows), "a", later(t));
    expect_clear(t);
    for (size_t i = 0; i < rows; i++)
        expect_miss(t, ct_hashed_key(i));
    expect_not_to_return(t, ct_hashed_key(0));
}

static void other_spaces_are_untouched(ct_case *t)
{
    static const char *const likenesses[] = {CT_NAME_IS_PREFIX, CT_NAMES_ALIKE};
    for (size_t i = 0; i < 2 * CT_COUNT(likenesses); i++) {
        unsigned cleared = i % 2 ? 0 : CT_OTHER_SPACE_HANDLE;
        unsigned spared = i % 2 ? CT_OTHER_SPACE_HANDLE : 0;
        if (i % 2 == 0) {
            ct_start_afresh(t, 0);
            ct_event_step(t, CT_NAME_SPACES, likenesses[i / 2], 0);
        }
        ct_use(t, spared);
        expect_set(t, KEY, "theirs", later(t));
        ct_use(t, cleared);
        expect_set(t, KEY, "ours", later(t));
        expect_clear(t);
        expect_miss(t, KEY);
        ct_use(t, spared);
        expect_hit(t, KEY, "theirs");
    }
}

#define CLEAR(name, run, claim, hint) EXTRA("clear/" name, run, claim, hint, CT_CLEAR)

const ct_case_def ct_clear_cases[] = {
    CLEAR("every-kind", every_kind_of_row_goes, "clear removes every kind of row",
          "locks, counters, or large or endless rows are kept apart; or a listing skips some keys"),
    CLEAR("no-trace", nothing_of_a_cleared_row_is_left, "nothing of a cleared row is left",
          "clear lists only the live rows, or leaves their deadlines in an index"),
    CLEAR("other-spaces", other_spaces_are_untouched, "clear leaves other spaces alone",
          "the space's name is matched as a prefix, or the whole database is flushed"),
    CLEAR("many-rows", many_rows_go, "clear removes every row, however many",
          "clear stops after a batch or a page, or skips the row after one that it removed"),
    {0},
};
