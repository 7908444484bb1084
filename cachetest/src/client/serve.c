#include "client/serve.h"

#include "base/futex.h"
#include "inject/lender.h"
#include "inject/shortcuts.h"
#include "inject/stepper.h"
#include "inject/watch.h"

#include <sched.h>

enum {
    SPINS_BEFORE_YIELDING = 4000,
    LONGEST_MEETING_US = 3000
};

typedef struct server {
    ct_caller caller;
    ct_random random;
    cpu_set_t allowed;
    uint32_t cpu;
} server;

/* cpu counts the processors that this process may use, from 1, and wraps around. */
static void run_on(server *self, uint32_t cpu)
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
static void meet(server *self, uint32_t arrivals)
{
    ct_barrier *barrier = &self->caller.shared->barrier;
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
    /* A random head start, of every order of magnitude, sweeps the calls past each other. */
    uint64_t skew = ct_random_below(&self->random, 8U << ct_random_below(&self->random, 8));
    for (volatile uint64_t i = 0; i < skew; i++)
        continue;
}

static void carry_out(server *self, const ct_batch *batch)
{
    ct_shared *shared = self->caller.shared;
    ct_history *history = &shared->history;
    ct_mailbox *mailbox = &self->caller.slot->mailbox;
    mailbox->locates = shared->locates;
    mailbox->place.file[0] = mailbox->place.frames[0] = '\0';
    run_on(self, batch->cpu);
    if (batch->watch == CT_WATCH_INSTRUCTIONS)
        ct_stepper_prepare(self->caller.store->driver);

    for (uint32_t i = 0; i < batch->count; i++) {
        ct_call *call = &history->calls[batch->first + i];
        self->caller.watched = batch->watch == CT_SHAKE || (batch->watch && i == batch->watched);
        if (batch->lockstep)
            meet(self, (i + 1) * batch->lockstep);

        int64_t began = ct_elapsed_us();
        call->start = atomic_fetch_add(&history->sequence, 1) + 1;
        ct_perform(&self->caller, call);
        call->end = atomic_fetch_add(&history->sequence, 1) + 1;
        call->took_us = ct_elapsed_us() - began;

        /* The client has room for one message, and after a failed open it has no handle. */
        if ((call->result == CACHE_ERROR && !call->step.hasty) || call->abuse) {
            shared->barrier.abandoned = true;
            return;
        }
    }
}

void ct_serve(ct_store *store, ct_shared *shared, unsigned client)
{
    server self = {.random = {shared->settings.seed + client}};
    if (!ct_caller_init(&self.caller, store, shared, client))
        return;
    sched_getaffinity(0, sizeof self.allowed, &self.allowed);

    ct_mailbox *mailbox = &shared->clients[client].mailbox;
    if (mailbox->lender)
        ct_start_lending(mailbox->lender);
    if (mailbox->is_filtered)
        ct_take_shortcuts(mailbox);
    atomic_store(&mailbox->thread_id, gettid());
    for (;;) {
        ct_futex_set(&mailbox->state, CT_IDLE);
        while (atomic_load(&mailbox->state) == CT_IDLE)
            ct_futex_wait(&mailbox->state, CT_IDLE, 0);
        if (mailbox->batch.count == 0)
            break;
        carry_out(&self, &mailbox->batch);
        if (shared->watches_heap)
            ct_fill_malloc_cache();
        if (shared->traces_leak && ct_is_process(client) && ct_trace_leak)
            ct_trace_leak(shared);
    }
    ct_caller_destroy(&self.caller);
}
