#include "crew/actor.h"

#include "crew/futex.h"
#include "points/stepper.h"
#include "points/watch.h"

#include <sched.h>

enum {
    SPINS_BEFORE_YIELDING = 4000,
    LONGEST_MEETING_US = 3000
};

typedef struct actor {
    ct_caller caller;
    ct_random random;
    cpu_set_t allowed;
    uint32_t cpu;
} actor;

/* cpu counts the processors that this process may use, from 1, and wraps around. */
static void run_on(actor *self, uint32_t cpu)
{
    if (cpu == self->cpu)
        return;
    self->cpu = cpu;
    cpu_set_t chosen = self->allowed;
    int wanted = (int)(cpu - 1) % CPU_COUNT(&self->allowed);
    for (int i = 0, nth = 0; cpu && i < CPU_SETSIZE; i++) {
        if (CPU_ISSET(i, &self->allowed) && nth++ != wanted)
            CPU_CLR(i, &chosen);
    }
    sched_setaffinity(0, sizeof chosen, &chosen);
}

/* On a busy machine the others may be far behind, and then it is better to go on without them. */
static void meet(actor *self, uint32_t arrivals)
{
    ct_barrier *barrier = &self->caller.stage->barrier;
    atomic_fetch_add(&barrier->arrivals, 1);
    int64_t since = 0;
    for (int spins = 0; barrier->arrivals < arrivals && !barrier->abandoned; spins++) {
        if (spins < SPINS_BEFORE_YIELDING)
            continue;
        since = since ? since : ct_elapsed_us();
        if (ct_elapsed_us() - since > LONGEST_MEETING_US)
            barrier->abandoned = true;
        sched_yield();
    }
    /* A random head start, of every order of size, sweeps the calls past each other. */
    uint64_t skew = ct_random_below(&self->random, 8U << ct_random_below(&self->random, 8));
    for (volatile uint64_t i = 0; i < skew; i++)
        continue;
}

static void carry_out(actor *self, const ct_order *order)
{
    ct_stage *stage = self->caller.stage;
    run_on(self, order->cpu);
    if (order->plan.mode == CT_WATCH_INSTRUCTIONS)
        ct_stepper_prepare(self->caller.store->driver);

    for (uint32_t i = 0; i < order->count; i++) {
        ct_call *call = &stage->calls[order->first + i];
        bool watched = order->plan.mode == CT_SHAKE || (order->plan.mode != CT_UNWATCHED && i == 0);
        self->caller.watcher = watched ? &ct_watcher_of_plans : NULL;
        if (order->lockstep)
            meet(self, (i + 1) * order->lockstep);

        int64_t began = ct_elapsed_us();
        call->start = atomic_fetch_add(&stage->tickets, 1) + 1;
        ct_perform(&self->caller, call);
        call->end = atomic_fetch_add(&stage->tickets, 1) + 1;
        call->took_us = ct_elapsed_us() - began;

        /* The seat has room for one message, and after a failed open it has no handle. */
        if (call->result == CACHE_ERROR || call->abuse) {
            stage->barrier.abandoned = true;
            return;
        }
    }
}

void ct_serve(ct_store *store, ct_stage *stage, unsigned seat)
{
    actor self = {.random = {stage->settings.seed + seat}};
    if (!ct_caller_init(&self.caller, store, stage, seat))
        return;
    sched_getaffinity(0, sizeof self.allowed, &self.allowed);

    ct_mailbox *mailbox = &stage->seats[seat].mailbox;
    atomic_store(&mailbox->thread_id, gettid());
    for (;;) {
        ct_futex_set(&mailbox->state, CT_IDLE);
        while (atomic_load(&mailbox->state) == CT_IDLE)
            ct_futex_wait(&mailbox->state, CT_IDLE, 0);
        if (mailbox->order.count == 0)
            break;
        carry_out(&self, &mailbox->order);
        if (stage->gauges_heap)
            ct_fill_malloc_cache();
    }
    ct_caller_destroy(&self.caller);
}
