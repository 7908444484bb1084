/* Calls that run freely at once. This reaches what cannot be paused: a server, another runtime. */
#include "suite/pairings.h"
#include "suite/races.h"

enum {
    CROWD = 8,
    MOST_ROUNDS = 256,
    ROUND_MS = 4000 /* rows expire midway, so that none is near enough to die early or late */
};

/* One program: its clients each make a run of calls, all at once. */
typedef struct crowd {
    ct_case *t;
    ct_program *program;
    size_t clients;
    size_t rounds;
    size_t keys;
    int64_t now;
    ct_step *first;        /* of the overlap */
    bool counts;           /* its keys are counters' */
    int64_t look_again_at; /* or 0 */
} crowd;

/* Stress is all that races a store inside its process, if its bridge cannot be paused. */
static size_t programs_of(const ct_case *t, size_t usual)
{
    const ct_runtime *runtime = t->host->site.runtime;
    return ct_races(t, 1, runtime && runtime->obstacle ? 8 * usual : usual,
                    ct_depth_of(t) == CT_DEEP ? SIZE_MAX : 4 * usual);
}

/* The first programs are small, so that a fault that is plain is told in few calls. */
static crowd gather(ct_case *t, size_t clients, size_t usual_rounds)
{
    if (arrangement_of(t) != CT_ON_ONE_HANDLE)
        ct_need_claim(t, CACHE_SHARED);
    size_t most = ct_calls(t, 4, usual_rounds, MOST_ROUNDS);
    return (crowd){t, ct_blank_program(t),
                   arrangement_of(t) == CT_IN_PROCESSES ? CT_MIN(clients, CT_PROCESS_COUNT)
                                                        : clients,
                   CT_MIN((size_t)4 << CT_MIN(t->program, 6), most)};
}

static ct_value own_value(const ct_case *t, size_t client, size_t round)
{
    char text[CT_VALUE_HEAD];
    CT_FORMAT(text, "%c%zu", (int)('a' + client), round);
    return ct_with_noise(ct_text(text), CT_MIN(strlen(text), ct_max_value(t)));
}

static ct_step *add(crowd *c, ct_step step, ct_operation op, size_t key, ct_value value,
                    int64_t lifetime)
{
    step.key = ct_plain_key(key);
    step.value = value;
    step.at = c->now;
    step.expires = lifetime == CACHE_NEVER ? lifetime : c->now + lifetime;
    (c->counts ? ct_step_become_counting : ct_step_become)(&step, ct_has(c->t, op) ? op : CT_GET);
    return ct_program_add(c->program, step);
}

static void add_for_each_key(crowd *c, ct_operation op, int64_t lifetime)
{
    for (size_t key = 0; key < c->keys; key++)
        add(c, (ct_step){0}, op, key, ct_sketch_value(c->t, CT_SMALL, CT_OLD_VALUE), lifetime);
}

static void plan(crowd *c, size_t client, ct_operation op, size_t key, ct_value value,
                 int64_t lifetime)
{
    ct_step *step = add(c, ct_step_by(arrangement_of(c->t), client), op, key, value, lifetime);
    step->joins = c->first;
    c->first = c->first ? c->first : step;
}

/* Shaken calls give up the processor at random points, which interleaves them even on one. */
static void run(crowd *c, bool lockstep, bool shaken)
{
    if (!c->first)
        return;
    c->first->unscheduled = CT_FREELY | (lockstep ? CT_IN_LOCKSTEP : 0) | (shaken ? CT_SHAKEN : 0);
    add_for_each_key(c, CT_GET, CT_HOUR);
    if (c->look_again_at) {
        c->now = c->look_again_at;
        add_for_each_key(c, CT_GET, CT_HOUR);
    }
    add_for_each_key(c, CT_DELETE, 0);
    ct_try(c->t, c->program);
}

/* Each round has a key of its own, on which every client makes its move at the same moment. */
static void race_in_lockstep(crowd *c, const ct_sketch *sketch, bool shaken)
{
    c->keys = c->rounds = ct_rows_up_to(c->t, c->rounds);
    c->counts = ct_sketch_counts(sketch);
    int64_t life = sketch->setup.start == CT_EXPIRED ? ct_shortest_life(c->t) : CT_HOUR + 1;
    if (sketch->setup.start != CT_ABSENT)
        add_for_each_key(c, CT_SET, life);
    if (sketch->setup.start == CT_EXPIRED)
        c->now = life + ct_clearance(c->t);
    const int64_t began = c->now;
    /* One move's expiry must not be left on another's row, nor taken off it. */
    size_t shortest = sketch->moves[0].endless;
    if (sketch->brief)
        c->look_again_at = began + ct_time_to_outlive(c->t, ct_moment(c->t));
    for (size_t client = 0; client < c->clients; client++) {
        ct_move move = sketch->moves[client % sketch->count];
        int64_t lifetime = move.endless                          ? CACHE_NEVER
                           : sketch->brief && client == shortest ? ct_moment(c->t)
                                                                 : 2 * CT_HOUR;
        c->now = move.late ? life : began;
        char letter = (char)(move.value ? move.value : 'a' + (int)client);
        for (size_t round = 0; round < c->rounds; round++)
            plan(c, client, move.op, round, ct_sketch_value(c->t, CT_SMALL, letter), lifetime);
    }
    run(c, true, shaken);
}

