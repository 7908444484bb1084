#include "search/reproduce.h"

#include "search/sweep.h"

enum {
    SWEPT_INJECTIONS = 3, /* the last of a program */
    FEW_POINTS = 4,
    SOME_INSTRUCTIONS = 40,
    POINTS_OF_A_PAIR = 16,
    AMPLE_PATIENCE_US = 700
};

_Static_assert(sizeof(ct_reproduction) <= sizeof((ct_shared *)NULL)->payload, "it is a payload");

static void sweep_one(ct_case *t, ct_reproduction *task, ct_step *step, ct_watch watch)
{
    const ct_injection saved = step->injection;
    ct_aim aim = {watch, CT_CHOICE_LIMIT, .exhaustive = true};
    if (!task->thorough && saved.point.by_breakpoint)
        return; /* the same address is the same point, whatever the steps before it */
    if (!task->thorough && saved.point.name[0])
        aim = (ct_aim){watch, watch == CT_WATCH_INSTRUCTIONS ? SOME_INSTRUCTIONS : FEW_POINTS,
                       .name = saved.point.name};
    aim.exhaustive &= task->thorough;
    step->injection.point = (ct_point){0};
    ct_sweep(t, &task->program, &aim);
    step->injection = saved;
}

/* Its own kind of point goes first. A fault has only the one kind. */
static void sweep_each_kind(ct_case *t, ct_reproduction *task, ct_step *step)
{
    const ct_injection *injection = &step->injection;
    bool by_instruction = injection->point.kind == CT_BEFORE_INSTRUCTION;
    bool is_named_syscall = injection->point.kind == CT_BEFORE_SYSCALL && !task->thorough;
    /* An open passes thousands of locks, which would crowd its system calls out. */
    if (!by_instruction && (is_named_syscall || !ct_is(step->op, CT_METHOD)))
        sweep_one(t, task, step, CT_WATCH_SYSCALLS);
    if (is_named_syscall)
        return;
    sweep_one(t, task, step, by_instruction ? CT_WATCH_INSTRUCTIONS : CT_WATCH_POINTS);
    if ((task->thorough || !injection->point.name[0]) && !ct_actions[injection->action].fits)
        sweep_one(t, task, step, by_instruction ? CT_WATCH_POINTS : CT_WATCH_INSTRUCTIONS);
}

static void sweep_both(ct_case *t, ct_program *program, ct_step *first, ct_step *second)
{
    bool by_instruction = first->injection.point.kind == CT_BEFORE_INSTRUCTION;
    first->injection.point = second->injection.point = (ct_point){0};
    ct_sweep(t, program, &(ct_aim){CT_WATCH_POINTS, POINTS_OF_A_PAIR});
    if (by_instruction)
        ct_sweep(t, program, &(ct_aim){CT_WATCH_INSTRUCTIONS, CT_CHOICE_LIMIT});
}

static void reproduce(ct_case *t)
{
    ct_reproduction *task = (ct_reproduction *)t->shared->payload;
    ct_program *program = &task->program;
    t->shared->tainted |= task->is_last;
    t->shared->locates = task->locates;
    t->deadline_us = INT64_MAX / 2;
    t->pace.extra_us = task->thorough ? AMPLE_PATIENCE_US : 0;
    ct_try(t, program);

    ct_step *injected[SWEPT_INJECTIONS];
    size_t count = 0;
    for (size_t i = program->count; i-- > 0 && count < SWEPT_INJECTIONS;) {
        if (program->steps[i].injection.action)
            injected[count++] = &program->steps[i];
    }
    t->deadline_us = ct_elapsed_us() + (task->thorough ? CT_MINUTE : CT_SECOND) * 1000;
    for (size_t i = 0; i < count; i++)
        sweep_each_kind(t, task, injected[i]);
    if (count > 1 && task->thorough)
        sweep_both(t, program, injected[1], injected[0]);
}

const ct_case_def ct_reproduce_job = {"reproduce", reproduce,
                                      .needs = CT_ANY_METHOD | CT_SHOWS_ALL};
const ct_case_def ct_reproduce_concurrent_job = {
    "reproduce-concurrent", reproduce, .needs = CT_ANY_METHOD | CT_SHOWS_ALL | CT_REAL_CLOCK};
