/* Calls that run freely at once. This reaches what cannot be paused: a server, another runtime. */
#include "cases/races.h"
#include "crew/crew.h"
#include "run/history.h"

#include <string.h>

enum {
    CROWD = 8,
    MOST_ROUNDS = 256
};

/* One batch of calls: each rival has a run of the journal. */
typedef struct batch {
    size_t rivals;
    size_t rounds;
    size_t keys;
    uint64_t first_key;
    uint32_t first_call;
    ct_order orders[CROWD];
} batch;

static cache_key key_in(const batch *b, size_t key)
{
    return ct_plain_key(b->first_key + key);
}

static ct_value own_value(const ct_case *t, size_t rival, size_t round)
{
    char text[CT_VALUE_HEAD];
    CT_FORMAT(text, "%c%zu", (int)('a' + rival), round);
    return ct_with_noise(ct_text(text), CT_MIN(strlen(text), ct_max_value(t)));
}

/* A relayed call takes far longer, and stress is all that races it inside its process. */
static bool goes_on(ct_case *t, size_t batches_done, int64_t budget_ms)
{
    return batches_done == 0 || ct_within(t, budget_ms * (t->stage->settings.remote ? 8 : 1));
}

/* Batches start small, for a slow store, and grow while there is time. */
static batch open_batch(ct_case *t, size_t rivals, const batch *previous)
{
    if (t->spaces[0].rows.count > 4 * MOST_ROUNDS)
        ct_start_afresh(t);
    batch b = {arrangement_of(t) == CT_IN_PROCESSES ? CT_MIN(rivals, CT_PROCESS_COUNT) : rivals};
    for (size_t i = 0; i < b.rivals; i++) {
        ct_use_rival(t, arrangement_of(t), i);
        if (t->handle == 0)
            ct_use_first_handle(t);
        ct_open(t);
    }
    ct_use_first_handle(t);
    ct_open(t);
    ct_journal_clear(t);
    t->stage->origin = ct_now(t);
    b.rounds = CT_MIN(CT_MAX(2 * previous->rounds, 4), MOST_ROUNDS);
    b.first_key = t->spaces[0].rows.count;
    return b;
}

static void write_old_rows(ct_case *t, batch *b, ct_start start)
{
    cache_time expires = 0;
    for (size_t i = 0; start != CT_ABSENT && i < b->keys; i++) {
        expires = after(t, start == CT_EXPIRED ? ct_shortest_life(t) : 1 + CT_HOUR);
        try_set(t, key_in(b, i), ct_scenario_value(t, CT_SMALL, CT_OLD_VALUE), expires);
    }
    if (start == CT_EXPIRED)
        outlive(t, expires);
}

static void begin_order(ct_case *t, batch *b, size_t rival)
{
    if (rival == 0)
        b->first_call = t->stage->call_count;
    ct_use_rival(t, arrangement_of(t), rival);
    b->orders[rival] = (ct_order){t->stage->call_count};
}

static void plan(ct_case *t, batch *b, size_t rival, ct_method method, size_t key, ct_value value,
                 int64_t lifetime)
{
    cache_key chosen = key_in(b, key);
    method = ct_has(t, method) ? method : CT_GET;
    ct_journal_add(t, method, &chosen, ct_method_takes_value(method) ? &value : NULL,
                   ct_method_takes_expiry(method) ? ct_now(t) + lifetime : 0);
    b->orders[rival].count++;
}

