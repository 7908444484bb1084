/* Reads the words, numbers, strings and times of a replay file. A mistake ends it, by longjmp. */
#ifndef CT_SCANNER_H
#define CT_SCANNER_H

#include "base/base.h"

#include <setjmp.h>
#include <stdnoreturn.h>

typedef struct ct_scanner {
    const char *at;
    const char *end;
    size_t line;
    char *problem;
    size_t capacity;
    jmp_buf exit;
} ct_scanner;

noreturn void ct_scan_fail(ct_scanner *s, const char *format, ...) CT_PRINTF(2);

/* Fails, saying what should have come next and what did. */
noreturn void ct_scan_fail_expecting(ct_scanner *s, const char *wanted);

/* Moves past blank lines and comments, and returns whether anything is left. */
bool ct_scan_to_next_line(ct_scanner *s);
bool ct_scan_at_line_end(ct_scanner *s);

/* Each takes what comes next only if it is that, in any letter case. A word has to end there. */
bool ct_scan_mark(ct_scanner *s, const char *mark);
bool ct_scan_word(ct_scanner *s, const char *word);

/* Whether one of the characters comes next. It is not taken. */
bool ct_scan_sees(ct_scanner *s, const char *characters);

/* Reads a word made of the alphabet's capitals, in any letter case. */
void ct_scan_letters(ct_scanner *s, char *word, size_t capacity, const char *alphabet);

uint64_t ct_scan_number(ct_scanner *s, uint64_t least, uint64_t most);

/* Reads a string as ct_quote writes it, and returns its size. */
size_t ct_scan_string(ct_scanner *s, uint8_t *bytes, size_t most);

/* "150ms", and "+1d-1ms". */
int64_t ct_scan_length(ct_scanner *s);
int64_t ct_scan_offset(ct_scanner *s);

/* Reads a time as ct_time_text writes it, and returns how far that is from T. */
int64_t ct_scan_time(ct_scanner *s);

#endif