/* Each new expired row would cost a coarse clock a long wait. */
static bool is_coarse(const ct_case *t)
{
    return ct_claims(t, CACHE_OWN_CLOCK) && ct_clearance(t) > 20;
}

static void one_add_wins(ct_case *t)
{
    ct_need_method(t, CT_ADD);
    const ct_sketch sketch = {{(ct_start)detail_of(t)}, 1, {{CT_ADD}}};
    EACH_PROGRAM (t, n, is_coarse(t) && detail_of(t) == CT_EXPIRED ? 1 : programs_of(t, 5)) {
        crowd c = gather(t, n % 2 ? 2 : CROWD, 32);
        race_in_lockstep(&c, &sketch, n % 4 == 2);
    }
}

static void any_two_calls_collide(ct_case *t)
{
    /* Each first move looks at the row before it removes it. Chance would seldom pair them so. */
    static const ct_sketch likeliest[] = {
        {{CT_LIVE}, 2, {{CT_DELETE_IF, CT_OLD_VALUE}, {CT_SET}}},
        {{CT_EXPIRED}, 2, {{CT_GET}, {CT_SET}}},
        {{CT_EXPIRED}, 2, {{CT_PRUNE}, {CT_SET}}},
    };
    EACH_PROGRAM (t, n, programs_of(t, 16)) {
        ct_sketch sketch = n % 2 ? ct_random_sketch(t, n % 4 == 3 ? 3 : 2)
                                 : likeliest[n / 2 % CT_COUNT(likeliest)];
        if (is_coarse(t) && sketch.setup.start == CT_EXPIRED)
            sketch.setup.start = CT_LIVE;
        /* Each program has only one sketch, so they are many and short. */
        crowd c = gather(t, sketch.count, 24);
        c.rounds = CT_MIN(c.rounds, t->shared->settings.out_of_process ? 12 : 64);
        race_in_lockstep(&c, &sketch, n % 7 == 6);
    }
}

static void plan_random_calls(crowd *c, size_t client)
{
    ct_case *t = c->t;
    bool injected = !ct_claims(t, CACHE_OWN_CLOCK);
    for (size_t round = 0; round < c->rounds; round++) {
        ct_operation op = ct_moves[ct_pick(t, CT_PLAIN_MOVES - (ct_pick(t, 8) > 0))].op;
        if (ct_extras_of(t->def) && (ct_pick(t, 4) == 0 || (c->counts && op == CT_DELETE_IF)))
            op = (ct_operation)detail_of(t);
        size_t owner = ct_is(op, CT_FINDS) && ct_is(op, CT_TAKES_VALUE)
                           ? round - ct_pick(t, CT_MIN(round + 1, 4))
                           : round;
        size_t key = ct_pick(t, c->keys);
        c->now = injected ? (int64_t)round * ROUND_MS : 0;
        plan(c, client, op, key, own_value(t, client, owner),
             injected && ct_pick(t, 2) ? (int64_t)ct_pick(t, 4) * ROUND_MS + ROUND_MS / 2
                                       : CT_HOUR);
    }
}

static void random_calls_have_an_order(ct_case *t)
{
    EACH_PROGRAM (t, n, programs_of(t, 8)) {
        crowd c = gather(t, 2 + n % 3, 80);
        c.keys = ct_rows_up_to(t, n % 4 == 3 ? c.rounds : 1 + ct_pick(t, 4));
        for (size_t client = 0; client < c.clients; client++)
            plan_random_calls(&c, client);
        run(&c, n % 5 == 0, n % 2 == 0);
    }
}

/* Its pairings in lockstep, and between them a mix of calls. */
static void an_extra_collides(ct_case *t)
{
    ct_sketch pairings[CT_PAIRING_LIMIT];
    size_t count = ct_list_pairings(t, detail_of(t), pairings);
    EACH_PROGRAM (t, n, programs_of(t, 6)) {
        const ct_sketch *sketch = &pairings[(n - n / 3) % count];
        bool mixes = n % 3 == 2 || (is_coarse(t) && sketch->setup.start == CT_EXPIRED);
        crowd c = gather(t, mixes ? 2 + n / 3 % 3 : sketch->count, 24);
        c.rounds = CT_MIN(CT_MAX(c.rounds, 16), t->shared->settings.out_of_process ? 16 : 64);
        if (!mixes) {
            race_in_lockstep(&c, sketch, n % 7 == 6);
            continue;
        }
        c.keys = ct_rows_up_to(t, 1 + ct_pick(t, 2));
        /* Only a call that reads and writes back can undo a clear. */
        c.counts = detail_of(t) == CT_INCREMENT ||
                   (detail_of(t) == CT_CLEAR && ct_has(t, CT_INCREMENT) && n / 3 % 2 == 0);
        for (size_t client = 0; client < c.clients; client++)
            plan_random_calls(&c, client);
        run(&c, false, n % 2 == 0);
    }
}

