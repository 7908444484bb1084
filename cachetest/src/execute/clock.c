#include "execute/clock.h"

#include "inject/faketime.h"

#include <time.h>

static bool injected(const ct_case *t)
{
    return !ct_claims(t, CACHE_OWN_CLOCK);
}

enum {
    PHASE_MS = 437 /* off any round number, for a store that rounds its times */
};

cache_time ct_usual_origin(void)
{
    /* A fixed time of day, so that a failure repeats on any date. */
    const int64_t time_of_day = 11 * CT_HOUR + 7 * CT_MINUTE + 13 * CT_SECOND + PHASE_MS;
    return ct_machine_time() / CT_DAY * CT_DAY + 400 * CT_DAY + time_of_day;
}

static int64_t past_the_phase(const ct_case *t, cache_time time)
{
    return !injected(t) && ct_clock_jumps(t) ? (time - PHASE_MS) % CT_SECOND : 0;
}

cache_time ct_clock_reset(ct_case *t, cache_time origin)
{
    t->now = origin ? origin : ct_usual_origin();
    t->oracle.longest_grace = t->traits->clock_grain_ms;
    t->history->origin = ct_now(t);
    return t->history->origin - past_the_phase(t, t->history->origin);
}

cache_time ct_clock_align(ct_case *t)
{
    cache_time time = ct_now(t);
    time += (CT_SECOND - past_the_phase(t, time)) % CT_SECOND;
    ct_move_to(t, time);
    return time;
}

cache_time ct_now(const ct_case *t)
{
    return injected(t) ? t->now : ct_machine_time();
}

bool ct_clock_jumps(const ct_case *t)
{
    return injected(t) || t->shared->settings.clock_file[0];
}

int64_t ct_may_die_early(const ct_case *t)
{
    return ct_earliness(t->oracle.tolerance.tolerated, injected(t) ? 0 : t->traits->clock_grain_ms);
}

static int64_t may_die_late(const ct_case *t)
{
    return ct_lateness(t->oracle.tolerance.tolerated);
}

/* A shorter life would be lost in what the deviations allow. */
static int64_t least_life(const ct_case *t)
{
    return 2 * CT_MAX(ct_may_die_early(t), may_die_late(t));
}

int64_t ct_clearance(const ct_case *t)
{
    return injected(t) ? ct_lateness(CT_ALL_DEVIATIONS)
                       : t->traits->clock_grain_ms + may_die_late(t);
}

int64_t ct_moment(const ct_case *t)
{
    return (ct_clock_jumps(t) ? 2 * CT_SECOND : 60) + least_life(t);
}

int64_t ct_shortest_life(const ct_case *t)
{
    return !injected(t) && t->shared->settings.out_of_process ? 5 : 1;
}

cache_time ct_dead_by(const ct_case *t, cache_time expires)
{
    if (expires == CACHE_NEVER)
        return expires;
    return expires + may_die_late(t) + (injected(t) ? 0 : t->oracle.longest_grace);
}

bool ct_can_reach(const ct_case *t, cache_time time)
{
    bool waits_long = t->def->needs & CT_WAITS_LONG && ct_depth_of(t) != CT_QUICK;
    int64_t longest_wait = ct_depth_of(t) == CT_DEEP
                               ? 2 * CT_MINUTE
                               : (waits_long ? 32 : 4) * CT_SECOND + 3 * may_die_late(t);
    return time <= (ct_clock_jumps(t) ? CT_LAST_TIME : ct_now(t) + longest_wait);
}

cache_time ct_lapsed_by_machine(const ct_case *t)
{
    return injected(t) ? ct_machine_time() + CT_HOUR : 0;
}

static int64_t machine_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static void drive_to(ct_case *t, cache_time time)
{
    t->host->clock_offset_us += time * 1000 - machine_time_us();
    if (!ct_write_clock_file(t->shared->settings.clock_file, t->host->clock_offset_us))
        ct_give_up(t, "cannot write the file that moves the clock");
    ct_technique_used(t, CT_FAKE_CLOCK);
    /* The clock never comes back, and later cases need the years before 2038. */
    if (t->host->clock_offset_us > 2 * CT_YEAR * 1000)
        t->shared->tainted = true;
}

void ct_move_to(ct_case *t, cache_time time)
{
    ct_need(t, ct_can_reach(t, time),
            ct_clock_jumps(t) ? "it would take the clock past the year 2200"
                              : "the store's own clock cannot be moved, and the wait is too long");
    if (injected(t)) {
        t->now = time;
        return;
    }
    if (ct_clock_jumps(t) && time > ct_now(t))
        drive_to(t, time);
    for (int64_t left; (left = time * 1000 - machine_time_us()) > 0;) {
        ct_sleep_us(CT_MIN(left, 100000));
        ct_beat(&t->shared->clients[0]);
    }
}
