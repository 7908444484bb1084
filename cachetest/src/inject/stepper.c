#include "inject/stepper.h"

#ifndef __x86_64__

const char *ct_stepper_prepare(const cache_driver *driver)
{
    (void)driver;
    return "this is not an x86-64 processor";
}

void ct_stepper_begin(ct_mailbox *mailbox)
{
    (void)mailbox;
}

void ct_stepper_end(void)
{
}

void ct_stepper_follow(const void *return_address, bool (*visit)(void))
{
    (void)return_address;
    (void)visit;
}

#else

#include "inject/watch.h"
#include "inject/x86.h"

#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    THOROUGH_STEPS = 20000,
    MOST_STEPS = 6000,
    MOST_LIBRARY_STEPS = 1500, /* past this the work is a library's, and locks are the way in */
    SEEN_SIZE = 1 << 16
};

static ct_code code;

/* A process has one. A call that finds it taken is stepped all the way. */
static struct {
    _Atomic bool is_taken;
    _Atomic bool is_set;
    uint8_t *at;
    uint8_t covered;
} breakpoint;

/* The call that this thread is stepping through. */
static _Thread_local struct {
    uint32_t steps;
    uint32_t library_steps;
    uint32_t target;  /* pause at this step; 0 in a dry run */
    uintptr_t anchor; /* the latest of the store's instructions to be reached for the first time */
    uint32_t anchor_step;
    bool set_breakpoint;
} walk;

/* What a thread that is making no call is stepped for. */
static _Thread_local struct {
    bool (*visit)(void);
    uint32_t steps_left;
} followed;

static bool seen[SEEN_SIZE]; /* in a dry run, by address */

static _Thread_local ct_mailbox *volatile stepped;
static volatile sig_atomic_t traps;

static void set_trap_flag(void)
{
    /* Steps over the red zone, which the compiler may be using. */
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; orq %0, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
                     :
                     : "i"(CT_X86_TRAP_FLAG)
                     : "memory", "cc");
}

static void lift_breakpoint(void)
{
    if (atomic_exchange(&breakpoint.is_set, false))
        *breakpoint.at = breakpoint.covered;
}

/* Another thread may have met it too, and lifted it, before this one's handler runs. */
static bool was_breakpoint(const uint8_t *at)
{
    return at == breakpoint.at || ((size_t)(at - code.start) < code.size && *at != CT_X86_INT3);
}

static void give_breakpoint_back(void)
{
    if (!walk.set_breakpoint)
        return;
    walk.set_breakpoint = false;
    lift_breakpoint();
    breakpoint.is_taken = false;
}

/* 6, 8, 12, 16, 24, 32...: enough to land in the middle of a loop or of memcpy. */
static bool is_sample(uint32_t steps)
{
    uint32_t odd = steps ? steps >> __builtin_ctz(steps) : 0;
    return steps >= 6 && steps <= 64 && (odd == 1 || odd == 3);
}

static bool note_step(ct_mailbox *mailbox, const uint8_t *next)
{
    uintptr_t offset = (uintptr_t)next - (uintptr_t)code.start;
    bool in_store = offset < code.size;
    bool first_visit = in_store && !seen[offset % SEEN_SIZE];
    if (first_visit) {
        seen[offset % SEEN_SIZE] = true;
        walk.anchor = code.in_file + offset;
        walk.anchor_step = walk.steps;
    }
    walk.library_steps += !in_store;

    ct_point point = {CT_INSTRUCTION,
                      walk.steps,
                      CT_BEFORE_INSTRUCTION,
                      .acquires = ct_x86_is_atomic(next) || ct_x86_is_syscall(next),
                      .steps = (uint16_t)(walk.steps - walk.anchor_step),
                      .address = walk.anchor};
    bool matters = first_visit ? ct_x86_may_share(next) : is_sample(point.steps);
    if (walk.anchor_step && (matters || (point.acquires && point.steps <= 256)))
        ct_note_point(mailbox, &point);
    if (mailbox->batch.thorough)
        return walk.steps < THOROUGH_STEPS;
    return walk.steps < MOST_STEPS && walk.library_steps < MOST_LIBRARY_STEPS;
}

/* Returns whether to go on stepping. */
static bool step(ct_mailbox *mailbox, const greg_t *registers)
{
    const uint8_t *next =
        (const uint8_t *)registers[REG_RIP]; /* NOLINT(performance-no-int-to-ptr) */
    uintptr_t offset = (uintptr_t)next - (uintptr_t)code.start;
    walk.steps++;
    if (walk.target && offset < code.size) {
        walk.anchor = code.in_file + offset;
        walk.anchor_step = walk.steps;
    }
    if (walk.steps == walk.target) {
        mailbox->stopped_at = mailbox->batch.injection.point;
        if (!mailbox->stopped_at.address) { /* it came from a file */
            mailbox->stopped_at.address = walk.anchor;
            mailbox->stopped_at.steps = (uint16_t)(walk.steps - walk.anchor_step);
        }
        atomic_store(&mailbox->stopped, true);
        stepped = NULL;
        give_breakpoint_back();
        ct_pause(mailbox);
        return false;
    }
    if (ct_x86_ends_stepping(next, registers[REG_RAX])) {
        mailbox->shuns_breakpoints = true;
        return false;
    }
    return walk.target || note_step(mailbox, next);
}

