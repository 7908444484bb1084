#include "search/housekeeping.h"

#include "execute/calls.h"
#include "execute/clock.h"
#include "execute/spaces.h"
#include "inject/coverage.h"
#include "search/budget.h"
#include "search/sweep.h"

enum {
    LEAST_CALLS = 40,
    LEAST_POINTS = 8,
    TRIGGERS_AT_POINTS = 3,
    MOST_ALIKE = 12, /* more points of one name are a loop, and tell nothing more */
    NEW_NAME = 4,    /* counts for so many more of an old one */
    SORTS = 1024
};

/* For each name of a point, by its hash: the highest rank that it has had in one call. */
typedef struct paths {
    uint8_t ranks[SORTS];
} paths;

/* Only what takes a lock or changes something counts. Writes grow in number with the rows. */
static uint8_t rank_of(const ct_point *point, uint32_t count)
{
    const unsigned idle =
        CT_ON(OTHER) | CT_ON(FILE_READ) | CT_ON(RECEIVE) | CT_ON(WAIT) | CT_ON(SLEEP);
    unsigned io = point->kind == CT_BEFORE_SYSCALL ? 1U << point->io : 0;
    if (io & idle || strstr(point->name, "stat"))
        return 0;
    if (point->kind == CT_BEFORE_INSTRUCTION)
        return (uint8_t)(count / 8);
    if (io & CT_ON(FILE_WRITE))
        return 1 + (count >= 2) + (count >= 4) + (count >= 12) + (count >= 100);
    return (uint8_t)CT_MIN(count, MOST_ALIKE);
}

/* Returns by how much the call went beyond both the usual and what was known. */
static uint32_t learn_path(paths *known, const paths *usual, const ct_mailbox *seen)
{
    uint16_t counts[SORTS] = {0};
    uint32_t novelty = 0;
    for (size_t i = 0; i < CT_MIN(seen->point_count, CT_POINT_LIMIT); i++) {
        const ct_point *point = &seen->points[i];
        size_t sort = ct_hash(point->name, strlen(point->name)) % SORTS;
        uint8_t rank = rank_of(point, ++counts[sort]);
        if (rank > CT_MAX(known->ranks[sort], usual->ranks[sort])) {
            known->ranks[sort] = rank;
            novelty += rank == 1 ? NEW_NAME : 1;
        }
    }
    return novelty;
}

typedef struct survey {
    ct_case *t;
    ct_step by;
    ct_watch watch; /* CT_UNWATCHED while the store's code is watched instead */
    paths usual[CT_METHOD_COUNT][2], rare; /* the usual with a small value, and with a large */
    size_t count, most;
    ct_sketch *found;
    uint32_t novelties[CT_TRIGGER_LIMIT];
} survey;

static ct_sketch after(ct_wear wear, ct_move move)
{
    ct_sizing sizing = wear.size > CT_SMALL_VALUE ? CT_LARGE : CT_SMALL;
    return (ct_sketch){
        {CT_LIVE, sizing, .new_space = true, .alone = true, .wear = wear}, 1, {move}};
}

static void keep_if_among_the_best(survey *s, ct_sketch sketch, uint32_t novelty)
{
    if (s->count == s->most && novelty <= s->novelties[s->count - 1])
        return;
    s->count = CT_MIN(s->count + 1, s->most);
    size_t at = s->count - 1;
    for (; at > 0 && novelty > s->novelties[at - 1]; at--) {
        s->found[at] = s->found[at - 1];
        s->novelties[at] = s->novelties[at - 1];
    }
    s->found[at] = sketch;
    s->novelties[at] = novelty;
}

static paths *usual_for(survey *s, const ct_step *call)
{
    return &s->usual[call->op][call->value.size > CT_SMALL_VALUE];
}

