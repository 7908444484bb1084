/* Makes times few, near and round, so that a time that is left odd is the cause. */
#include "shrink/passes.h"

/* The nearest of the program's times beyond this one, on the side of T given by the sign. */
static bool next_time(const ct_program *program, int sign, int64_t after, int64_t *next)
{
    *next = INT64_MAX;
    EACH_STEP (program, step) {
        if (sign * step->at > after)
            *next = CT_MIN(*next, sign * step->at);
        if (ct_has_expiry(step) && sign * step->expires > after)
            *next = CT_MIN(*next, sign * step->expires);
    }
    return *next != INT64_MAX;
}

static void shift_from(ct_program *program, int sign, int64_t from, int64_t by)
{
    EACH_STEP (program, step) {
        if (sign * step->at >= from)
            step->at += sign * by;
        if (ct_has_expiry(step) && sign * step->expires >= from)
            step->expires += sign * by;
    }
}

static int64_t rounded_up(int64_t length)
{
    int64_t unit = length > CT_DAY ? CT_DAY : length > CT_HOUR ? CT_HOUR : CT_SECOND;
    return (length + unit - 1) / unit * unit;
}

/* Changes the gap between two times that follow each other, and returns what it has become. */
static int64_t simplify_gap(ct_shrinker *s, int sign, int64_t from, int64_t gap)
{
    const int64_t simpler[] = {CT_SECOND, 1, 100, CT_MINUTE, CT_HOUR, CT_DAY, rounded_up(gap)};
    for (size_t i = 0; i < CT_COUNT(simpler) && simpler[i] != gap; i++) {
        /* A clock that has to be awaited makes a longer gap slow to try. */
        if (simpler[i] > gap + (s->how->time_is_dear ? 0 : CT_SECOND) &&
            (i + 1 < CT_COUNT(simpler) || s->how->time_is_dear))
            continue;
        shift_from(s->candidate, sign, from + gap, simpler[i] - gap);
        if (ct_shrink_offer(s))
            return simpler[i];
    }
    return gap;
}

static void stop_the_clock(ct_shrinker *s)
{
    for (size_t i = 0; i < s->best->count; i += ct_overlap_size(s->best, &s->best->steps[i])) {
        for (size_t j = ct_overlap_size(s->best, &s->best->steps[i]); j-- > 0;)
            s->candidate->steps[i + j].at = i > 0 ? s->best->steps[i - 1].at : 0;
        ct_shrink_offer(s);
    }
}

static void start_at_t(ct_shrinker *s)
{
    if (s->best->count > 0) {
        shift_from(s->candidate, 1, -CT_LAST_TIME, -s->best->steps[0].at);
        ct_shrink_offer(s);
    }
}

/* An expiry that plays no part is put after every call. A second on may pass for early expiry. */
static void postpone_expiries(ct_shrinker *s)
{
    int64_t last_call = 0;
    EACH_STEP (s->best, step)
        last_call = CT_MAX(last_call, step->at);
    const int64_t lives[] = {s->how->time_is_dear ? CT_HOUR : CT_SECOND, CT_MINUTE};
    for (size_t i = 0; i < s->best->count; i++) {
        const ct_step *step = &s->best->steps[i];
        for (size_t j = 0; j < CT_COUNT(lives) && ct_is(step->op, CT_TAKES_EXPIRY); j++) {
            s->candidate->steps[i].expires = last_call + lives[j];
            if (step->expires == last_call + lives[j] || ct_shrink_offer(s))
                break;
        }
    }
}

void ct_shrink_times(ct_shrinker *s)
{
    start_at_t(s);
    postpone_expiries(s);
    stop_the_clock(s);
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int64_t time = 0, next; next_time(s->best, sign, time, &next);)
            time += simplify_gap(s, sign, time, next - time);
    }
}
