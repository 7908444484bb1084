#include "execute/scheduler.h"

enum {
    LEAST_PATIENCE_US = 150,
    UNKNOWN_PACE_US = 1000,   /* ample, since a call that is given up on teaches no pace */
    RELAY_PATIENCE_US = 1000, /* a process that relays sleeps whether its command waits or works */
    MOST_PATIENCE_US = 100000,
    OVERDUE_MS = CT_STALLED_TIMEOUT_MS + 1400, /* it may take a second more, and we may be slow */
    NAP_MS = 20
};

typedef struct runner {
    const ct_batch *batch;
    ct_client *client;
    ct_call *watched;
    bool started, released, killed;
    bool waits; /* it was last seen neither done nor paused */
    bool was_held_up;
} runner;

typedef struct scheduler {
    ct_pool *pool;
    ct_history *history;
    ct_pace *pace;
    runner runners[CT_THREAD_COUNT];
    runner *last;
    ct_overlap_end end;
} scheduler;

#define EACH_RUNNER(s, r) for (runner * (r) = (s)->runners; (r) <= (s)->last; (r)++)

/* Too little only lets a paused call go on early. It can cost a catch, never a false alarm. */
static int64_t patience_for(const scheduler *s, const ct_batch *batch)
{
    int64_t usual = s->pace->extra_us;
    bool known = true;
    for (uint32_t i = 0; i < batch->count; i++) {
        int64_t pace = s->pace->usual_us[s->history->calls[batch->first + i].step.op];
        known &= pace > 0;
        /* A method that was quick when it had nothing to do may have to write this time. */
        usual += CT_MAX(pace, s->pace->write_us);
    }
    if (!known)
        usual += UNKNOWN_PACE_US;
    const ct_point *point = &batch->injection.point;
    if (batch->watch == CT_WATCH_INSTRUCTIONS)
        usual += batch->dry_run ? MOST_PATIENCE_US / 30
                                : 4 * (int64_t)(point->by_breakpoint ? point->steps : point->nth);
    const ct_settings *settings = &s->pool->site->shared->settings;
    if (settings->out_of_process && ct_is_process(s->history->calls[batch->first].step.client))
        usual += RELAY_PATIENCE_US * (settings->depth == CT_DEEP ? 30 : known ? 1 : 10);
    return CT_MIN(LEAST_PATIENCE_US + 3 * usual, MOST_PATIENCE_US);
}

/* One slow call on a busy machine must not set the pace. */
static void learn_pace(scheduler *s, const runner *r)
{
    if (r->batch->watch == CT_WATCH_INSTRUCTIONS || r->was_held_up || r->watched->injected)
        return;
    for (uint32_t i = 0; i < r->batch->count; i++) {
        const ct_call *call = &s->history->calls[r->batch->first + i];
        int64_t *usual = &s->pace->usual_us[call->step.op];
        *usual = *usual ? (3 * *usual + CT_MIN(call->took_us, 8 * *usual)) / 4 + 1 : call->took_us;
        if (ct_is(call->step.op, CT_TAKES_EXPIRY) && call->result == CACHE_OK)
            s->pace->write_us = call->took_us;
    }
}

/* The call keeps the name and number that reach its point, and gains what was seen there. */
static void mark_injection(const runner *r)
{
    const ct_mailbox *mailbox = ct_mailbox_of(r->client);
    ct_point *point = &r->watched->step.injection.point;
    r->watched->injected = mailbox->stopped;
    if (!mailbox->stopped)
        return;
    ct_history_note_place(&r->client->site->shared->history, r->watched, &mailbox->place);
    point->kind = mailbox->stopped_at.kind;
    point->io = mailbox->stopped_at.io;
    point->steps = mailbox->stopped_at.steps;
    point->address = mailbox->stopped_at.address;
    if (!point->name[0]) { /* it was the nth of any name, so a replay has to search a little */
        memcpy(point->name, mailbox->stopped_at.name, sizeof point->name - 1);
        point->nth = 1;
    }
}

static ct_client_state await(scheduler *s, runner *r, int64_t patience_us)
{
    ct_client_state state = ct_client_await(r->client, patience_us);
    r->waits = state == CT_BUSY || state == CT_BLOCKED;
    r->was_held_up |= r->waits || state == CT_PAUSED;
    if (state == CT_GONE)
        s->end.died = r->client->number;
    if (!r->waits)
        mark_injection(r);
    return state;
}

static bool is_in_the_way(const runner *r)
{
    return r->started && !r->killed && (!r->released || r->waits);
}

static void let_settle(scheduler *s, runner *r)
{
    bool alone = r->batch->injection.action != CT_FAULT_STALL;
    EACH_RUNNER (s, other)
        alone &= other == r || !is_in_the_way(other);
    ct_client_state state = await(s, r, alone ? 0 : patience_for(s, r->batch));
    if (r->waits && !s->end.blocked) {
        s->end.blocked = true;
        s->end.lock = state == CT_BLOCKED ? ct_mailbox_of(r->client)->blocked_on : 0;
    }
    /* Only a pause or a kill is still to come. */
    r->released |= state == CT_IDLE && ct_effect_of(&r->batch->injection) != CT_KILLS_IT;
}

