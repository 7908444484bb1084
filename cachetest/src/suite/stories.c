/*
 * The everyday use of each extra. It is told three times: on one handle, by two that take turns,
 * and by one that is opened anew at each turn.
 */
#include "suite/cases.h"

typedef void turn_taker(ct_case *t);

static void renewals_move_expiries(ct_case *t, turn_taker *turn)
{
    cache_time expires = soon(t);
    expect(t, a_write(t), KEY, ct_text("longer"), expires, CACHE_OK);
    expect(t, a_write(t), OTHER_KEY, ct_text("shorter"), later(t), CACHE_OK);
    turn(t);
    expect_hit(t, KEY, "longer");
    expect_hit(t, OTHER_KEY, "shorter");
    turn(t);
    expect_renewal(t, KEY, "longer", later(t), CACHE_OK);
    expect_renewal(t, OTHER_KEY, "shorter", expires, CACHE_OK);
    turn(t);
    expect_until(t, OTHER_KEY, "shorter", expires);
    expect_hit(t, KEY, "longer");
    if (ct_has(t, CT_ADD)) {
        expect_add(t, KEY, "waiter", later(t), CACHE_NO);
        expect_add(t, OTHER_KEY, "waiter", later(t), CACHE_OK);
    }
}

static void a_counter_counts_until_it_expires(ct_case *t, turn_taker *turn)
{
    cache_time expires = soon(t);
    ct_expect_total(t, KEY, 5, expires, 5);
    turn(t);
    ct_expect_total(t, KEY, 1, later(t), 6);
    turn(t);
    ct_expect_total(t, KEY, -8, later(t), -2);
    turn(t);
    ct_approach(t, expires);
    ct_expect_total(t, KEY, 1, later(t), -1);
    outlive(t, expires);
    ct_expect_total(t, KEY, CT_TOTAL_LIMIT - 9, later(t), CT_TOTAL_LIMIT - 9);
    turn(t);
    ct_expect_total(t, KEY, 2, later(t), CT_TOTAL_LIMIT - 7);
}

static void a_clear_leaves_an_empty_space(ct_case *t, turn_taker *turn)
{
    expect_set(t, KEY, "one", later(t));
    expect_hit(t, KEY, "one");
    turn(t);
    expect_hit(t, KEY, "one");
    expect_set(t, OTHER_KEY, "two", later(t));
    turn(t);
    expect_clear(t);
    expect_miss(t, KEY);
    turn(t);
    expect_miss(t, KEY);
    expect_miss(t, OTHER_KEY);
    expect(t, a_write(t), KEY, ct_text("new"), later(t), CACHE_OK);
    turn(t);
    expect_hit(t, KEY, "new");
    expect_miss(t, OTHER_KEY);
}

static void a_row_can_last_forever(ct_case *t, turn_taker *turn)
{
    cache_time expires = soon(t);
    expect_set(t, KEY, "old", expires);
    expect_set(t, KEY, "new", CACHE_NEVER);
    expect(t, a_write(t), OTHER_KEY, ct_text("holder"), CACHE_NEVER, CACHE_OK);
    turn(t);
    outlive(t, expires);
    expect_hit(t, KEY, "new");
    if (ct_has(t, CT_ADD))
        expect_add(t, OTHER_KEY, "waiter", later(t), CACHE_NO);
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    turn(t);
    expect_hit(t, KEY, "new");
    expect_hit(t, OTHER_KEY, "holder");
}

static void tell(ct_case *t, turn_taker *turn)
{
    switch (t->def->variant) {
    case CT_INCREMENT:
        a_counter_counts_until_it_expires(t, turn);
        break;
    case CT_CLEAR:
        a_clear_leaves_an_empty_space(t, turn);
        break;
    case CT_SET:
        a_row_can_last_forever(t, turn);
        break;
    default:
        renewals_move_expiries(t, turn);
    }
}

static void go_on(ct_case *t)
{
    (void)t;
}

static void change_sides(ct_case *t)
{
    unsigned far_side = t->host->site.peer_command ? CT_ABROAD : CT_SECOND_HANDLE;
    ct_use(t, t->manner.handle ? 0 : far_side);
    ct_open(t);
}

static void reopen(ct_case *t)
{
    ct_close_all(t);
    ct_open(t);
}

static void kill_and_reopen(ct_case *t)
{
    ct_event_step(t, CT_KILL_PROCESS, NULL, 0);
    ct_open(t);
}

static void on_one_handle(ct_case *t)
{
    tell(t, go_on);
}

static void by_turns(ct_case *t)
{
    ct_need_claim(t, CACHE_SHARED);
    change_sides(t);
    change_sides(t);
    tell(t, change_sides);
}

static void across_reopens(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    tell(t, reopen);
    if (!t->host->site.peer_command || !ct_clock_jumps(t) || !ct_kills(t, 0, 1, 1))
        return;
    ct_start_afresh(t, 0);
    ct_use(t, CT_AT_HOME);
    tell(t, kill_and_reopen);
}

#define STORY(promise, name, method, needs, claim, hint, subject)                       \
    {promise "/" name, on_one_handle, claim, hint, method, needs},                      \
        {"shared/" promise,                                                             \
         by_turns,                                                                      \
         subject " is seen at once by every handle",                                    \
         "a handle keeps a copy of its own, which this path does not bring up to date", \
         method,                                                                        \
         needs},                                                                        \
    {                                                                                   \
        "durable/" promise, across_reopens, subject " outlives a close and a kill",     \
            "it is not written down, or is read back differently", method, needs        \
    }

#define MOVES "the expiry is only ever lengthened, is added to, or is kept in a second place too"

const ct_case_def ct_stories_cases[] = {
    STORY("extend", "moves-expiry", CT_EXTEND, CT_WITH(CT_EXTEND),
          "extend moves the expiry, later or earlier", MOVES, "an extend"),
    STORY("touch", "moves-expiry", CT_TOUCH, CT_WITH(CT_TOUCH),
          "touch moves the expiry, later or earlier", MOVES, "a touch"),
    STORY("counter", "counts", CT_INCREMENT, CT_WITH(CT_INCREMENT),
          "a counter adds up until its first expiry, and then starts anew",
          "each increment renews the expiry, an expired counter goes on, or the sign is lost",
          "an increment"),
    STORY("clear", "empties", CT_CLEAR, CT_WITH(CT_CLEAR),
          "clear removes the rows before it, and none after",
          "clear goes by the time of writing, or a copy of a row outlasts it", "a clear"),
    STORY("forever", "rows", CT_SET, CT_WITH_FOREVER, "a row with CACHE_NEVER stays live",
          "CACHE_NEVER overflows, or its mark is taken for a time that has passed",
          "a row that never expires"),
    {0},
};
