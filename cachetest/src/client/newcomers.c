#include "client/newcomers.h"

#include "base/futex.h"

static void await(_Atomic uint32_t *flag)
{
    while (!atomic_load(flag))
        ct_futex_wait(flag, false, 0);
}

static void *call_and_stay(void *newcomers)
{
    ct_newcomers *all = newcomers;
    ct_perform(all->caller, all->call);
    ct_futex_set(&all->has_called, true);
    await(&all->dismissed);
    return NULL;
}

bool ct_perform_as_newcomer(ct_newcomers *all, ct_caller *caller, ct_call *call)
{
    if (all->count == CT_NEWCOMER_LIMIT)
        ct_dismiss_newcomers(all);
    all->caller = caller;
    all->call = call;
    all->has_called = false;
    if (pthread_create(&all->threads[all->count], NULL, call_and_stay, all) != 0)
        return false;
    all->count++;
    await(&all->has_called);
    return true;
}

void ct_dismiss_newcomers(ct_newcomers *all)
{
    if (all->count == 0)
        return;
    ct_futex_set(&all->dismissed, true);
    while (all->count > 0)
        pthread_join(all->threads[--all->count], NULL);
    all->dismissed = false;
}