/* Shaken calls give up the processor at random points, which interleaves them even on one. */
static void run_batch(ct_case *t, batch *b, bool lockstep, bool shaken)
{
    t->stage->barrier = (ct_barrier){0};
    unsigned seats[CROWD];
    for (size_t i = 0; i < b->rivals; i++) {
        b->orders[i].plan.mode = shaken ? CT_SHAKE : CT_UNWATCHED;
        b->orders[i].lockstep = lockstep ? (uint32_t)b->rivals : 0;
        b->orders[i].cpu = shaken ? 0 : 1 + (uint32_t)i;
        seats[i] = ct_start_order(t, &b->orders[i]);
    }
    for (size_t i = 0; i < b->rivals; i++) {
        ct_crew_finish(t, seats[i]);
        ct_note_opens(t, &b->orders[i]);
    }
    ct_technique_used(t, CT_STRESS);
    ct_police_history(t, b->first_call);

    ct_use_first_handle(t);
    for (size_t i = 0; i < b->keys; i++) {
        cache_key key = key_in(b, i);
        ct_unjudged_call(t, CT_GET, &key, NULL, 0);
    }
    ct_judge_history(t, b->first_call);
    for (size_t i = 0; i < b->keys; i++)
        expect_delete(t, key_in(b, i));
}

/* Each round has a key of its own, on which every rival makes its move at the same moment. */
static void race_in_lockstep(ct_case *t, batch *b, const ct_scenario *scenario, bool shaken)
{
    b->keys = b->rounds = ct_rows_up_to(t, b->rounds);
    write_old_rows(t, b, scenario->start);
    for (size_t rival = 0; rival < b->rivals; rival++) {
        ct_move move = scenario->moves[rival % scenario->count];
        char letter = (char)(move.value ? move.value : 'a' + (int)rival);
        begin_order(t, b, rival);
        for (size_t round = 0; round < b->rounds; round++)
            plan(t, b, rival, move.method, round, ct_scenario_value(t, CT_SMALL, letter), CT_HOUR);
    }
    run_batch(t, b, true, shaken);
}

static void one_add_wins(ct_case *t)
{
    ct_need_method(t, CT_ADD);
    const ct_scenario scenario = {(ct_start)detail_of(t), CT_SMALL, 1, {{CT_ADD}}};
    batch b = {0};
    for (size_t n = 0; goes_on(t, n, 60); n++) {
        b = open_batch(t, n % 2 ? 2 : CROWD, &b);
        race_in_lockstep(t, &b, &scenario, n % 4 == 2);
    }
}

static void any_two_calls_collide(ct_case *t)
{
    /* Each first move looks at the row before it removes it. Chance would seldom pair them so. */
    static const ct_scenario likeliest[] = {
        {CT_LIVE, CT_SMALL, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_SET}}},
        {CT_EXPIRED, CT_SMALL, 2, {{CT_GET}, {CT_SET}}},
        {CT_EXPIRED, CT_SMALL, 2, {{CT_PRUNE}, {CT_SET}}},
    };
    t->suspects_any_method = true;
    batch b = {0};
    for (size_t n = 0; goes_on(t, n, 150); n++) {
        ct_scenario scenario = n % 2 ? ct_random_scenario(t, n % 4 == 3 ? 3 : 2)
                                     : likeliest[n / 2 % CT_COUNT(likeliest)];
        /* Each new row would cost a coarse clock a long wait. */
        if (t->traits->clock_grain_ms > 20 && scenario.start == CT_EXPIRED)
            scenario.start = CT_LIVE;
        b = open_batch(t, scenario.count, &b);
        /* Slow calls leave time for few batches, and each has only one scenario. */
        b.rounds = CT_MIN(b.rounds, t->stage->settings.remote ? 12 : 64);
        race_in_lockstep(t, &b, &scenario, n % 7 == 6);
    }
}

static void plan_random_calls(ct_case *t, batch *b, size_t rival)
{
    bool injected = !ct_claims(t, CACHE_OWN_CLOCK);
    for (size_t round = 0; round < b->rounds; round++) {
        ct_method method =
            ct_moves[pick(t, pick(t, 8) ? CT_PLAIN_MOVES - 1 : CT_PLAIN_MOVES)].method;
        size_t owner = method == CT_DELETE_IF ? round - pick(t, CT_MIN(round + 1, 4)) : round;
        if (injected)
            ct_move_to(t, t->stage->origin + (int64_t)round);
        plan(t, b, rival, method, pick(t, b->keys), own_value(t, rival, owner),
             injected && pick(t, 2) ? 1 + (int64_t)pick(t, 4) : CT_HOUR);
    }
}

