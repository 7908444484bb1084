/* A failure and the program that brings it about: reproducing it, shrinking it and saving it. */
#ifndef CT_FINDINGS_FINDING_H
#define CT_FINDINGS_FINDING_H

#include "search/cause.h"
#include "supervisor/session.h"

typedef struct finding {
    ct_failure failure;
    bool died, hung;
    bool was_disrupted;
    char *last_words;    /* or NULL */
    ct_history *history; /* as it was first found, and only as long as it needs to be */
    ct_program *program; /* likewise short; NULL if the failure has no schedule */
    ct_cause cause;

    bool is_shrunk;   /* as far as it will go, and not only as far as there was time for */
    unsigned tries;   /* in new processes: of its program, or else of its case, */
    unsigned repeats; /* and how many of those failed alike */
    char *path;       /* of its replay file, or else of its history; or NULL */
} finding;

/* From a job that failed. Its program is the one that was under way. */
finding *finding_new(const job_result *result, const cache_traits *traits);
void finding_free(finding *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(finding, finding_free)

/* Adds to the findings of one job, which is run again after each deviation, and takes it over. */
void findings_add(GPtrArray *findings, finding *found);

/* Runs a saved program in a process of its own. Returns NULL only after an interruption. */
const job_result *replay_program(session *s, const ct_program *program, ct_deviations tolerated);

/*
 * Each stops at the deadline, which is by ct_elapsed_us. The first looks for a program that fails
 * alike in a new space, and shrinks it. It returns false, and leaves the finding, if there is none.
 */
bool finding_shrink(finding *found, session *s, int64_t deadline_us);

/*
 * If its calls fail in a plainer form too, in whatever way, that gives it its cause: one after
 * another, on values in place of counters, or with different owners.
 */
void finding_look_for_a_plainer_cause(finding *found, session *s, int64_t deadline_us);

/* Runs it once more, to learn where in the store's source its injections come. */
void finding_locate(finding *found, session *s);

/* Replays it as from its file, up to so many times, and counts. That locates it too. */
void finding_confirm(finding *found, session *s, unsigned times, int64_t deadline_us);

/* Gives the finding a new file in the folder, or returns false having said why not. */
bool finding_save(finding *found, const cache_traits *traits, const char *folder);

/* Whether the folder could be made and written in; if not, says why. Touches nothing. */
bool can_save_in(const char *folder);

#endif