static bool is_the_stores(const void *address)
{
    return (uintptr_t)address - (uintptr_t)code.start < code.size;
}

/* Returns whether to go on stepping. */
static bool follow(const greg_t *registers)
{
    const uint8_t *next = (const uint8_t *)registers[REG_RIP]; /* NOLINT(*-no-int-to-ptr) */
    bool is_visited = is_the_stores(next) && ct_x86_is_atomic(next);
    bool goes_on = !ct_x86_is_syscall(next) && (!is_visited || followed.visit());
    followed.steps_left = goes_on ? followed.steps_left - 1 : 0;
    return followed.steps_left;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    traps++;
    const uint8_t *last = (const uint8_t *)registers[REG_RIP] - 1; /* NOLINT(*-no-int-to-ptr) */
    if (info->si_code == SI_KERNEL && was_breakpoint(last)) {
        if (last == breakpoint.at)
            lift_breakpoint();
        registers[REG_RIP]--;
    } else if (!(registers[REG_EFL] & CT_X86_TRAP_FLAG)) {
        /* The store's own trap: let it do what it would have done. */
        signal(number, SIG_DFL);
        raise(number);
    }
    if (stepped ? step(stepped, registers) : followed.steps_left && follow(registers))
        registers[REG_EFL] |= CT_X86_TRAP_FLAG;
    else
        registers[REG_EFL] &= ~CT_X86_TRAP_FLAG;
}

static int find_code(struct dl_phdr_info *object, size_t size, void *function)
{
    (void)size;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t into = (uintptr_t)function - (object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && into < segment->p_memsz) {
            uintptr_t slack = segment->p_vaddr % page;
            code.start = (uint8_t *)function - into - slack;
            code.in_file = segment->p_vaddr - slack;
            code.size = segment->p_memsz + slack;
            return 1;
        }
    }
    return 0;
}

static void unblock_traps(void)
{
    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &trap, NULL);
}

/* The handler runs on a stack of its own, since a store's runtime may keep small ones. */
void ct_stepper_catch_traps(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
        stack = (stack_t){.ss_size = 256 * CT_KIB};
        stack.ss_sp =
            mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (stack.ss_sp != MAP_FAILED)
            sigaltstack(&stack, NULL);
    }

    unblock_traps();
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
}

const char *ct_stepper_prepare(const cache_driver *driver)
{
    if (CT_THREAD_SANITIZED)
        return "the traps would mislead ThreadSanitizer";
    if (!code.start) {
        dl_iterate_phdr(find_code, driver->get ? (void *)driver->get : (void *)driver->add);
        code.writable = mprotect(code.start, code.size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
        sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO},
                  NULL);
        set_trap_flag();
        getpid();
    }
    return traps ? NULL : "this processor does not trap after each instruction, as under valgrind";
}

ct_code ct_stepper_code(void)
{
    return code;
}

void ct_stepper_begin(ct_mailbox *mailbox)
{
    const ct_point *point = &mailbox->batch.injection.point;
    bool by_breakpoint = point->by_breakpoint && code.writable &&
                         point->address - code.in_file < code.size &&
                         !atomic_exchange(&breakpoint.is_taken, true);
    ct_stepper_catch_traps();
    walk.steps = walk.library_steps = walk.anchor_step = 0;
    walk.target = by_breakpoint ? point->steps + 1U : point->nth;
    if (mailbox->batch.dry_run)
        memset(seen, 0, sizeof seen);
    stepped = mailbox;
    walk.set_breakpoint = by_breakpoint;
    if (by_breakpoint) {
        breakpoint.at = code.start + (point->address - code.in_file);
        breakpoint.covered = *breakpoint.at;
        breakpoint.is_set = true;
        *breakpoint.at = CT_X86_INT3;
    } else {
        set_trap_flag();
    }
}

void ct_stepper_end(void)
{
    stepped = NULL;
    give_breakpoint_back();
}

void ct_stepper_follow(const void *return_address, bool (*visit)(void))
{
    if (!is_the_stores(return_address) || followed.steps_left)
        return;
    unblock_traps();
    followed.visit = visit;
    followed.steps_left = THOROUGH_STEPS;
    set_trap_flag();
}

#endif
