/* A program as text that a person can read and edit. docs/replay.md describes the format. */
#ifndef CT_REPLAY_H
#define CT_REPLAY_H

#include "program/program.h"

#define CT_REPLAY_HEADING "cachetest replay"

enum {
    CT_REPLAY_VERSION = 2,
    CT_REPLAY_SIZE_LIMIT = 32 * CT_MIB
};

/* To be freed. The comment is one line of printable ASCII, or NULL. */
char *ct_replay_text(const ct_program *program, const char *comment);

/* Takes any bytes. Returns false, with a problem that names the line, if they are no program. */
bool ct_replay_parse(const char *text, size_t size, ct_program *program, char *problem,
                     size_t capacity);

#endif
