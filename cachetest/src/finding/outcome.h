/* How a case ended. It holds no pointers, so it can cross from the store's process. */
#ifndef CT_OUTCOME_H
#define CT_OUTCOME_H

#include "contract/violation.h"
#include "finding/counterexample.h"
#include "oracle/blame.h"

/* Ways of searching. A report says which were in force, and why any was not. */
typedef enum ct_technique {
    CT_AT_LOCKS,
    CT_AT_SYSCALLS,
    CT_IN_SINK,
    CT_BY_INSTRUCTION,
    CT_THROUGH_THE_BRIDGE,
    CT_STRESS,
    CT_PROCESSES,
    CT_KILLS,
    CT_POWER_CUTS,
    CT_DISRUPTIONS,
    CT_FAILING_IO,
    CT_FAKE_CLOCK,
    CT_HEAP_WATCH,
    CT_TECHNIQUE_COUNT
} ct_technique;

typedef struct ct_technique_use {
    bool used;
    bool is_forbidden; /* the obstacle is this machine, and not the kind of store */
    char obstacle[120];
} ct_technique_use;

/* Lawful, but worth a note. */
typedef enum ct_habit {
    CT_WAITS_PAST_TIMEOUT,
    CT_KEEPS_DELETED_KEYS,
    CT_LEAVES_FILES,
    CT_FOLDER_GROWS,
    CT_LEAVES_ZOMBIES,
    CT_HABIT_COUNT
} ct_habit;

typedef enum ct_status {
    CT_RUNNING,
    CT_PASS,
    CT_FAIL,
    CT_SKIP,
    CT_NO_VERDICT
} ct_status;

/* A choice of calls, by their places in the history. */
typedef struct ct_selection {
    uint32_t calls[CT_LINE_LIMIT];
    size_t count;
} ct_selection;

typedef struct ct_failure {
    ct_violation violation;
    uint8_t op;        /* of the failing call; CT_NOTE if no one call is at fault */
    bool needs_locks;  /* it takes an add or a delete_if to show */
    char message[640]; /* one line: what went wrong, or why the case was skipped */
    char hint[240];    /* the usual cause, where the failure says more than its case does */
    char stacks[1200]; /* lines, of a crash, a hang or a leak; the command fills them in */
    ct_selection shown;
    uint32_t failing; /* that call's place in the history */
    char remark[160]; /* what stands beside it */
    ct_counterexample counterexample;
    ct_blame blame;
    ct_deviations tolerated; /* in the job that failed */
} ct_failure;

/* How much of its plan a case got through. */
typedef struct ct_coverage {
    uint64_t planned;
    uint64_t ran;
    bool is_split;  /* other shards have some of its programs */
    bool cut_short; /* by the cap on its time */
} ct_coverage;

typedef struct ct_outcome {
    ct_status status;
    bool checker_gave_up; /* so it is not the machine that left it with no verdict */
    ct_failure failure;
    ct_coverage programs;
    ct_technique_use techniques[CT_TECHNIQUE_COUNT];
    char notes[CT_HABIT_COUNT][200]; /* what was seen of each habit, or empty */
} ct_outcome;

/* Whether the job is to be run again, with its deviation tolerated, to see what else is wrong. */
static inline bool ct_deviated(const ct_outcome *outcome)
{
    return outcome->status == CT_FAIL && outcome->failure.blame.deviation;
}

/* What is tolerated when it is. */
static inline ct_deviations ct_past(const ct_failure *deviation)
{
    return deviation->tolerated | CT_JUST(deviation->blame.deviation);
}

static inline bool ct_is_allowed(const ct_failure *failure, ct_deviations allowed)
{
    return allowed & CT_JUST(failure->blame.deviation);
}

/* Whether what a job found when it was run again is the truth behind an earlier deviation. */
bool ct_supersedes(const ct_failure *later, const ct_failure *deviation);

const char *ct_technique_name(ct_technique technique);
const char *ct_habit_name(ct_habit habit);

#endif
