/* Programs from text and back, for tests. */
#ifndef FUZZ_TESTS_PROGRAMS_H
#define FUZZ_TESTS_PROGRAMS_H

#include "program/replay.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

#define HEADING "cachetest replay 1\n"

/* It lasts until the next call. */
static inline fuzz_program *parsed(const char *text)
{
    static fuzz_program program;
    char problem[256] = "";
    ct_fuzz_replay_parse(text, strlen(text), &program, problem, sizeof problem);
    assert_string_equal(problem, "");
    return &program;
}

static inline void assert_reads(const fuzz_program *program, const char *expected)
{
    char *text = ct_fuzz_replay_text(program, NULL);
    assert_string_equal(text, expected);
    free(text);
}

#endif
