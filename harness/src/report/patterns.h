/* Choosing cases: by globs on the command line, and by a file of known failures. */
#ifndef CT_PATTERNS_H
#define CT_PATTERNS_H

#include <glib.h>
#include <stdbool.h>

/* A pattern is a case's id, a glob or a promise, in any letter case. */
bool any_pattern_matches(char *const *patterns, const char *id);

/* Trims each pattern. Returns whether each matches some case, or says which does not. */
bool accept_patterns(const char *option, char *const *patterns);

typedef enum expectation {
    MUST_PASS,
    MAY_FAIL,
    MUST_FAIL
} expectation;

#define KNOWN_FINDING "finding "

/*
 * A pattern a line, or KNOWN_FINDING and a name; after a ? for what may go either way. # starts a
 * comment. Returns a table from each case's id and each such entry to its expectation, or NULL and
 * a problem to be freed.
 */
GHashTable *known_failing_parse(const char *text, size_t size, char **problem);

/* The same from a file. Returns NULL having said why. */
GHashTable *known_failing_read(const char *path);

/* The table may be NULL. */
expectation expectation_of(GHashTable *known, const char *id);

#endif
