/* Programs from text and back, for tests. */
#ifndef CT_TESTS_PROGRAMS_H
#define CT_TESTS_PROGRAMS_H

#include "program/replay.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

#define HEADING "cachetest replay 2\n"

/* It lasts until the next call. */
static inline ct_program *parsed(const char *text)
{
    static ct_program program;
    char problem[256] = "";
    ct_replay_parse(text, strlen(text), &program, problem, sizeof problem);
    assert_string_equal(problem, "");
    return &program;
}

/* The same, for a few steps with no heading. */
static inline ct_program *steps_of(const char *steps)
{
    char text[2048];
    CT_FORMAT(text, HEADING "%s", steps);
    return parsed(text);
}

static inline void assert_reads(const ct_program *program, const char *expected)
{
    char *text = ct_replay_text(program, NULL);
    assert_string_equal(text, expected);
    free(text);
}

#endif
