/* Calls by other clients: at once, on a schedule, and each with an injection of its own or none. */
#include "execute/calls.h"
#include "generate/draft.h"
#include "search/sketch.h"

enum {
    MOST_KILLS = 3, /* each costs a new process */
    EARLY_POINTS = 12,
    EARLY_INSTRUCTIONS = 256
};

static unsigned faults_of(ct_case *t, unsigned client)
{
    ct_medium medium = t->shared->settings.medium;
    unsigned io = medium == CT_OVER_SOCKETS ? CT_ON(SEND) | CT_ON(RECEIVE)
                  : medium == CT_ON_FILES   ? CT_ON(OPEN) | CT_ON(FILE_WRITE)
                                            : ~0U;
    unsigned faults = 0;
    for (ct_action action = 0; action < CT_ACTION_COUNT; action++)
        faults |= ct_actions[action].effect == CT_FAILS_IT && ct_actions[action].fits & io
                      ? CT_ONLY(action)
                      : 0;
    return medium != CT_IN_MEMORY && ct_can_watch(t, client, CT_WATCH_SYSCALLS) ? faults : 0;
}

void ct_fuzz_allow_overlaps(ct_case *t, fuzz_terms *terms)
{
    terms->overlaps = true;
    /* libfaketime reads a file at each look at the clock, which is no place for an injection. */
    if (terms->clock == FUZZ_DRIVEN)
        return;
    terms->processes = t->host->site.peer_command && ct_claims(t, CACHE_SHARED | CACHE_DURABLE);
    terms->instructions = ct_can_watch(t, CT_FIRST_THREAD, CT_WATCH_INSTRUCTIONS);
    terms->thread_faults = faults_of(t, CT_FIRST_THREAD);
    terms->process_faults = terms->processes ? faults_of(t, CT_FIRST_PROCESS) : 0;
}

static ct_action draw_fault(fuzz_draft *d, unsigned faults)
{
    for (uint32_t skipped = draw_below(d, (uint32_t)__builtin_popcount(faults)); skipped; skipped--)
        faults &= faults - 1;
    return (ct_action)__builtin_ctz(faults);
}

static ct_injection draw_injection(fuzz_draft *d, unsigned client, bool is_first)
{
    bool process = ct_is_process(client);
    unsigned faults = process ? d->terms->process_faults : d->terms->thread_faults;
    unsigned choice = draw_below(d, is_first ? 8 : 16);
    ct_injection injection = {choice < 8 ? CT_PAUSE : CT_NO_ACTION};
    if (choice < 2 && faults) {
        injection.action = (uint8_t)draw_fault(d, faults);
    } else if (choice == 2 && process && d->kills < MOST_KILLS) {
        injection.action = faults && draw_below(d, 4) == 0 ? CT_TEAR : CT_KILL;
        d->kills++;
    }
    if (!injection.action)
        return injection;
    if (d->terms->instructions && !ct_actions[injection.action].fits && draw_below(d, 8) == 0)
        injection.point = (ct_point){CT_INSTRUCTION, 1 + draw_below(d, EARLY_INSTRUCTIONS),
                                     CT_BEFORE_INSTRUCTION};
    else
        injection.point.nth = 1 + draw_below(d, 1 + draw_below(d, d->terms->thread_faults || process
                                                                      ? 2 * EARLY_POINTS
                                                                      : 6));
    return injection;
}

/* Returns whether it was added. A process may first open its handle anew. */
static bool add_client(fuzz_draft *d, ct_step by, fuzz_slot *slot)
{
    unsigned choice = draw_below(d, 8);
    ct_step step = ct_draw_call(d, choice == 0 ? CT_PRUNE : ct_draw_method(d),
                                choice == 1 ? draw_slot(d) : slot);
    if (!d->terms->has[step.op])
        return false;
    by.injection = draw_injection(d, by.client, !by.joins);
    by.op = CT_OPEN;
    bool opened = choice == 2 && ct_is_process(by.client) && ct_fuzz_add(d, by);
    step.client = by.client;
    step.handle = by.handle;
    step.joins = by.joins || opened;
    step.restless = choice == 3;
    step.injection = opened ? step.injection : by.injection;
    return ct_fuzz_add(d, step) || opened;
}

/* A store that is not shared can still be failed or killed, in the one process that has it open. */
static void lend_to_a_process(fuzz_draft *d, fuzz_slot *slot)
{
    ct_step by = ct_step_by(CT_IN_PROCESSES, 0);
    if (d->calls_left < FUZZ_SLOTS || !ct_fuzz_add(d, (ct_step){CT_CLOSE}))
        return;
    add_client(d, by, slot);
    by.op = CT_CLOSE;
    ct_fuzz_add(d, by);
}

/* Most races are over one row, and many over one that has just expired. */
void ct_fuzz_overlap(fuzz_draft *d)
{
    static const char *const schedules[] = {"", "", "", "ABAB", "ABACB", "ABCBAC", "ACBAB", "BAB"};
    fuzz_slot *slot = draw_slot(d);
    if (draw_below(d, 2))
        ct_fuzz_move_to(d, slot->expires + d->terms->grain);
    d->handle = 0;
    bool shared = d->terms->flags & CACHE_SHARED;
    if (!shared && d->terms->processes && draw_below(d, 2)) {
        lend_to_a_process(d, slot);
    } else if (d->is_open[d->handle] || ct_fuzz_add(d, (ct_step){CT_OPEN})) {
        ct_arrangement arrangement = shared ? draw_below(d, d->terms->processes ? 4 : 2) : 0;
        size_t count = 1 + draw_below(d, arrangement == CT_IN_PROCESSES ? 3 : 4);
        uint32_t first = d->program->count;
        for (size_t i = 0; i < CT_MAX(count, d->terms->process_faults ? 1 : 2); i++) {
            ct_step by = ct_step_by(arrangement, i);
            by.joins = d->program->count > first;
            add_client(d, by, slot);
        }
        if (d->program->count > first)
            CT_FORMAT(d->program->steps[first].schedule, "%s", DRAW_FROM(d, schedules));
    }
    ct_fuzz_add(d, (ct_step){CT_GET, .key = slot->key});
}
