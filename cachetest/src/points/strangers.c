#include "points/strangers.h"

#include "crew/futex.h"

enum {
    OFF,
    SET,
    SPRUNG,
    LONGEST_PAUSE_US = 5000
};

_Atomic uint32_t ct_stranger_snare; /* a futex */
static _Atomic int32_t unlocks_left;
static _Thread_local bool is_hunter;

void ct_hook_stranger(void)
{
    uint32_t set = SET;
    if (is_hunter || atomic_fetch_sub(&unlocks_left, 1) > 0 ||
        !atomic_compare_exchange_strong(&ct_stranger_snare, &set, SPRUNG))
        return;
    ct_futex_wake(&ct_stranger_snare);
    ct_futex_wait(&ct_stranger_snare, SPRUNG, LONGEST_PAUSE_US);
}

void ct_snare_stranger(uint32_t unlocks_to_pass)
{
    is_hunter = true;
    unlocks_left = (int32_t)unlocks_to_pass;
    ct_stranger_snare = SET;
}

bool ct_await_stranger(int64_t limit_us)
{
    ct_futex_wait(&ct_stranger_snare, SET, limit_us);
    return ct_stranger_snare == SPRUNG;
}

void ct_release_stranger(void)
{
    if (atomic_exchange(&ct_stranger_snare, OFF) == SPRUNG)
        ct_futex_wake(&ct_stranger_snare);
}
