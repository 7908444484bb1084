/* A program as a replay file's text, for tests with cmocka and without. */
#ifndef FUZZ_TESTS_PROGRAM_TEXT_H
#define FUZZ_TESTS_PROGRAM_TEXT_H

#include "program/replay.h"

/* To be freed. */
static inline char *text_of(const fuzz_program *program)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    ct_fuzz_replay_write(out, program, NULL);
    fclose(out);
    return text;
}

#endif
