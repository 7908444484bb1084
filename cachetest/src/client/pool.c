#include "client/pool.h"

#include "base/futex.h"
#include "base/proc.h"

enum {
    LONGEST_PATIENCE_US = 1000000 /* by the wall, whatever holds the client up */
};

static bool start(ct_pool *pool, unsigned client, char *const *variables)
{
    bool started = ct_client_start(&pool->clients[client], pool->site, client, variables);
    ct_beat(&pool->site->shared->clients[0]);
    return started;
}

bool ct_pool_start(ct_pool *pool, unsigned client)
{
    static char *const zones[CT_PROCESS_COUNT][2] = {{NULL}, {"TZ=EAST-9:30"}, {"TZ=WEST+8"}};
    return pool->clients[client].site ||
           start(pool, client, ct_is_process(client) ? zones[client - CT_FIRST_PROCESS] : NULL);
}

bool ct_pool_restart(ct_pool *pool, unsigned client, char *const *variables)
{
    ct_client_stop(&pool->clients[client]);
    return pool->clients[client].is_special = start(pool, client, variables);
}

bool ct_pool_has_background_threads(const ct_pool *pool, unsigned client)
{
    int64_t known = 1 + (pool->site->shared->clients[client].mailbox.lender != 0);
    int64_t interceptors = 0;
    for (unsigned other = 0; !ct_is_process(client) && other < CT_CLIENTS; other++) {
        known += pool->clients[other].site != NULL;
        interceptors += pool->clients[other].interceptor != NULL;
    }
    /* The quick count may include the threads of clients that have stopped. */
    pid_t pid = pool->clients[client].pid;
    return ct_proc_status(pid, "Threads") != known + interceptors &&
           ct_proc_lasting_threads(pid) != known;
}

void ct_pool_linger(ct_pool *pool, int64_t length)
{
    for (; length > 0; length -= 100) {
        ct_sleep_us(CT_MIN(length, 100) * 1000);
        ct_beat(&pool->site->shared->clients[0]);
    }
}

#define EACH_RUNNING(pool, client)                                                        \
    for (ct_client * (client) = (pool)->clients; (client) < (pool)->clients + CT_CLIENTS; \
         (client)++)                                                                      \
        if ((client)->site)

void ct_pool_settle(ct_pool *pool)
{
    pool->site->shared->barrier.abandoned = true;
    if (pool->site->runtime)
        pool->site->runtime->release();
    EACH_RUNNING (pool, client)
        ct_client_resume(client);
    EACH_RUNNING (pool, client) {
        ct_client_deliver(client);
        ct_client_await(client, 0);
    }
}

void ct_pool_stop_special(ct_pool *pool)
{
    EACH_RUNNING (pool, client) {
        if (client->is_special)
            ct_client_stop(client);
    }
}

void ct_pool_stop(ct_pool *pool)
{
    EACH_RUNNING (pool, client)
        ct_client_stop(client);
}

void ct_client_send(ct_client *client, const ct_batch *batch)
{
    ct_mailbox *mailbox = ct_mailbox_of(client);
    mailbox->batch = *batch;
    /* The locks and the sink that a relayed call passes here are not the store's. */
    const ct_runtime *runtime = ct_runtime_of(client);
    if (client->site->shared->settings.out_of_process && batch->watch == CT_WATCH_POINTS)
        mailbox->batch.watch = runtime && !runtime->obstacle ? CT_WATCH_RUNTIME : CT_WATCH_SYSCALLS;
    mailbox->stopped = false;
    mailbox->reached = 0;
    if (batch->dry_run) {
        mailbox->shuns_breakpoints = false;
        mailbox->point_count = 0;
    }
    atomic_fetch_add(&mailbox->serial, 1);

    uint32_t idle = CT_IDLE;
    if (atomic_compare_exchange_strong(&mailbox->state, &idle, CT_BUSY))
        ct_futex_wake(&mailbox->state);
}

/* Naps, and returns how much of the nap the client slept or ran too. */
static int64_t wait_a_little(const ct_client *client, int64_t length_us)
{
    ct_mailbox *mailbox = ct_mailbox_of(client);
    int64_t used = ct_client_cpu_us(client);
    ct_futex_wait(&mailbox->state, CT_BUSY, length_us);
    if (atomic_load(&mailbox->state) != CT_BUSY)
        return 0;
    return ct_client_asleep(client) ? length_us
                                    : CT_MIN(ct_client_cpu_us(client) - used, length_us);
}

ct_client_state ct_client_await(ct_client *client, int64_t patience_us)
{
    ct_mailbox *mailbox = ct_mailbox_of(client);
    int64_t deadline = patience_us ? ct_elapsed_us() + LONGEST_PATIENCE_US : 0;
    /* Two naps at least, since time that a hypervisor takes away is charged to the client. */
    int64_t nap_us = patience_us / 2 + 1;
    for (int64_t waited = 0;;) {
        uint32_t state = atomic_load(&mailbox->state);
        bool released = atomic_load(&mailbox->released) == atomic_load(&mailbox->serial);
        if (state == CT_IDLE || state == CT_GONE || (state == CT_PAUSED && !released))
            return (ct_client_state)state;
        if (patience_us &&
            (state == CT_BLOCKED || waited >= patience_us || ct_elapsed_us() > deadline))
            return state == CT_BLOCKED ? CT_BLOCKED : CT_BUSY;

        if (patience_us && state == CT_PAUSED)
            ct_futex_wait(&mailbox->state, state, 50); /* it is about to wake, and will not say */
        else if (patience_us)
            waited += wait_a_little(client, CT_MAX(CT_MIN(patience_us - waited, nap_us), 50));
        else
            ct_futex_wait(&mailbox->state, state, 0);
    }
}

void ct_client_await_waking(ct_client *client)
{
    ct_mailbox *mailbox = ct_mailbox_of(client);
    for (int naps = 0;
         naps < 8 && atomic_load(&mailbox->state) == CT_BLOCKED && !ct_client_asleep(client);
         naps++)
        ct_futex_wait(&mailbox->state, CT_BLOCKED, 50);
}

void ct_client_resume(ct_client *client)
{
    ct_mailbox *mailbox = ct_mailbox_of(client);
    uint32_t serial = atomic_load(&mailbox->serial);
    if (atomic_exchange(&mailbox->released, serial) != serial && mailbox->batch.injection.point.nth)
        ct_futex_wake(&mailbox->released);
}

void ct_client_deliver(ct_client *client)
{
    if (client->interceptor)
        ct_interceptor_deliver(client->interceptor);
}