/* The checker does the rest: a holder reads its own value, and its release says yes. */
static void a_lock_never_has_two_holders(ct_case *t)
{
    static const ct_operation turn[] = {CT_ADD, CT_GET, CT_DELETE_IF};
    ct_need_method(t, CT_ADD);
    ct_need_method(t, CT_DELETE_IF);
    EACH_PROGRAM (t, n, programs_of(t, 5)) {
        crowd c = gather(t, 2 + n % 3, 64);
        c.keys = 1;
        for (size_t client = 0; client < c.clients; client++) {
            for (size_t i = 0; i < c.rounds / 2 * CT_COUNT(turn); i++)
                plan(&c, client, turn[i % 3], 0, own_value(t, client, i / 3), CT_HOUR);
        }
        run(&c, false, n % 2 == 0);
    }
}

static void a_crowd_opens_at_once(ct_case *t)
{
    EACH_PROGRAM (t, n, programs_of(t, 16)) {
        crowd c = gather(t, CROWD, 1);
        c.keys = 1;
        ct_program_add(c.program, (ct_step){CT_DROP});
        for (size_t client = 0; client < c.clients; client++) {
            plan(&c, client, CT_OPEN, 0, own_value(t, client, 0), 0);
            plan(&c, client, a_write(t), 0, own_value(t, client, 0), CT_HOUR);
        }
        run(&c, true, n % 2);
    }
}

#define CROWD_OPENS(id, arrangement)                                                              \
    ARRANGED(id, a_crowd_opens_at_once, "any number may open a new space at once",                \
             "making the table is not retried when another is at it, or fcntl locks are trusted " \
             "within one process",                                                                \
             arrangement, 0, CT_ALONE)

#define COLLIDES(prefix, arrangement, name, method)                              \
    ARRANGED(prefix name "-stress", an_extra_collides,                           \
             name " takes effect in one step when calls collide",                \
             "it is made in two steps, or two round trips", arrangement, method, \
             CT_ALONE | CT_ANY_METHOD | CT_WITH(method))
#define EXTRA_STRESS(name, method)                       \
    COLLIDES("atomic/", CT_ON_ONE_HANDLE, name, method), \
        COLLIDES("shared/processes-", CT_IN_PROCESSES, name, method)

const ct_case_def ct_stress_cases[] = {
    EACH_WAY("one-winner", one_add_wins, "of many adds on a free key, one wins",
             "add looks and then writes, in two steps", CT_ABSENT, CT_ALONE),
    EACH_WAY("one-takeover", one_add_wins, "of many adds on an expired key, one wins",
             "the expired row is deleted, or replaced, without checking it again", CT_EXPIRED,
             CT_ALONE),
    EACH_WAY("stress", any_two_calls_collide, "calls that collide take effect one at a time",
             "a call is made in two steps, or two round trips", 0, CT_ALONE | CT_ANY_METHOD),
    EXTRA_STRESS("extend", CT_EXTEND),
    EXTRA_STRESS("touch", CT_TOUCH),
    EXTRA_STRESS("increment", CT_INCREMENT),
    EXTRA_STRESS("clear", CT_CLEAR),
    ARRANGED("atomic/forever-stress", an_extra_collides,
             "writes with CACHE_NEVER take effect in one step when calls collide",
             "such a write is made in two steps, or two round trips", CT_ON_ONE_HANDLE,
             CT_ENDLESS_ROWS, CT_ALONE | CT_ANY_METHOD | CT_WITH_FOREVER),
    EACH_WAY("workload", random_calls_have_an_order, "some order explains any mix of calls",
             "a call is made in two steps, or contention is reported as an answer", 0,
             CT_BUSY_WORK | CT_ANY_METHOD),
    EACH_WAY("lock-workload", a_lock_never_has_two_holders,
             "a lock never has two holders, and its holder can let it go",
             "add or delete_if is made in two steps", 0, CT_BUSY_WORK),
    CROWD_OPENS("shared/handles-crowd-opens", CT_ON_OWN_HANDLES),
    CROWD_OPENS("shared/processes-crowd-opens", CT_IN_PROCESSES),
    {0},
};
