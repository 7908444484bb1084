/* What the files of a session share. */
#ifndef CT_WORKER_SLOTS_H
#define CT_WORKER_SLOTS_H

#include "supervisor/session.h"
#include "supervisor/worker.h"

typedef struct slot {
    worker worker;
    const ct_case_def *def; /* of the job under way, or NULL */
    void *tag;
    int64_t began_us;
    uint64_t pulse;
    int64_t still_us; /* since the pulse last changed */
    int start_error;
} slot;

struct session {
    const subject *store;
    ct_settings settings;
    store_facts facts;
    bool drives_clock; /* libfaketime reaches the store's own clock */
    unsigned hangs[CT_OPERATION_COUNT];
    bool hurries;
    bool server_answered; /* the store may have a server, and it worked as the session opened */
    int signals;
    int disrupter; /* a socket to it, or -1 */
    bool disruption_failed;
    int heeded_interruptions;
    slot slots[SESSION_WORKER_LIMIT];
    GPtrArray *secrets;
    GArray *leftovers; /* of space_name: those whose worker died before it could drop them */
    job_result result;
    const slot *echoed; /* whose job the latest line of --verbose was from, or NULL */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): each is a name */
#define EACH_SLOT(s, each) \
    for (slot *each = (slot *)(s)->slots; each < (s)->slots + SESSION_WORKER_LIMIT; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each makes the session's result of the slot's job, and frees the slot. */
job_result *slot_conclude(session *s, slot *ended, bool died);
job_result *slot_conclude_death(session *s, slot *ended, int status);

/* With --verbose, shows what the job has printed: its whole lines, or at its end all. */
void slot_echo(session *s, slot *busy, bool has_ended);

/* For --keep. */
bool keeps_files_of(const session *s, const ct_case_def *def);

/* The store may have written over a name, and only our own spaces may be touched. */
bool is_our_space(const char *name);

/* Notes the spaces that a job left on its shared state, to be dropped when the session closes. */
void session_keep_leftovers(session *s, ct_shared *shared);

/* Waits for news from any worker, for a tenth of a second at most, and reaps those that ended. */
void session_attend(session *s);

#endif
