#include "points/watch.h"

#include "crew/futex.h"
#include "points/stepper.h"

#include <sched.h>
#include <string.h>

_Thread_local ct_mailbox *ct_hooked;
static _Thread_local bool woke_early;

void ct_survey_point(ct_mailbox *mailbox, const ct_point *point)
{
    uint32_t index = atomic_fetch_add(&mailbox->point_count, 1);
    if (index < CT_POINT_LIMIT)
        mailbox->points[index] = *point;
}

bool ct_reach(ct_mailbox *mailbox, ct_point point)
{
    const ct_plan *plan = &mailbox->order.plan;
    point.ordinal = atomic_fetch_add(&mailbox->reached, 1) + 1;
    point.locks_held = (uint8_t)atomic_load(&mailbox->locks_held);
    if (plan->survey)
        ct_survey_point(mailbox, &point);
    if (point.ordinal != plan->stop.ordinal)
        return false;
    mailbox->stopped_at = point;
    atomic_store(&mailbox->stopped, true);
    return true;
}

static bool move(ct_mailbox *mailbox, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&mailbox->state, &from, to);
}

void ct_pause(ct_mailbox *mailbox)
{
    uint32_t serial = atomic_load(&mailbox->serial);
    if (atomic_load(&mailbox->released) >= serial ||
        !(move(mailbox, CT_BUSY, CT_PAUSED) || move(mailbox, CT_BLOCKED, CT_PAUSED)))
        return;
    ct_futex_wake(&mailbox->state);
    for (uint32_t released; (released = atomic_load(&mailbox->released)) < serial;)
        ct_futex_wait(&mailbox->released, released, 0);
    move(mailbox, CT_PAUSED, CT_BUSY);
}

void ct_shake(void)
{
    static _Thread_local ct_random random;
    if (ct_random_below(&random, 4) == 0)
        sched_yield();
}

static void pass(ct_mailbox *mailbox, ct_point_kind kind, const char *name,
                 const volatile void *lock)
{
    uint32_t mode = atomic_load(&mailbox->watching);
    if (mode == CT_SHAKE)
        ct_shake();
    if (mode != CT_WATCH_POINTS)
        return;
    ct_point point = {.kind = kind, .acquires = kind == CT_BEFORE_LOCK, .address = (uintptr_t)lock};
    memcpy(point.name, name, strnlen(name, sizeof point.name - 1));
    if (ct_reach(mailbox, point))
        ct_pause(mailbox);
}

void ct_hook_before_lock(const char *name, const volatile void *lock)
{
    pass(ct_hooked, CT_BEFORE_LOCK, name, lock);
}

void ct_hook_blocked(const volatile void *lock)
{
    atomic_store(&ct_hooked->blocked_on, (uintptr_t)lock);
    if (move(ct_hooked, CT_BUSY, CT_BLOCKED))
        ct_futex_wake(&ct_hooked->state);
}

void ct_hook_locked(bool taken)
{
    move(ct_hooked, CT_BLOCKED, CT_BUSY);
    atomic_fetch_add(&ct_hooked->locks_held, taken);
}

void ct_hook_after_unlock(const char *name, const volatile void *lock)
{
    if (atomic_load(&ct_hooked->locks_held) > 0)
        atomic_fetch_sub(&ct_hooked->locks_held, 1);
    pass(ct_hooked, CT_AFTER_UNLOCK, name, lock);
}

bool ct_hook_wakes_early(void)
{
    bool first = !woke_early;
    woke_early = true;
    return first;
}

static void enter(ct_seat *seat)
{
    ct_mailbox *mailbox = &seat->mailbox;
    ct_watch_mode mode = mailbox->order.plan.mode;
    woke_early = !mailbox->order.plan.restless;
    atomic_store(&mailbox->locks_held, 0);
    atomic_store(&mailbox->watching, mode);
    if (mode == CT_WATCH_POINTS || mode == CT_SHAKE)
        ct_hooked = mailbox;
    if (mode == CT_WATCH_INSTRUCTIONS)
        ct_stepper_begin(mailbox);
}

static void in_sink(ct_seat *seat)
{
    pass(&seat->mailbox, CT_INSIDE_SINK, "the sink", NULL);
}

static void leave(ct_seat *seat)
{
    if (seat->mailbox.order.plan.mode == CT_WATCH_INSTRUCTIONS)
        ct_stepper_end();
    ct_hooked = NULL;
    atomic_store(&seat->mailbox.watching, CT_UNWATCHED);
}

const ct_watcher ct_watcher_of_plans = {enter, in_sink, leave};
