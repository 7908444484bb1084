/* Builds one self-contained page: no scripts, and nothing fetched from anywhere. */
#ifndef CT_REPORT_HTML_H
#define CT_REPORT_HTML_H

#include "contract/deviation.h"
#include "finding/counterexample.h"

#include <glib.h>

/* Starts a page. verdict is "pass", "fail" or "undecided", and subject is what was judged. */
GString *html_begin(const char *verdict, const char *subject);

/* The format is markup, with %s and %zu only. The strings stay text, whatever their bytes. */
void html_add(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A status such as "pass", as a coloured label. */
void html_status(GString *page, const char *status);

/* numbering heads the column of the calls' numbers: "#" or "line". */
void html_counterexample(GString *page, const ct_counterexample *counterexample,
                         const char *numbering);

/* What the deviation is, and the flag that accepts it. Nothing for none. */
void html_deviation(GString *page, ct_deviation deviation);

/* Ends the page, writes it and frees it. */
void html_end(GString *page, FILE *out);

#endif
