#include "search/budget.h"

#include "execute/calls.h"
#include "execute/clock.h"
#include "execute/runner.h"

enum {
    OBSERVED_WRITES = 8,
    ON_FILES = 16
};

/* What each medium can afford, beside a store in files. */
static const struct {
    size_t calls, races, kills;
} shares[CT_MEDIUM_COUNT] = {
    [CT_UNOBSERVED] = {ON_FILES, ON_FILES, ON_FILES},
    [CT_IN_MEMORY] = {400, 80, ON_FILES},
    [CT_ON_FILES] = {ON_FILES, ON_FILES, ON_FILES},
    [CT_OVER_SOCKETS] = {12, 12, 12},
    [CT_WAITS] = {4, 6, 8},
    [CT_THROUGH_A_BRIDGE] = {12, 6, 2},
};

static size_t scaled(const ct_case *t, size_t count, size_t share)
{
    size_t standard = count * share;
    return (ct_depth_of(t) == CT_QUICK  ? standard / 32
            : ct_depth_of(t) == CT_DEEP ? standard * 20
                                        : standard) /
           ON_FILES;
}

/* Under libfaketime, each look at the clock reads a file. */
static ct_medium medium_of(const ct_case *t)
{
    const ct_settings *settings = &t->shared->settings;
    return settings->clock_file[0] ? CT_MAX(settings->medium, CT_ON_FILES) : settings->medium;
}

size_t ct_calls(const ct_case *t, size_t least, size_t usual, size_t most)
{
    return CT_CLAMP(scaled(t, usual, shares[medium_of(t)].calls), least, most);
}

size_t ct_races(const ct_case *t, size_t least, size_t usual, size_t most)
{
    return CT_CLAMP(scaled(t, usual, shares[medium_of(t)].races), least, most);
}

size_t ct_kills(const ct_case *t, size_t least, size_t usual, size_t most)
{
    return CT_CLAMP(scaled(t, usual, shares[medium_of(t)].kills), least, most);
}

static ct_medium medium_of_a_write(const ct_mailbox *seen)
{
    ct_medium medium = CT_IN_MEMORY;
    for (size_t i = 0; i < CT_MIN(seen->point_count, CT_POINT_LIMIT); i++) {
        const ct_point *point = &seen->points[i];
        if (point->io == CT_IO_SLEEP || strstr(point->name, "sync"))
            return CT_WAITS;
        medium = CT_MAX(medium, point->io == CT_IO_SEND ? CT_OVER_SOCKETS : CT_ON_FILES);
    }
    return medium;
}

/* What most writes do, since a few set things up or tidy them. */
static void observe(ct_case *t)
{
    ct_settings *settings = &t->shared->settings;
    bool keeps_rows_outside = ct_claims(t, CACHE_SHARED | CACHE_DURABLE);
    settings->medium = settings->out_of_process ? CT_THROUGH_A_BRIDGE
                       : keeps_rows_outside     ? CT_ON_FILES
                                                : CT_IN_MEMORY;
    if (settings->out_of_process || !ct_can_watch(t, CT_FIRST_THREAD, CT_WATCH_SYSCALLS))
        return;

    size_t votes[CT_MEDIUM_COUNT] = {0};
    for (uint64_t i = 0; i < OBSERVED_WRITES; i++) {
        const ct_step write = {CT_SET,
                               CT_FIRST_THREAD,
                               CT_FIRST_THREAD,
                               .at = ct_now(t),
                               .key = ct_plain_key(0),
                               .value = ct_bytes(&"ab"[i % 2], 1),
                               .expires = ct_now(t) + CT_HOUR};
        ct_run_together(t, &write, 1, &write, CT_WATCH_SYSCALLS);
        ct_medium medium = medium_of_a_write(&t->shared->clients[CT_FIRST_THREAD].mailbox);
        if (++votes[medium] > OBSERVED_WRITES / 2)
            settings->medium = medium;
    }
}

const ct_case_def ct_observe_medium_job = {"observe-medium", observe, .needs = CT_REAL_CLOCK};
