#include "inject/coverage.h"

#ifndef __x86_64__

void ct_coverage_reset(const cache_driver *driver)
{
    (void)driver;
}

void ct_coverage_resume(void)
{
}

void ct_coverage_suspend(void)
{
}

uint32_t ct_coverage_gain(void)
{
    return 0;
}

bool ct_coverage_works(void)
{
    return false;
}

#else

#include "inject/stepper.h"
#include "inject/x86.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum {
    OLD_STEPS = 48, /* a jump through a table or a pointer may lead from old code back to new */
    STUB_STEPS = 3, /* from a call to the library that it is meant for */
    LIBRARY_STEPS = 1500,
    LONGEST_INSTRUCTION = 15
};

typedef enum mark {
    UNKNOWN,
    AWAITED, /* it has a breakpoint */
    SEEN
} mark;

static struct {
    ct_code code;
    uint8_t *original;
    uint8_t *marks; /* one for each byte of the code */
    _Atomic uint32_t gain;
    _Atomic bool works, is_armed;
    struct sigaction steppers;
} cover;

/* The step before this one. */
static struct {
    uintptr_t at, stack;
    uintptr_t stores_stack;            /* as at the store's latest instruction */
    uint32_t old_steps, library_steps; /* since its latest new one */
} last;

static size_t offset_of(uintptr_t address)
{
    return address - (uintptr_t)cover.code.start;
}

static void await(uintptr_t address)
{
    size_t at = offset_of(address);
    if (at >= cover.code.size || cover.marks[at] != UNKNOWN || cover.original[at] == CT_X86_INT3)
        return;
    cover.marks[at] = AWAITED;
    if (cover.is_armed)
        cover.code.start[at] = CT_X86_INT3;
}

static void arm(bool armed)
{
    const uint8_t *end = cover.marks + cover.code.size;
    cover.is_armed = armed;
    for (const uint8_t *each = cover.marks; (each = memchr(each, AWAITED, (size_t)(end - each)));
         each++) {
        ptrdiff_t at = each - cover.marks;
        cover.code.start[at] = armed ? CT_X86_INT3 : cover.original[at];
    }
}

static void see(size_t at)
{
    if (cover.marks[at] == AWAITED)
        cover.code.start[at] = cover.original[at];
    cover.marks[at] = SEEN;
    cover.gain++;
    last.old_steps = last.library_steps = 0;
    const uint8_t *ways[2];
    if (ct_x86_branches(cover.code.start + at, ways)) {
        await((uintptr_t)ways[0]);
        await((uintptr_t)ways[1]);
    }
}

/* Stepping may stop before a call returns. A call is known by the address that it has pushed. */
static void await_the_return(uintptr_t next, uintptr_t stack)
{
    if (stack == last.stack - sizeof stack && next - last.at > LONGEST_INSTRUCTION) {
        uintptr_t pushed = *(const uintptr_t *)stack; /* NOLINT(performance-no-int-to-ptr) */
        if (pushed - last.at <= LONGEST_INSTRUCTION)
            await(pushed);
    }
    last.at = next;
    last.stack = stack;
}

/* Returns whether to go on stepping. A library is followed only to see what it asks the kernel. */
static bool step(const greg_t *registers)
{
    uintptr_t next = (uintptr_t)registers[REG_RIP], stack = (uintptr_t)registers[REG_RSP];
    size_t at = offset_of(next);
    await_the_return(next, stack);
    if (at < cover.code.size && cover.marks[at] != SEEN)
        see(at);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (ct_x86_ends_stepping((const uint8_t *)next, registers[REG_RAX])) {
        arm(false);
        cover.works = false;
        return false;
    }
    if (at >= cover.code.size)
        return stack <= last.stores_stack && last.old_steps <= 1 + STUB_STEPS &&
               last.library_steps++ < LIBRARY_STEPS;
    last.stores_stack = stack;
    return last.old_steps++ < OLD_STEPS;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    size_t at = offset_of((uintptr_t)registers[REG_RIP] - 1);
    if (info->si_code == SI_KERNEL && at < cover.code.size && cover.original[at] != CT_X86_INT3) {
        registers[REG_RIP]--;
        last.stack = 0;
    } else if (!(registers[REG_EFL] & CT_X86_TRAP_FLAG)) {
        cover.steppers.sa_sigaction(number, info, context);
        return;
    }
    if (step(registers))
        registers[REG_EFL] |= CT_X86_TRAP_FLAG;
    else
        registers[REG_EFL] &= ~CT_X86_TRAP_FLAG;
}

void ct_coverage_reset(const cache_driver *driver)
{
    cover.code = ct_stepper_code();
    /* Where the kit is linked with the store, their code cannot be told apart. */
    cover.works = cover.code.writable && offset_of((uintptr_t)on_trap) >= cover.code.size;
    if (!cover.works)
        return;
    cover.marks = memset(ct_resize(cover.marks, cover.code.size, 1), UNKNOWN, cover.code.size);
    cover.original =
        memcpy(ct_resize(cover.original, cover.code.size, 1), cover.code.start, cover.code.size);
    await((uintptr_t)driver->get);
    await((uintptr_t)driver->set);
    await((uintptr_t)driver->add);
    await((uintptr_t)driver->delete_key);
    await((uintptr_t)driver->delete_if);
}

void ct_coverage_resume(void)
{
    if (!cover.works)
        return;
    ct_stepper_catch_traps();
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &cover.steppers);
    arm(true);
}

void ct_coverage_suspend(void)
{
    if (!cover.steppers.sa_sigaction)
        return;
    arm(false);
    sigaction(SIGTRAP, &cover.steppers, NULL);
    cover.steppers.sa_sigaction = NULL;
}

uint32_t ct_coverage_gain(void)
{
    return atomic_exchange(&cover.gain, 0);
}

bool ct_coverage_works(void)
{
    return cover.works;
}

#endif
