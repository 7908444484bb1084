#include "race/schedule.h"

#include "crew/crew.h"
#include "run/spaces.h"

#include <inttypes.h>

enum {
    LEAST_PATIENCE_US = 150,
    UNKNOWN_PACE_US = 1000,   /* ample, since a call that is given up on teaches no pace */
    RELAY_PATIENCE_US = 1000, /* a relay sleeps whether its command waits or works */
    MOST_PATIENCE_US = 100000
};

typedef struct rival {
    const ct_order *order; /* NULL until it starts */
    unsigned seat;
    bool waits; /* it was last seen neither done nor paused */
    bool was_held_up;
} rival;

void ct_use_rival(ct_case *t, ct_arrangement arrangement, size_t rival_number)
{
    if (arrangement != CT_ON_ONE_HANDLE)
        ct_need_claim(t, CACHE_SHARED);
    bool process = arrangement == CT_IN_PROCESSES || (arrangement == CT_MIXED && rival_number == 2);
    unsigned seat = (process ? CT_FIRST_PROCESS : CT_FIRST_THREAD) + (unsigned)rival_number;
    ct_crew_hire(t, seat);
    ct_use(t, seat, arrangement == CT_ON_ONE_HANDLE ? 0 : seat);
}

unsigned ct_start_order(ct_case *t, const ct_order *order)
{
    unsigned seat = t->stage->calls[order->first].seat;
    ct_crew_start(t, seat, order);
    return seat;
}

void ct_note_opens(ct_case *t, const ct_order *order)
{
    for (uint32_t i = 0; i < order->count; i++) {
        const ct_call *call = &t->stage->calls[order->first + i];
        if (call->action == CT_OPEN)
            ct_opened(t, call);
        if (call->action == CT_CLOSE && call->progress != CT_PLANNED)
            t->handles[call->handle].open = false;
    }
}

void ct_mark_stop(ct_case *t, const ct_order *order, const char *deed)
{
    ct_call *call = &t->stage->calls[order->first];
    ct_seat *seat = &t->stage->seats[call->seat];
    const ct_point *point = &seat->mailbox.stopped_at;
    call->meddled = true;
    if (point->kind == CT_BEFORE_INSTRUCTION)
        CT_FORMAT(seat->meddling, "%s at its instruction %" PRIu32 ", %s 0x%" PRIxPTR, deed,
                  point->ordinal, point->steps ? "past" : "address", point->address);
    else
        CT_FORMAT(seat->meddling, "%s %s %.*s", deed,
                  point->kind == CT_AFTER_UNLOCK  ? "after"
                  : point->kind == CT_INSIDE_SINK ? "in"
                                                  : "at",
                  (int)sizeof point->name, point->name);

    static const ct_technique by_kind[] = {CT_AT_LOCKS, CT_AT_LOCKS, CT_AT_SYSCALLS, CT_IN_SINK,
                                           CT_BY_INSTRUCTION};
    if (order->plan.fault == CT_NO_FAULT)
        ct_technique_used(t, by_kind[point->kind % CT_COUNT(by_kind)]);
}

/* Too little only lets the first call go on early. It can cost a catch, never a false alarm. */
static int64_t patience_for(const ct_case *t, const ct_order *order)
{
    int64_t usual = 0;
    bool known = true;
    for (uint32_t i = 0; i < order->count; i++) {
        int64_t pace = t->usual_us[t->stage->calls[order->first + i].action];
        known &= pace > 0;
        /* A method that was quick when it had nothing to do may have to write this time. */
        usual += CT_MAX(pace, t->write_us);
    }
    if (!known)
        usual += UNKNOWN_PACE_US;
    if (order->plan.mode == CT_WATCH_INSTRUCTIONS)
        usual += 4 * (int64_t)order->plan.stop.ordinal;
    if (t->stage->settings.remote)
        usual += RELAY_PATIENCE_US * (ct_depth_of(t) == CT_DEEP ? 30 : known ? 1 : 10);
    return CT_MIN(LEAST_PATIENCE_US + 3 * usual, MOST_PATIENCE_US);
}

static void let_settle(ct_case *t, rival *r, bool alone, ct_jam *jam)
{
    ct_seat_state state = ct_crew_await(t, r->seat, alone ? 0 : patience_for(t, r->order));
    r->waits = state == CT_BUSY || state == CT_BLOCKED;
    r->was_held_up |= r->waits || state == CT_PAUSED;
    if (state == CT_PAUSED)
        ct_mark_stop(t, r->order, "paused");
    if (r->waits && !jam->happened)
        *jam = (ct_jam){true, state == CT_BLOCKED ? ct_mailbox_of(t, r->seat)->blocked_on : 0};
}

/* One slow call on a busy machine must not set the pace. */
static void learn_pace(ct_case *t, const rival *r)
{
    for (uint32_t i = 0; i < r->order->count; i++) {
        const ct_call *call = &t->stage->calls[r->order->first + i];
        int64_t *usual = &t->usual_us[call->action];
        if (r->order->plan.mode == CT_WATCH_INSTRUCTIONS || r->was_held_up)
            continue;
        *usual = *usual ? (3 * *usual + CT_MIN(call->took_us, 8 * *usual)) / 4 + 1 : call->took_us;
        if (ct_method_takes_expiry(call->action) && call->result == CACHE_OK)
            t->write_us = call->took_us;
    }
}

ct_jam ct_run_script(ct_case *t, const ct_order *orders, const char *script)
{
    rival rivals[CT_RIVAL_LIMIT] = {0};
    ct_jam jam = {0};
    for (const char *letter = script; *letter; letter++) {
        rival *turn = &rivals[*letter - 'A'];
        bool resumes = turn->order;
        turn->order = &orders[*letter - 'A'];
        if (resumes)
            ct_crew_resume(t, turn->seat);
        else
            turn->seat = ct_start_order(t, turn->order);
        if (resumes && !letter[1])
            break;
        let_settle(t, turn, letter == script, &jam);
        for (rival *r = rivals; resumes && r < rivals + CT_RIVAL_LIMIT; r++) {
            if (r != turn && r->waits) {
                ct_crew_await_waking(t, r->seat);
                let_settle(t, r, false, &jam);
            }
        }
    }
    for (rival *r = rivals; r < rivals + CT_RIVAL_LIMIT && r->order; r++)
        ct_crew_resume(t, r->seat);
    for (rival *r = rivals; r < rivals + CT_RIVAL_LIMIT && r->order; r++) {
        ct_crew_finish(t, r->seat);
        ct_note_opens(t, r->order);
        learn_pace(t, r);
    }
    return jam;
}
