/* Whole programs: their keys, their times and their order. */
#include "execute/runner.h"

#include "execute/calls.h"
#include "execute/clock.h"
#include "execute/power.h"
#include "execute/spaces.h"

enum {
    KEYS_IN_A_SPACE = 800 /* executions share one, since a new one costs several of them */
};

typedef struct run {
    ct_case *t;
    const ct_execution *how;
    cache_key salt;
    cache_time origin; /* 0 until the first step that has a time */
    int64_t latest_at;
    bool has_overlapped;
} run;

/* Keys that were alike stay so, and letters stay letters. */
static void add_salt(const run *r, cache_key *key)
{
    for (size_t i = 0; r->how->salt && i < CACHE_KEY_SIZE; i++)
        key->bytes[i] = (uint8_t)('a' + (key->bytes[i] + r->salt.bytes[i]) % 26);
}

static ct_step localize(const run *r, const ct_step *step)
{
    ct_step local = *step;
    local.at = CT_CLAMP(r->origin + step->at, CT_FIRST_TIME, CT_LAST_TIME - 1);
    if (ct_has_expiry(step))
        local.expires = CT_CLAMP(r->origin + step->expires,
                                 CT_FIRST_TIME + ct_expires_ahead(step->op), CT_LAST_TIME);
    if (ct_is(step->op, CT_TAKES_KEY))
        add_salt(r, &local.key);
    return local;
}

/* A store's own clock runs on while calls are made, so T gives way where a step needs it to. */
static cache_time keep_up_with_the_clock(run *r, const ct_step *steps, size_t count)
{
    ct_case *t = r->t;
    if (r->has_overlapped && steps->at > r->latest_at)
        r->origin = CT_MAX(r->origin, ct_now(t) + 1 - r->latest_at);

    cache_time wait_until = 0;
    for (const ct_step *step = steps; step < steps + count; step++) {
        ct_step local = localize(r, step);
        int64_t lag = ct_now(t) - local.at;
        int64_t lifetime = local.expires - local.at;
        if (ct_is(step->op, CT_TAKES_EXPIRY) && lifetime > 0 && 2 * lag >= lifetime)
            r->origin += lag;
        const ct_row *row =
            ct_is(step->op, CT_TAKES_KEY) ? &ct_oracle_entry(&t->oracle, &local)->row : NULL;
        if (row && row->value && row->expires <= local.at - t->traits->clock_grain_ms)
            wait_until = CT_MAX(wait_until, row->dead_by);
    }
    return CT_MAX(wait_until, localize(r, steps).at);
}

/* Returns false if that would take past the deadline. */
static bool move_clock(run *r, const ct_step *steps, size_t count)
{
    ct_case *t = r->t;
    bool own_clock = ct_claims(t, CACHE_OWN_CLOCK);
    /* First, so that a slow open cannot use up a short lifetime. */
    if (own_clock && ct_is(steps->op, CT_METHOD))
        ct_open_handle(t, steps->handle, true);
    if (!r->origin)
        t->history->origin = r->origin = ct_clock_align(t);
    if (!ct_is(steps->op, CT_WATCHABLE))
        return true;

    cache_time time =
        own_clock ? keep_up_with_the_clock(r, steps, count) : localize(r, &steps[count - 1]).at;
    r->latest_at = steps->at;
    int64_t wait_us = ct_clock_jumps(t) ? 0 : (time - ct_now(t)) * 1000;
    bool looks = r->how->deadline_us && (wait_us > 0 || t->shared->steps_begun % 16 == 0);
    if (looks && ct_elapsed_us() + wait_us > r->how->deadline_us)
        return false;
    ct_move_to(t, time);
    return true;
}

static ct_overlap_end run_together(run *r, const ct_step *steps, size_t count)
{
    ct_step *local = r->t->host->overlap;
    const ct_step *dry_step = NULL;
    for (size_t i = 0; i < count; i++) {
        local[i] = localize(r, &steps[i]);
        dry_step = &steps[i] == r->how->dry_step ? &local[i] : dry_step;
    }
    r->has_overlapped = true;
    return ct_run_together(r->t, local, count, dry_step, r->how->watch);
}

static bool starts_afresh(const ct_step *step)
{
    return step->op == CT_DROP && ct_space_of(step->handle) == 0;
}

static const ct_step *last_cut_in_this_space(const ct_program *program, const ct_step *step)
{
    const ct_step *last = NULL;
    for (; step < program->steps + program->count && !starts_afresh(step); step++)
        last = ct_step_cuts(step) ? step : last;
    return last;
}

static void begin(ct_case *t, const ct_program *program)
{
    const ct_space *space = &t->oracle.spaces[0];
    bool is_worn = space->rows.keys.count > KEYS_IN_A_SPACE ||
                   space->evictable_before == UINT64_MAX ||
                   (space->has_doubts && ct_capacity(t) != UINT64_MAX);
    if (is_worn || (program->count && starts_afresh(program->steps)))
        ct_start_afresh(t, program->origin);
    ct_make_room(t, CT_MIN(program->count, CT_OVERLAP_LIMIT));
    t->history->begin = t->history->scene = t->history->count;
}

ct_overlap_end ct_execute(ct_case *t, const ct_program *program, const ct_execution *how)
{
    run r = {t, how, ct_hashed_key(how->salt)};
    ct_overlap_end last = {0};
    const ct_step *last_cut = NULL;
    uint32_t *begun = &t->shared->steps_begun;
    begin(t, program);
    for (uint32_t next = *begun = 0; next < program->count; next = *begun) {
        const ct_step *step = &program->steps[next];
        size_t count = ct_overlap_size(program, step);
        *begun = next + (uint32_t)count;
        if (next == 0 || starts_afresh(step - 1))
            last_cut = last_cut_in_this_space(program, step);
        if (last_cut && step <= last_cut)
            ct_prepare_for_a_cut(t);
        if (starts_afresh(step)) {
            if (next > 0)
                ct_renew_spaces(t, program->origin);
            r = (run){t, how, r.salt};
        } else if (!move_clock(&r, step, count)) {
            break;
        } else if (count > 1 || step->injection.action || step == how->dry_step) {
            ct_overlap_end end = run_together(&r, step, count);
            last = count > 1 ? end : last;
        } else {
            ct_step local = localize(&r, step);
            ct_run_step(t, &local);
        }
    }
    ct_settle(t);
    if (r.has_overlapped)
        ct_expect_recovery(t);
    return last;
}

void ct_expect_recovery(ct_case *t)
{
    for (unsigned handle = 0; handle < CT_HANDLES; handle++)
        t->handles[handle].retries = 0;
}
