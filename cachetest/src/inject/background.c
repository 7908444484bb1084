#include "inject/background.h"

#include "base/futex.h"

enum {
    OFF,
    SET,
    SPRUNG,
    LONGEST_PAUSE_US = 5000
};

_Atomic uint32_t ct_background_trap; /* a futex */
static _Atomic int32_t unlocks_left;
static _Thread_local bool set_the_trap;

void ct_hook_background(void)
{
    uint32_t set = SET;
    if (set_the_trap || atomic_fetch_sub(&unlocks_left, 1) > 0 ||
        !atomic_compare_exchange_strong(&ct_background_trap, &set, SPRUNG))
        return;
    ct_futex_wake(&ct_background_trap);
    ct_futex_wait(&ct_background_trap, SPRUNG, LONGEST_PAUSE_US);
}

void ct_trap_background_thread(uint32_t unlocks_to_pass)
{
    set_the_trap = true;
    unlocks_left = (int32_t)unlocks_to_pass;
    ct_background_trap = SET;
}

bool ct_await_background_thread(int64_t limit_us)
{
    ct_futex_wait(&ct_background_trap, SET, limit_us);
    return ct_background_trap == SPRUNG;
}

void ct_release_background_thread(void)
{
    if (atomic_exchange(&ct_background_trap, OFF) == SPRUNG)
        ct_futex_wake(&ct_background_trap);
}