static void start(runner *r)
{
    /* Said beforehand, in case the store crashes or hangs. */
    r->watched->injected = r->batch->injection.point.nth > 0;
    r->started = true;
    ct_client_send(r->client, r->batch);
}

static void note_background_threads(const scheduler *s, const runner *r)
{
    if (r->batch->dry_run && r->batch->watch == CT_WATCH_INSTRUCTIONS)
        ct_mailbox_of(r->client)->shuns_breakpoints |=
            ct_pool_has_background_threads(s->pool, r->client->number);
}

static void release(scheduler *s, runner *r)
{
    r->released = true;
    if (r->watched->injected)
        ct_pool_linger(s->pool, r->batch->injection.hold_ms);
    if (ct_effect_of(&r->batch->injection) != CT_KILLS_IT) {
        ct_client_resume(r->client);
        return;
    }
    mark_injection(r);
    note_background_threads(s, r);
    ct_client_kill(r->client);
    r->killed = true;
    r->waits = false;
}

static void take_turn(scheduler *s, runner *turn)
{
    if (!turn->started) {
        start(turn);
        let_settle(s, turn);
        return;
    }
    if (turn->released)
        return;
    release(s, turn);
    bool any_left = false;
    EACH_RUNNER (s, r)
        any_left |=
            !r->released && (!r->started || r->batch->injection.point.nth || r->batch->dry_run);
    if (any_left && !turn->killed)
        let_settle(s, turn);
    EACH_RUNNER (s, r) {
        if (any_left && r != turn && r->waits && !s->end.died) {
            ct_client_await_waking(r->client);
            let_settle(s, r);
        }
    }
}

static void follow(scheduler *s, const char *schedule)
{
    for (; *schedule && !s->end.died; schedule++) {
        if (*schedule >= 'A' && *schedule - 'A' <= s->last - s->runners)
            take_turn(s, &s->runners[*schedule - 'A']);
    }
    for (int started = 0; started < 2; started++) {
        EACH_RUNNER (s, r) {
            if (r->started == started && !s->end.died)
                take_turn(s, r);
        }
    }
}

/* The history then has the kill on the call that it met, for a search to find the point. */
static void kill_after_a_while(scheduler *s, runner *r)
{
    const ct_call *first = &s->history->calls[r->batch->first];
    for (int naps = 0; first->progress != CT_RETURNED && naps < 1000; naps++)
        ct_sleep_us(50);
    ct_sleep_us(r->watched->step.injection.point.nth);
    r->watched->step.injection = (ct_injection){0};
    r->watched->step.unscheduled = 0;
    release(s, r);
    while (r->watched < first + r->batch->count - 1 && ct_call_ended(r->watched))
        r->watched++;
    r->watched->step.injection = (ct_injection){CT_KILL};
    r->watched->injected = !ct_call_ended(r->watched);
}

/* Only time in which the call sleeps or spins counts, so a busy machine cannot make it late. */
static bool returns_in_time(scheduler *s, runner *r)
{
    for (int64_t waited = 0; waited < OVERDUE_MS; waited += NAP_MS) {
        await(s, r, NAP_MS * 1000);
        ct_beat(&s->pool->site->shared->clients[0]);
        if (!r->waits || ct_call_ended(r->watched))
            return true;
        if (!ct_mailbox_of(r->client)->stopped)
            waited = 0;
    }
    return false;
}

static void finish(scheduler *s)
{
    EACH_RUNNER (s, r) {
        if (r->batch->injection.action != CT_FAULT_STALL || s->end.overdue)
            continue;
        if (returns_in_time(s, r))
            ct_client_deliver(r->client);
        else
            s->end.overdue = r->watched;
    }
    EACH_RUNNER (s, r) {
        if (r->killed || s->end.overdue || s->end.died)
            continue;
        await(s, r, 0);
        learn_pace(s, r);
        note_background_threads(s, r);
    }
}

ct_overlap_end ct_run_overlap(ct_pool *pool, ct_pace *pace, const ct_overlap *overlap)
{
    scheduler s = {pool, &pool->site->shared->history, pace};
    if (overlap->count == 0)
        return s.end;
    s.last = &s.runners[overlap->count - 1];
    for (size_t i = 0; i < overlap->count; i++) {
        const ct_batch *batch = &overlap->batches[i];
        ct_call *watched = &s.history->calls[batch->first + batch->watched];
        s.runners[i] = (runner){batch, &pool->clients[watched->step.client], watched};
    }
    pool->site->shared->barrier = (ct_barrier){0};
    if (overlap->schedule) {
        follow(&s, overlap->schedule);
    } else {
        EACH_RUNNER (&s, r)
            start(r);
        if (s.runners->watched->step.injection.point.kind == CT_AFTER_A_WHILE)
            kill_after_a_while(&s, s.runners);
    }
    if (!s.end.died)
        finish(&s);
    return s.end;
}