static uint32_t novelty_of(survey *s, const ct_step *call, paths *known)
{
    if (s->watch == CT_UNWATCHED) {
        ct_run_step(s->t, call);
        return ct_coverage_gain();
    }
    ct_run_together(s->t, call, 1, call, s->watch);
    return learn_path(known, usual_for(s, call), &s->t->shared->clients[call->client].mailbox);
}

/* Each call is a step of its own here, to be watched by itself. */
static void follow(survey *s, ct_wear wear)
{
    ct_case *t = s->t;
    ct_step steps[CT_WEAR_STEP_LIMIT];
    size_t count = ct_wear_steps(t, &wear, s->by, steps);
    ct_start_afresh(t, 0);
    ct_open_handle(t, s->by.handle, true);
    cache_time origin = ct_now(t);
    for (size_t i = 0; i < count; i++) {
        if (i == CT_WITNESS_WRITES && s->watch == CT_UNWATCHED)
            ct_coverage_resume();
        ct_step call = steps[i];
        call.at += origin;
        call.expires += ct_has_expiry(&call) ? origin : 0;
        call.again = call.spread = 0;
        ct_move_to(t, call.at);
        for (uint32_t nth = 0; nth <= steps[i].again && ct_in_time(t); nth++, wear.stop++) {
            call.key = ct_step_key(&steps[i], nth);
            uint32_t novelty = novelty_of(s, &call, &s->rare);
            if (novelty && i >= CT_WITNESS_WRITES)
                keep_if_among_the_best(
                    s, after(wear, (ct_move){call.op, .target = CT_NEXT_TO_WEAR}), novelty);
        }
    }
    ct_coverage_suspend();
}

/*
 * What each method does in a space with no wear is no housekeeping. Returns how many calls a wear
 * can afford, which is more if a write passes few points.
 */
static size_t learn_the_ordinary(survey *s)
{
    static const ct_operation calls[] = {CT_GET,    CT_SET, CT_GET, CT_DELETE,
                                         CT_DELETE, CT_ADD, CT_SET, CT_SET};
    ct_case *t = s->t;
    uint32_t points = 0;
    ct_start_afresh(t, 0);
    ct_open_handle(t, s->by.handle, true);
    if (s->watch == CT_UNWATCHED)
        ct_coverage_resume();
    for (size_t i = 0; i < CT_COUNT(calls); i++) {
        ct_step call = s->by;
        call.at = ct_now(t);
        call.expires = call.at + CT_DAY;
        call.key = ct_plain_key(0);
        call.value = ct_sketch_value(t, i + 1 < CT_COUNT(calls) ? CT_SMALL : CT_LARGE, 'a');
        ct_step_become(&call, calls[i]);
        points = t->shared->clients[call.client].mailbox.point_count;
        if (ct_has(t, calls[i]))
            novelty_of(s, &call, usual_for(s, &call));
    }
    ct_coverage_suspend();
    size_t most = s->watch == CT_UNWATCHED ? 4400 : CT_CLAMP(2200 / (points + 1), 300, 1100);
    static const size_t eighths[] = {[CT_QUICK] = 1, [CT_STANDARD] = 8, [CT_DEEP] = 64};
    return ct_calls(t, LEAST_CALLS, 2 * most,
                    CT_MAX(most * eighths[ct_depth_of(t)] / 8, LEAST_CALLS));
}

static void search(survey *s)
{
    size_t calls = learn_the_ordinary(s);
    for (size_t nth = 0; nth < CT_PLAIN_WEARS; nth++)
        follow(s, ct_draw_wear(s->t, nth, calls));
}

static bool search_by_code(survey *s)
{
    ct_case *t = s->t;
    if (!ct_can_watch(t, CT_FIRST_THREAD, CT_WATCH_INSTRUCTIONS))
        return false;
    learn_the_ordinary(&(survey){t, s->by, CT_WATCH_POINTS}); /* it may start threads only now */
    if (ct_pool_has_background_threads(&t->host->pool, CT_FIRST_THREAD))
        return false;
    ct_coverage_reset(t->host->site.store.driver);
    s->by = (ct_step){0};
    if (ct_coverage_works())
        search(s);
    return ct_coverage_works();
}

