/* What a run found, and what follows from it. Each format is a view of this. */
#ifndef CT_REPORT_H
#define CT_REPORT_H

#include "findings/triage.h"
#include "report/patterns.h"
#include "supervisor/session.h"
#include "terminal/cli.h"

typedef enum case_status {
    PASSED,
    FAILED,
    SKIPPED,
    UNDECIDED,
    KNOWN_FAILURE,
    UNEXPECTED_PASS,
    UNEXPECTED_SKIP,
    ALLOWED, /* it showed nothing but deviations that the user accepts */
    CASE_STATUS_COUNT
} case_status;

typedef struct case_report {
    const ct_case_def *def;
    size_t place; /* in the catalogue */
    const char *promise;
    case_status status;
    ct_outcome outcome;
    bool died;
    bool hung;
    char *last_words;                 /* or NULL */
    char *again;                      /* the command that repeats it */
    finding *found;                   /* if it broke its promise */
    const struct case_report *leader; /* the case whose finding stands for that cause */
    char name[48];                    /* of the finding that it leads */
    double seconds;
    ct_case_def lone; /* the def of what is no case of the catalogue's, such as a replay file */
} case_report;

typedef struct report {
    const subject *store;
    store_facts facts;
    GPtrArray *outcomes; /* of case_report, by place; a case has one more for each deviation */
    GPtrArray *cases;    /* the gravest outcome of each */
    GPtrArray *findings; /* of the cases that lead those with the same cause, the worst first */
    size_t counts[CASE_STATUS_COUNT];
    char notes[CT_HABIT_COUNT][sizeof((ct_outcome *)NULL)->notes[0]];
    uint64_t calls;    /* 0 if they were not counted */
    bool whole;        /* no case was left out */
    unsigned required; /* the uses that decide the exit status, each a bit; or 0 */
    double seconds;
} report;

#define EACH_CASE_IN(array, each)                                         \
    for (const case_report *(each), **each##_at = (void *)(array)->pdata; \
         (void **)each##_at < (array)->pdata + (array)->len && ((each) = *each##_at); each##_at++)

#define EACH_CASE(r, each) EACH_CASE_IN((r)->cases, each)
#define EACH_OUTCOME(r, each) EACH_CASE_IN((r)->outcomes, each)
#define EACH_FINDING(r, each) EACH_CASE_IN((r)->findings, each)

/* What stands for a promise in the case of a replay file that has not failed. */
extern const char replay_heading[];

#define EACH_NOTE(r, habit)                                        \
    for (ct_habit(habit) = 0; (habit) < CT_HABIT_COUNT; (habit)++) \
        if ((r)->notes[habit][0])

/* By ct_depth, and then NULL. */
extern const char *const depth_names[];

void report_init(report *r, const subject *store, const store_facts *facts);
void report_clear(report *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(report, report_clear)

/* A case that has deviated is added again, once it has been run past that. */
const case_report *report_add(report *r, const job_result *result, expectation expected);

/*
 * Adds what is no case of the catalogue's, under a heading such as "replay". With a finding, which
 * it takes over, it has failed.
 */
case_report *report_add_lone(report *r, const char *heading, const char *id, case_status status,
                             const char *message, finding *found);

/* The first that is seen of each habit stays. */
void report_take_notes(report *r, const ct_outcome *outcome);

void report_restate(report *r, const case_report *added, case_status status);

/* Takes back the failure of a case that has been added. It is then undecided. */
void report_excuse(report *r, const case_report *added, const char *cause);

/* Once the cases have run. With a folder, it saves each finding; false if it could not. */
bool report_sort_findings(report *r, session *s, triage_effort effort, const char *folder);

/* As the JSON report spells it: "pass", "known-failure" and so on. */
const char *case_status_name(case_status status);

/* Whether the store broke the case's promise, known to, allowed to or not. */
bool case_broke(const case_report *c);

/* Whether a failure ended its search. A deviation does not. */
bool case_was_stopped(const case_report *c);

/* Whether the case makes the exit status 1. */
bool case_fails_the_run(const case_report *c);

/* The usual cause of a failure, or NULL where it would mislead. */
const char *case_hint(const case_report *c);

/* Whether the outcome is of another case than the leader's, and that case's first under it. */
bool case_follows(const report *r, const case_report *c, const case_report *leader);

/* The case as its finding tells it: shrunk, with the hint that then fits. It owns nothing. */
case_report finding_view(const case_report *leader);

/* What the cases of a finding, or with NULL of all, have in common; NULL if nothing stands out. */
char *report_in_common(const report *r, const case_report *leader);

/* How many of the promise's cases have each status. Returns the one that sums them up. */
case_status report_promise(const report *r, const char *promise,
                           size_t counts[static CASE_STATUS_COUNT]);

/* How many cases make the exit status 1. */
size_t report_failures(const report *r);

/* "pass", "fail" or "undecided", and the exit status that goes with it. */
const char *report_verdict(const report *r);
int report_exit_status(const report *r);

/* "141 passed, 2 failed, 30 skipped". */
char *report_counts_text(const size_t counts[static CASE_STATUS_COUNT]);

/* "shared, durable, values up to 16 MiB". */
char *report_claims(const report *r);

/* "393 of 822 planned", and why not all. */
char *report_coverage(const report *r);

/* Whether any case used the technique, and what kept any from it. */
ct_technique_use report_technique(const report *r, ct_technique technique);

#endif
