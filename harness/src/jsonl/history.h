/* A recorded history: one JSON object a line, as docs/histories.md describes. */
#ifndef CT_JSONL_H
#define CT_JSONL_H

#include "checker/checker.h"
#include "finding/counterexample.h"
#include "jsonl/names.h"

#include <glib.h>

enum {
    HISTORY_LINE_LIMIT = 16 * 1024 * 1024, /* bytes */
    HISTORY_CALL_LIMIT = 10 * 1000 * 1000
};

/* What a file says of a call that the checker has no use for. */
typedef struct history_source {
    guint64 line;
    gint64 client;
    gint64 total; /* exactly, however wrong */
} history_source;

typedef struct history {
    GArray *events;     /* of ct_event; never empty */
    GArray *sources;    /* of history_source, one for each event */
    GArray *faults;     /* of bool, likewise: whether its I/O is known to have failed */
    names *keys;        /* an event's key is its number here */
    names *values;      /* an event's value is its number here, plus one */
    GArray *first_uses; /* of guint, by key: the first event with a value or a total, plus one */
    guint clients;
} history;

/* Both return NULL for bad input, with an error that names the line and the cause. */
history *history_read(FILE *in, GError **error);
history *history_parse(const void *data, size_t size, GError **error);

void history_free(history *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(history, history_free)

/* Puts the witness's calls into words, numbered by their lines. */
void history_counterexample(const history *calls, const ct_witness *witness,
                            ct_counterexample *counterexample);

#endif
