/*
 * The calls that prove a failure, already put into words. Every report draws from this, whether
 * the calls came from a case, a race, the fuzzer or a history file. It holds no pointers, so it
 * can cross from the store's process to the command's, and its text is printable ASCII.
 */
#ifndef CT_COUNTEREXAMPLE_H
#define CT_COUNTEREXAMPLE_H

#include "base/text.h"

#include <stdio.h>

enum {
    CT_LINE_LIMIT = 24
};

typedef struct ct_line {
    uint64_t number;  /* which call of the case it was, or its line in a file; 0 for a note */
    char who[24];     /* "thread 2", "process 1", "client 7"; empty if there was one caller */
    char method[12];  /* "add", "close"; empty for a note */
    char key[12];     /* "k1" */
    char args[160];   /* "\"holder\" until T+2s", or the text of a note */
    char at[32];      /* "at T+2s" */
    char answer[320]; /* "ok", "miss", "\"holder\"", "error: disk full", "never returned" */
    char remark[240]; /* "expected a miss", "paused after pthread_mutex_unlock" */
    bool failing;
    int64_t start;   /* in a timeline, on any one clock */
    int64_t end;     /* INT64_MAX if it never returned */
    char place[480]; /* lines: "paused at store.c:57 in store_add, before write", and its callers */
} ct_line;

typedef struct ct_counterexample {
    bool timeline; /* the calls overlapped, so start and end matter */
    size_t count;
    ct_line lines[CT_LINE_LIMIT];
    char legend[480]; /* what the short names stand for, where it matters: "k1 = 00ff..." */
} ct_counterexample;

/* Prints the calls in aligned columns, indented by two, with bars beside them in a timeline. */
void ct_counterexample_print(FILE *out, const ct_counterexample *counterexample, bool colour);

/* A line that is neither a call nor part of the timeline, such as "... 40 more calls". */
bool ct_line_is_note(const ct_line *line);

/* The line at fault, which the case's message then repeats; or NULL. */
const ct_line *ct_failing_line(const ct_counterexample *counterexample);

/*
 * How many distinct starts and ends come before the time. Bars are drawn by rank, so that a call
 * of a microsecond shows as plainly beside one of a second as beside another like it.
 */
size_t ct_counterexample_rank(const ct_counterexample *counterexample, int64_t time);

#endif
