/* A store's own thread is overtaken: it has seen an expired row, and then the row is renewed. */
#include "execute/calls.h"
#include "inject/background.h"
#include "oracle/occasions.h"
#include "suite/cases.h"
#include "suite/runtime_sweeper.h"

typedef struct approach {
    bool by_instruction; /* for a lock that calls nothing */
    bool by_the_machine; /* the row expires by its clock too */
} approach;

/* Returns whether a thread was paused. */
static bool renew_under_its_nose(ct_case *t, uint32_t round, approach how)
{
    ct_scene(t);
    /* The row is live when it is set, since a store may take any other set for a delete. */
    if (how.by_the_machine)
        ct_move_to(t, ct_machine_time());
    cache_time expires = after(t, ct_clock_jumps(t) && !how.by_the_machine ? CT_SECOND : 2);
    expect_set(t, KEY, "old", expires);
    outlive(t, expires);
    while (how.by_the_machine && ct_machine_time() < expires)
        ct_sleep_us(200);
    /* A sweep has more atomic steps than unlocks. */
    uint32_t points_to_pass = how.by_instruction ? round % 11 : round / 2 % 3;
    ct_trap_background_thread(points_to_pass, how.by_instruction);
    expect_miss(t, OTHER_KEY); /* tells it the time */
    bool paused = ct_await_background_thread(ct_depth_of(t) == CT_DEEP ? 1100000 : 110000);
    if (paused)
        ct_note(t, "a thread of the store's is paused %s",
                how.by_instruction ? "at an atomic step" : "after an unlock");
    expect(t, round % 2 ? a_write(t) : CT_SET, KEY, ct_text("new"), later(t) + CT_DAY, CACHE_OK);
    ct_release_background_thread();
    ct_sleep_us(500);
    ct_oracle_disturb(&t->oracle);
    expect_hit(t, KEY, "new");
    return paused;
}

/* A thread that is never seen to wake costs a long wait each round. Returns how often it was. */
static size_t renew_again_and_again(ct_case *t, size_t most_idle_rounds, approach how)
{
    size_t idle = 0;
    uint32_t round = 0;
    for (; round < ct_races(t, 1, 18, 60) && idle < most_idle_rounds && ct_in_time(t); round++)
        idle += !renew_under_its_nose(t, round, how);
    return round - idle;
}

static void its_own_thread_takes_no_live_row(ct_case *t)
{
    if (t->host->site.runtime) {
        ct_overtake_runtime_sweeper(t);
        return;
    }
    ct_need(t, !t->host->no_lock_hooks, "its locks cannot be seen");
    ct_need_client(t, CT_FIRST_THREAD);
    expect_set(t, KEY, "old", soon(t));
    ct_need(t, ct_pool_has_background_threads(&t->host->pool, CT_FIRST_THREAD),
            "the store starts no thread");
    size_t patience = ct_depth_of(t) == CT_QUICK ? 1 : 3;
    approach how = {0};
    size_t renewals = renew_again_and_again(t, patience, how);
    if (!renewals && ct_can_watch(t, CT_FIRST_THREAD, CT_WATCH_INSTRUCTIONS)) {
        how.by_instruction = true;
        renewals = renew_again_and_again(t, patience, how);
    }
    /* The thread may go by the machine's clock, for which the kit's rows are far from expired. */
    if (renewals && !ct_claims(t, CACHE_OWN_CLOCK)) {
        ct_start_afresh(t, ct_machine_time());
        how.by_the_machine = true;
        renew_again_and_again(t, 1, how);
    }
}

const ct_case_def ct_sweeper_cases[] = {
    {"atomic/own-thread", its_own_thread_takes_no_live_row,
     "a thread of the store's own harms no live row",
     "a sweeper finds expired rows, lets go of the lock, and deletes them without looking again", 0,
     CT_REAL_CLOCK},
    {0},
};
