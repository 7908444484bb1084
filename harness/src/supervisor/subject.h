/* The store under test, as the command line names it, and what opening it showed. */
#ifndef CT_WORKER_SUBJECT_H
#define CT_WORKER_SUBJECT_H

#include "suite/setup.h"

#include <glib.h>

enum {
    USUAL_RECOVER_S = 30
};

typedef struct subject {
    char *store;         /* as typed: a bundled name or a path; NULL with exec */
    char *plugin;        /* the file that it stands for */
    bool is_fuzz_target; /* that file is a program, which is its own worker */
    char *exec;
    char *target; /* or NULL */
    uint64_t seed;
    ct_depth depth;
    uint32_t shard, shards; /* as in ct_settings */
    gboolean partial;
    ct_deviations allowed;
    gboolean valgrind;
    gboolean verbose;
    gboolean keep;
    char **disrupt; /* the commands, or NULL */
    int64_t recover_s;
    int64_t hang_s;            /* 0 for the default */
    bool skips_repeated_hangs; /* a job that meets a hang that is well known is given up */
    unsigned workers;          /* 0 for the default */
} subject;

/* The words that name the same store again, quoted for a shell and with passwords hidden. */
char *subject_words(const subject *store);

void subject_clear(subject *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(subject, subject_clear)

#endif
