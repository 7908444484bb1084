/* A program as text that a person can read and edit. docs/fuzzing.md describes the format. */
#ifndef FUZZ_REPLAY_H
#define FUZZ_REPLAY_H

#include "program/program.h"

#define FUZZ_REPLAY_HEADING "cachetest replay"

enum {
    FUZZ_REPLAY_VERSION = 1,
    FUZZ_REPLAY_SIZE_LIMIT = 4 * CT_MIB
};

/* To be freed. The comment is one line of printable ASCII, or NULL. */
char *ct_fuzz_replay_text(const fuzz_program *program, const char *comment);

/* Takes any bytes. Returns false, with a problem that names the line, if they are no program. */
bool ct_fuzz_replay_parse(const char *text, size_t size, fuzz_program *program, char *problem,
                          size_t capacity);

/* What k1, k2 and so on stand for, unless the file says otherwise. */
static inline cache_key fuzz_usual_key(size_t index)
{
    return ct_plain_key(index);
}

#endif
