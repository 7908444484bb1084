/* Where a report goes, and in which format: the options that run, fuzz and replay share. */
#ifndef CT_REPORT_OUTPUTS_H
#define CT_REPORT_OUTPUTS_H

#include "report/formats.h"

typedef struct outputs {
    char *format_text;
    int format;
    char *file; /* or NULL for standard output */
    char *html; /* or NULL */
} outputs;

/* clang-format off */
#define OUTPUT_OPTIONS(o) \
    {"format", 0, 0, G_OPTION_ARG_STRING, &(o)->format_text, \
     "text (the default), json, junit or tap", "FORMAT"}, \
    {"output", 0, 0, G_OPTION_ARG_FILENAME, &(o)->file, \
     "Write the report there, and text to standard output", "FILE"}, \
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &(o)->html, "Also write the report as a page", "FILE"}
/* clang-format on */

/*
 * After parsing. Returns false, having said why, if a report cannot be written, or would overwrite
 * the store's files or one in used. Those and the reports' own are added to it, to be freed.
 */
bool outputs_accept(outputs *o, const subject *store, GPtrArray *used);

/* Returns false, having said why, if a file could not be written. */
bool outputs_write(const outputs *o, const report *r, report_writer *as_text);

bool report_save(const char *path, report_writer *write, const report *r);

/* Only a broken promise outranks a file that could not be written. */
int exit_status_of(const report *r, bool all_was_written);

void outputs_clear(outputs *o);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outputs, outputs_clear)

#endif
