#include "search/sweep.h"

#include "execute/calls.h"
#include "search/budget.h"

#include <stdlib.h>

/* How many points of each sort to keep, about. A library may pass hundreds that mean little. */
enum {
    AT_ONE_LOCK = 24,
    UNDER_A_LOCK = 4,
    OF_ONE_SYSCALL = 12,
    INSTRUCTIONS = 160,
    IN_A_RUNTIME = 64,
    IN_ITS_LIBRARIES = 8,
    ROUNDS_OF_A_WAIT = 2,
    CANDIDATE_LIMIT = 4 * CT_POINT_LIMIT
};

static uint64_t salt_for(ct_case *t, const ct_program *program)
{
    if (program->steps->op == CT_DROP)
        return 0;
    if (t->stock)
        return t->stock--;
    uint64_t salt = t->program;
    EACH_STEP (program, step) {
        const ct_injection *injection = &step->injection;
        if (injection->action)
            salt = salt * 1000003 + ct_hash(injection->point.name, strlen(injection->point.name)) +
                   injection->point.nth * CT_ACTION_COUNT + injection->action;
    }
    return salt | 1ULL << 63;
}

void ct_stock_up(ct_case *t, const ct_program *program, size_t count)
{
    for (t->stock = 0; t->stock < count && ct_in_time(t);)
        ct_execute(t, program, &(ct_execution){++t->stock});
}

ct_overlap_end ct_try(ct_case *t, const ct_program *program)
{
    return ct_execute(t, program, &(ct_execution){salt_for(t, program)});
}

const ct_mailbox *ct_dry_run(ct_case *t, const ct_program *program, const ct_step *step,
                             ct_watch watch, bool *blocked)
{
    /* A call's first time is often not like its others. */
    if (!(t->warmed_up >> step->op & 1) && program->steps->op != CT_DROP)
        ct_try(t, program);
    t->warmed_up |= 1U << step->op;
    *blocked = ct_execute(t, program, &(ct_execution){salt_for(t, program), step, watch}).blocked;
    return &t->shared->clients[step->client].mailbox;
}

static bool is_at_lock(const ct_point *point)
{
    return point->kind == CT_BEFORE_LOCK || point->kind == CT_AFTER_UNLOCK;
}

static bool is_in_a_library(const ct_point *point)
{
    return point->kind == CT_IN_RUNTIME && strcmp(point->name, CT_IN_A_LIBRARY) == 0;
}

static bool same_sort(const ct_point *a, const ct_point *b)
{
    if (is_at_lock(a) && is_at_lock(b))
        return a->locks_held ? b->locks_held > 0 : !b->locks_held && a->address == b->address;
    return a->kind == b->kind && a->io == b->io && is_in_a_library(a) == is_in_a_library(b);
}

static size_t quota_for(const ct_case *t, const ct_point *point)
{
    size_t quota = point->kind == CT_BEFORE_INSTRUCTION ? INSTRUCTIONS
                   : is_in_a_library(point)             ? IN_ITS_LIBRARIES
                   : point->kind == CT_IN_RUNTIME       ? IN_A_RUNTIME
                   : !is_at_lock(point)                 ? OF_ONE_SYSCALL
                   : point->locks_held                  ? UNDER_A_LOCK
                                                        : AT_ONE_LOCK;
    return quota * (ct_depth_of(t) == CT_DEEP ? 8 : 1);
}

typedef struct candidate {
    uint64_t rank;
    uint32_t place; /* among the points */
    uint32_t nth;
    ct_action action;
} candidate;

/* Fills in its rank and its number, and returns false for one that is not in the sample. */
static bool weigh(ct_case *t, const ct_point *points, size_t count, candidate *c)
{
    const ct_point *point = &points[c->place];
    size_t before = c->place;
    size_t after = count - 1 - c->place;
    bool is_instruction = point->kind == CT_BEFORE_INSTRUCTION;
    c->nth = is_instruction ? point->nth : 1;
    for (size_t i = 0; !is_instruction && i < count; i++) {
        bool differs = !same_sort(point, &points[i]);
        before -= i < c->place && differs;
        after -= i > c->place && differs;
        c->nth += i < c->place && strcmp(point->name, points[i].name) == 0;
    }
    /* A gap is as likely at any line. A few locks go before those, and libraries after. */
    size_t inwardness = is_instruction                 ? !point->acquires
                        : point->kind == CT_IN_RUNTIME ? (is_in_a_library(point) ? 8 : 4)
                                                       : CT_MIN(before, after);
    /* A lock within another is mostly a library's own, and gives way to any other point. */
    c->rank = (uint64_t)(inwardness + 2 * (is_at_lock(point) && point->locks_held)) << 32;
    return !before || !after || !inwardness || ct_pick(t, before + after + 1) < quota_for(t, point);
}