static void random_calls_have_an_order(ct_case *t)
{
    t->suspects_any_method = true;
    batch b = {0};
    for (size_t n = 0; goes_on(t, n, 150); n++) {
        b = open_batch(t, 2 + n % 3, &b);
        b.keys = ct_rows_up_to(t, n % 4 == 3 ? b.rounds : 1 + pick(t, 4));
        for (size_t rival = 0; rival < b.rivals; rival++) {
            begin_order(t, &b, rival);
            plan_random_calls(t, &b, rival);
        }
        run_batch(t, &b, n % 5 == 0, n % 2 == 0);
    }
}

/* The checker does the rest: a holder reads its own value, and its release says yes. */
static void a_lock_never_has_two_holders(ct_case *t)
{
    ct_need_method(t, CT_ADD);
    ct_need_method(t, CT_DELETE_IF);
    static const ct_method turn[] = {CT_ADD, CT_GET, CT_DELETE_IF};
    batch b = {0};
    for (size_t n = 0; goes_on(t, n, 80); n++) {
        b = open_batch(t, 2 + n % 3, &b);
        b.keys = 1;
        for (size_t rival = 0; rival < b.rivals; rival++) {
            begin_order(t, &b, rival);
            for (size_t i = 0; i < b.rounds / 2 * CT_COUNT(turn); i++)
                plan(t, &b, rival, turn[i % 3], 0, own_value(t, rival, i / 3), CT_HOUR);
        }
        run_batch(t, &b, false, n % 2 == 0);
    }
}

static void a_crowd_opens_at_once(ct_case *t)
{
    size_t rivals = arrangement_of(t) == CT_IN_PROCESSES ? CT_PROCESS_COUNT : CROWD;
    for (size_t n = 0; n < 200 && (n == 0 || ct_within(t, 200)); n++) {
        ct_start_afresh(t);
        batch b = {rivals, .keys = 1};
        for (size_t rival = 0; rival < rivals; rival++) {
            begin_order(t, &b, rival);
            ct_plan_open(t);
            b.orders[rival].count++;
            plan(t, &b, rival, ct_has(t, CT_ADD) ? CT_ADD : CT_SET, 0, own_value(t, rival, 0),
                 CT_HOUR);
        }
        run_batch(t, &b, true, n % 2);
    }
}

#define CROWD_OPENS(id, arrangement)                                                              \
    ARRANGED(id, a_crowd_opens_at_once, "any number may open a new space at once",                \
             "making the table is not retried when another is at it, or fcntl locks are trusted " \
             "within one process",                                                                \
             arrangement, 0, CT_ALONE)

const ct_case_def ct_stress_cases[] = {
    EACH_WAY("one-winner", one_add_wins, "of many adds on a free key, one wins",
             "add looks and then writes, in two steps", CT_ABSENT, CT_ALONE),
    EACH_WAY("one-takeover", one_add_wins, "of many adds on an expired key, one wins",
             "the expired row is deleted, or replaced, without checking it again", CT_EXPIRED,
             CT_ALONE),
    EACH_WAY("stress", any_two_calls_collide, "calls that collide take effect one at a time",
             "a call is made in two steps, or two round trips", 0, CT_ALONE),
    EACH_WAY("workload", random_calls_have_an_order, "some order explains any mix of calls",
             "a call is made in two steps, or contention is reported as an answer", 0,
             CT_BUSY_WORK),
    EACH_WAY("lock-workload", a_lock_never_has_two_holders,
             "a lock never has two holders, and its holder can let it go",
             "add or delete_if is made in two steps", 0, CT_BUSY_WORK),
    CROWD_OPENS("shared/handles-crowd-opens", CT_ON_OWN_HANDLES),
    CROWD_OPENS("shared/processes-crowd-opens", CT_IN_PROCESSES),
    {0},
};
