/*
 * The calls that prove a failure, already put into words. Every report draws from this, whether
 * the calls came from a case, a race, the fuzzer or a history file. It holds no pointers, so it
 * can cross from the store's process to the command's, and its text is printable ASCII.
 */
#ifndef CT_EXHIBIT_H
#define CT_EXHIBIT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    CT_EXHIBIT_LIMIT = 24
};

typedef struct ct_exhibit_line {
    uint64_t number;  /* which call of the case it was, or its line in a file; 0 for a note */
    char who[24];     /* "thread 2", "process 1", "client 7"; empty if there was one caller */
    char method[12];  /* "add", "close"; empty for a note */
    char key[12];     /* "k1" */
    char args[160];   /* "\"holder\" until T+2s", or the text of a note */
    char at[32];      /* "at T+2s" */
    char answer[320]; /* "ok", "miss", "\"holder\"", "error: disk full", "never returned" */
    char remark[160]; /* "expected a miss", "paused after pthread_mutex_unlock" */
    bool culprit;
    int64_t start; /* in a timeline, on any one clock */
    int64_t end;   /* INT64_MAX if it never returned */
} ct_exhibit_line;

typedef struct ct_exhibit {
    bool timeline; /* the calls overlapped, so start and end matter */
    size_t count;
    ct_exhibit_line lines[CT_EXHIBIT_LIMIT];
    char legend[480]; /* what the short names stand for, where it matters: "k1 = 00ff..." */
} ct_exhibit;

/* Prints the calls in aligned columns, indented by two, with bars beside them in a timeline. */
void ct_exhibit_print(FILE *out, const ct_exhibit *exhibit, bool colour);

/* A line that is neither a call nor part of the timeline, such as "... 40 more calls". */
bool ct_exhibit_is_note(const ct_exhibit_line *line);

/* The line at fault, which the case's message then repeats; or NULL. */
const ct_exhibit_line *ct_exhibit_culprit(const ct_exhibit *exhibit);

/*
 * How many distinct starts and ends come before the time. Bars are drawn by rank, so that a call
 * of a microsecond shows as plainly beside one of a second as beside another like it.
 */
size_t ct_exhibit_rank(const ct_exhibit *exhibit, int64_t time);

/*
 * Writes bytes as a quoted string of printable ASCII, with escapes such as \n and \xff. What
 * does not fit is cut, with "..." after the closing quote.
 */
void ct_quote(char *text, size_t capacity, const void *bytes, size_t size);

/* Writes a time relative to origin: "T", "T+2s", "T-1ms", "T+1h30m", "T+2s-1ms". */
void ct_time_text(char *text, size_t capacity, int64_t time, int64_t origin);

#endif
