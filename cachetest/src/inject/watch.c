#include "inject/watch.h"

#include "base/futex.h"
#include "inject/stack.h"
#include "inject/stepper.h"

#include <sched.h>
#include <string.h>

_Thread_local ct_mailbox *ct_hooked;
_Thread_local ct_mailbox *ct_relayed;
static _Thread_local bool woke_early;

void ct_note_point(ct_mailbox *mailbox, const ct_point *point)
{
    uint32_t index = atomic_fetch_add(&mailbox->point_count, 1);
    if (index < CT_POINT_LIMIT)
        mailbox->points[index] = *point;
}

static bool counts(const ct_point *wanted, const char *name)
{
    return wanted->nth && (!wanted->name[0] || strcmp(wanted->name, name) == 0);
}

bool ct_awaits_syscall(const ct_mailbox *mailbox, const char *name)
{
    uint32_t mode = atomic_load(&mailbox->watching);
    const ct_batch *batch = &mailbox->batch;
    if (mode != CT_WATCH_POINTS && mode != CT_WATCH_SYSCALLS)
        return false;
    if (atomic_load(&mailbox->stopped)) /* a fault may last to the end of the call */
        return ct_effect_of(&batch->injection) == CT_FAILS_IT;
    return batch->dry_run || counts(&batch->injection.point, name);
}

bool ct_reach(ct_mailbox *mailbox, ct_point point)
{
    const ct_point *wanted = &mailbox->batch.injection.point;
    point.locks_held = (uint8_t)atomic_load(&mailbox->locks_held);
    if (mailbox->batch.dry_run)
        ct_note_point(mailbox, &point);
    if (!counts(wanted, point.name) || atomic_fetch_add(&mailbox->reached, 1) + 1 != wanted->nth)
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
    if (mailbox->locates && !mailbox->place.frames[0] && mailbox->thread_id == gettid())
        ct_write_stack(mailbox->place.frames);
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
    if (ct_reach(mailbox, point) && !ct_actions[mailbox->batch.injection.action].fits)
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

void ct_watch_enter(ct_mailbox *mailbox)
{
    ct_watch watch = mailbox->batch.watch;
    woke_early = !mailbox->batch.restless;
    atomic_store(&mailbox->locks_held, 0);
    atomic_store(&mailbox->watching, watch);
    if (watch == CT_WATCH_POINTS || watch == CT_SHAKE)
        ct_hooked = mailbox;
    if (watch == CT_WATCH_RUNTIME)
        ct_relayed = mailbox;
    if (watch == CT_WATCH_INSTRUCTIONS)
        ct_stepper_begin(mailbox);
}

void ct_watch_sink(ct_mailbox *mailbox)
{
    pass(mailbox, CT_INSIDE_SINK, CT_SINK, NULL);
}

void ct_watch_leave(ct_mailbox *mailbox)
{
    if (mailbox->batch.watch == CT_WATCH_INSTRUCTIONS)
        ct_stepper_end();
    ct_hooked = ct_relayed = NULL;
    atomic_store(&mailbox->watching, CT_UNWATCHED);
}