/* How often a waiter goes round depends on the machine, and each round is like the last. */
static bool is_a_later_round(const ct_point *point, uint32_t nth)
{
    return point->kind == CT_BEFORE_SYSCALL && point->io == CT_IO_SLEEP && nth > ROUNDS_OF_A_WAIT;
}

static bool suits(const ct_case *t, ct_action action, const ct_point *point, const ct_aim *aim)
{
    bool is_syscall = point->kind == CT_BEFORE_SYSCALL;
    bool changes_nothing = is_syscall && (point->io == CT_IO_FILE_READ || point->io == CT_IO_WAIT);
    /* Node's readFile takes a short read of a file for its end, and that is no store's fault. */
    bool misleads_a_runtime = t->shared->settings.out_of_process && action == CT_FAULT_SHORT &&
                              point->io == CT_IO_FILE_READ;
    return ct_action_fits(action, point) && !misleads_a_runtime &&
           !(action == CT_KILL && changes_nothing && !aim->exhaustive) &&
           (!aim->io || (is_syscall && aim->io & 1U << point->io)) &&
           (!aim->name || strcmp(aim->name, point->name) == 0);
}

static unsigned actions_for(const ct_injection *injection, const ct_aim *aim)
{
    unsigned actions = 0;
    for (ct_action action = 0; action < CT_ACTION_COUNT; action++) {
        if (ct_actions[action].effect == ct_effect_of(injection))
            actions |= aim->actions & CT_ONLY(action);
    }
    return actions ? actions : CT_ONLY(injection->action);
}

static int by_rank(const void *left, const void *right)
{
    uint64_t first = ((const candidate *)left)->rank;
    uint64_t second = ((const candidate *)right)->rank;
    return (first > second) - (first < second);
}

static void choose(ct_case *t, const ct_mailbox *seen, const ct_injection *like, const ct_aim *aim,
                   ct_choices *choices)
{
    candidate *all = ct_resize(NULL, CANDIDATE_LIMIT, sizeof *all);
    size_t point_count = CT_MIN(seen->point_count, CT_POINT_LIMIT);
    unsigned actions = actions_for(like, aim);
    size_t count = 0;
    for (uint32_t place = 0; place < point_count; place++) {
        candidate c = {.place = place};
        bool is_sampled = weigh(t, seen->points, point_count, &c);
        if ((!is_sampled && !aim->exhaustive) || is_a_later_round(&seen->points[place], c.nth))
            continue;
        for (; c.action < CT_ACTION_COUNT && count < CANDIDATE_LIMIT; c.action++) {
            if (!(actions & CT_ONLY(c.action)) || !suits(t, c.action, &seen->points[place], aim))
                continue;
            all[count] = c;
            all[count++].rank = (aim->at_random ? 0 : c.rank) | ct_random_next(&t->random) >> 32;
        }
    }
    qsort(all, count, sizeof *all, by_rank);
    choices->count = CT_MIN(count, CT_MIN(aim->most, CT_CHOICE_LIMIT));
    for (size_t i = 0; i < choices->count; i++)
        all[i].rank = (uint64_t)all[i].place * CT_ACTION_COUNT + all[i].action;
    qsort(all, choices->count, sizeof *all, by_rank);

    for (size_t i = 0; i < choices->count; i++) {
        ct_injection *choice = &choices->at[i];
        *choice = (ct_injection){(uint8_t)all[i].action, like->hold_ms, seen->points[all[i].place]};
        choice->point.nth = all[i].nth;
        choice->point.by_breakpoint =
            choice->point.kind == CT_BEFORE_INSTRUCTION && !seen->shuns_breakpoints;
    }
    free(all);
}

/* What a call did after some steps. Stepping through it again for each rival would cost more than
 * the races. */
struct ct_known_path {
    struct ct_known_path *next;
    uint64_t steps; /* their hash */
    ct_mailbox seen;
};