size_t ct_find_compaction_triggers(ct_case *t, ct_arrangement arrangement,
                                   ct_sketch found[static CT_TRIGGER_LIMIT])
{
    bool in_memory = ct_is_in_memory(t);
    survey s = {t, ct_step_by(CT_ON_ONE_HANDLE, 0), .most = CT_TRIGGER_LIMIT, .found = found};
    if (in_memory && search_by_code(&s))
        return s.count;
    s = (survey){t, ct_step_by(arrangement, 0), in_memory ? CT_WATCH_POINTS : CT_WATCH_SYSCALLS,
                 .most = TRIGGERS_AT_POINTS, .found = found};
    if (!ct_can_watch(t, s.by.client, s.watch))
        return 0;
    search(&s);
    /* Stepping through every call is dear, but shows the first growth of a table. */
    s.watch = CT_WATCH_INSTRUCTIONS;
    if (in_memory && ct_depth_of(t) != CT_QUICK && ct_can_watch(t, s.by.client, s.watch)) {
        learn_the_ordinary(&s);
        follow(&s, (ct_wear){"F", LEAST_CALLS});
    }
    if (in_memory || !ct_has(t, CT_PRUNE))
        return s.count;
    found[s.count] = ct_find_housekeeping(t, arrangement, (ct_move){CT_PRUNE});
    return s.count + (found[s.count].setup.wear.length > 0);
}

static uint32_t novelty_after(ct_case *t, ct_arrangement arrangement, ct_sketch sketch,
                              paths *known)
{
    sketch.moves[0].action = CT_PAUSE;
    ct_program *program = ct_draft(t, &sketch, arrangement);
    const ct_step *step = ct_unaimed_step(program);
    program->count = (uint32_t)(step - program->steps) + 1;
    return learn_path(known, known,
                      ct_dry_run(t, program, step, CT_WATCH_SYSCALLS, &(bool){false}));
}

/* With a reopen first, so that there is a snapshot to replace. */
static ct_sketch after_a_reopen(ct_wear wear, ct_move move)
{
    ct_sketch sketch = after(wear, move);
    CT_FORMAT(sketch.setup.wear.script, "o%.*s", CT_SCRIPT_LIMIT - 1, wear.script);
    return sketch;
}

ct_sketch ct_find_housekeeping(ct_case *t, ct_arrangement arrangement, ct_move move)
{
    static const size_t most_calls[] = {[CT_QUICK] = 20, [CT_STANDARD] = 140, [CT_DEEP] = 7000};
    paths known = {0};
    ct_sketch best = after_a_reopen((ct_wear){"t"}, move);
    novelty_after(t, arrangement, best, &known);
    for (size_t calls = most_calls[CT_QUICK]; calls <= most_calls[ct_depth_of(t)]; calls *= 7) {
        for (size_t nth = 0; nth < CT_WASTEFUL_WEARS && ct_in_time(t); nth++) {
            ct_sketch sketch = after_a_reopen(ct_draw_wear(t, nth, calls), move);
            uint32_t novelty = novelty_after(t, arrangement, sketch, &known);
            if (novelty >= NEW_NAME)
                return sketch;
            if (novelty && !best.setup.wear.length)
                best = sketch;
        }
    }
    return best;
}

size_t ct_points_after_wear(const ct_case *t, const ct_sketch *sketch, size_t usual)
{
    const ct_wear *wear = &sketch->setup.wear;
    size_t cost =
        (size_t)(wear->stop ? wear->stop : wear->length) * (1 + wear->size / (8 * CT_KIB));
    return CT_MIN(usual, LEAST_POINTS + ct_calls(t, 0, 1600, SIZE_MAX) / (cost + 1));
}
