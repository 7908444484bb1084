/* Reads the words, numbers, strings and times of a replay file. A mistake ends it, by longjmp. */
#ifndef FUZZ_SCANNER_H
#define FUZZ_SCANNER_H

#include "base/base.h"

#include <setjmp.h>
#include <stdnoreturn.h>

typedef struct fuzz_scanner {
    const char *at;
    const char *end;
    size_t line;
    char *problem;
    size_t capacity;
    jmp_buf exit;
} fuzz_scanner;

noreturn void ct_scan_fail(fuzz_scanner *s, const char *format, ...) CT_PRINTF(2);

/* Fails, saying what should have come next and what did. */
noreturn void ct_scan_fail_expecting(fuzz_scanner *s, const char *wanted);

/* Moves past blank lines and comments, and returns whether anything is left. */
bool ct_scan_to_next_line(fuzz_scanner *s);
bool ct_scan_at_line_end(fuzz_scanner *s);

/* Each takes what comes next only if it is that, in any letter case. A word has to end there. */
bool ct_scan_mark(fuzz_scanner *s, const char *mark);
bool ct_scan_word(fuzz_scanner *s, const char *word);

uint64_t ct_scan_number(fuzz_scanner *s, uint64_t least, uint64_t most);

/* Reads a string as ct_quote writes it, and returns its size. */
size_t ct_scan_string(fuzz_scanner *s, uint8_t *bytes, size_t most);

/* Reads a time as ct_time_text writes it, and returns how far that is from T. */
int64_t ct_scan_time(fuzz_scanner *s);

#endif
