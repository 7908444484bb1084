#include "inject/background.h"

#include "base/futex.h"
#include "inject/stepper.h"

enum {
    OFF,
    SET,
    SPRUNG,
    LONGEST_PAUSE_US = 5000
};

_Atomic uint32_t ct_background_trap; /* a futex */
static _Atomic int32_t points_left;
static _Atomic bool is_by_instruction;
static _Thread_local bool set_the_trap;

void ct_hook_background(void)
{
    uint32_t set = SET;
    if (set_the_trap || atomic_fetch_sub(&points_left, 1) > 0 ||
        !atomic_compare_exchange_strong(&ct_background_trap, &set, SPRUNG))
        return;
    ct_futex_wake(&ct_background_trap);
    ct_futex_wait(&ct_background_trap, SPRUNG, LONGEST_PAUSE_US);
}

static bool at_an_atomic_instruction(void)
{
    ct_hook_background();
    return ct_background_trap == SET;
}

void ct_hook_waking(const void *return_address)
{
    if (ct_background_trap == SET && is_by_instruction && !set_the_trap)
        ct_stepper_follow(return_address, at_an_atomic_instruction);
}

void ct_trap_background_thread(uint32_t points_to_pass, bool by_instruction)
{
    is_by_instruction = by_instruction;
    set_the_trap = true;
    points_left = (int32_t)points_to_pass;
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
