/* Bytes and times as reports and replay files spell them. */
#ifndef CT_TEXT_H
#define CT_TEXT_H

#include "base/base.h"

#include <stdio.h>

/*
 * Writes bytes as a quoted string of printable ASCII, with escapes such as \n and \xff. What
 * does not fit is cut, with "..." after the closing quote.
 */
void ct_quote(char *text, size_t capacity, const void *bytes, size_t size);

/* Writes a time relative to origin: "T", "T+2s", "T-1ms", "T+1h30m", "T+2s-1ms". */
void ct_time_text(char *text, size_t capacity, int64_t time, int64_t origin);

/* "until T+2s", or for INT64_MAX "forever". */
void ct_expiry_text(char *text, size_t capacity, int64_t expires, int64_t origin);

#endif