/* For a call that is the first to be paused, whose points its rivals cannot change; else 0. */
static uint64_t hash_of_path(const ct_program *program, const ct_step *paused, ct_watch watch)
{
    uint64_t hash = watch;
    for (const ct_step *step = program->steps; step <= paused; step++) {
        if (step->injection.action && (step < paused || step->injection.action != CT_PAUSE))
            return 0;
        const uint64_t facts[] = {hash,
                                  step->op,
                                  step->client,
                                  step->handle,
                                  step->again,
                                  (uint64_t)step->at,
                                  (uint64_t)step->expires,
                                  step->value.size,
                                  step->value.head[0],
                                  ct_hash(&step->key, sizeof step->key)};
        hash = ct_hash(facts, sizeof facts);
    }
    return paused->joins || (paused->schedule[0] && paused->schedule[0] != 'A') ? 0 : hash;
}

static const ct_mailbox *points_of(ct_case *t, const ct_program *program, const ct_step *step,
                                   ct_watch watch, bool *blocked)
{
    uint64_t path = hash_of_path(program, step, watch);
    for (const struct ct_known_path *known = t->known_paths; path && known; known = known->next) {
        if (known->steps == path)
            return &known->seen;
    }
    const ct_mailbox *seen = ct_dry_run(t, program, step, watch, blocked);
    if (path) {
        struct ct_known_path *known = ct_scratch(t, 1, sizeof *known);
        known->next = t->known_paths;
        known->steps = path;
        known->seen.shuns_breakpoints = seen->shuns_breakpoints;
        known->seen.point_count = CT_MIN(seen->point_count, CT_POINT_LIMIT);
        memcpy(known->seen.points, seen->points, known->seen.point_count * sizeof(ct_point));
        t->known_paths = known;
    }
    return seen;
}

void ct_find_choices(ct_case *t, const ct_program *program, const ct_step *step, const ct_aim *aim,
                     ct_choices *choices)
{
    ct_watch watch = ct_actions[step->injection.action].fits ? CT_WATCH_SYSCALLS : aim->watch;
    choices->count = 0;
    choices->blocked = false;
    if (ct_can_watch(t, step->client, watch))
        choose(t, points_of(t, program, step, watch, &choices->blocked), &step->injection, aim,
               choices);
}

size_t ct_choices_left(const ct_choices *choices, size_t tried, ct_overlap_end end)
{
    bool is_in_the_way = end.blocked && !choices->blocked && choices->at[tried].action == CT_PAUSE;
    for (size_t i = tried; is_in_the_way && i-- > 0;) {
        const ct_point *point = &choices->at[i].point;
        if (point->acquires &&
            (!end.lock || point->kind != CT_BEFORE_LOCK || point->address == end.lock))
            return i + 1;
    }
    return tried;
}

ct_step *ct_unaimed_step(ct_program *program)
{
    EACH_STEP (program, step) {
        if (step->injection.action && !step->injection.point.nth)
            return step;
    }
    return NULL;
}

/* Returns how the program ended with no more injections than it came with. */
static ct_overlap_end sweep(ct_case *t, ct_program *program, const ct_aim *aim, size_t *executions)
{
    ct_step *step = ct_unaimed_step(program);
    if (!step) {
        ct_overlap_end end = ct_try(t, program);
        /* A call that a busy machine holds up looks like one that waits, but seldom twice. */
        if (end.blocked && !t->has_seen_a_wait)
            end = ct_try(t, program);
        t->has_seen_a_wait |= end.blocked;
        ++*executions;
        return end;
    }
    const ct_injection unaimed = step->injection;
    ct_choices choices;
    ct_find_choices(t, program, step, aim, &choices);
    for (size_t left = choices.count; left > 0 && ct_in_time(t);) {
        step->injection = choices.at[left - 1];
        ct_overlap_end end = sweep(t, program, aim->next ? aim->next : aim, executions);
        left = aim->exhaustive ? left - 1 : ct_choices_left(&choices, left - 1, end);
    }
    step->injection = unaimed;
    return (ct_overlap_end){choices.blocked};
}

size_t ct_sweep(ct_case *t, ct_program *program, const ct_aim *aim)
{
    size_t executions = 0;
    sweep(t, program, aim, &executions);
    return executions;
}
