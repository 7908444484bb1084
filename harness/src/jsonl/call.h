/* One line of a history. */
#ifndef CT_JSONL_CALL_H
#define CT_JSONL_CALL_H

#include "jsonl/history.h"

/* Adds the call that the text describes, or says what is wrong with it. text[size] is NUL. */
bool history_add_call(history *calls, guint64 line, const char *text, size_t size, GError **error);

/* Sets the error to "line N: ...", and returns false. */
bool history_refuse(GError **error, guint64 line, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
