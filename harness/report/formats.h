/* The ways to write a report. */
#ifndef CT_REPORT_FORMATS_H
#define CT_REPORT_FORMATS_H

#include "report/report.h"

typedef void report_writer(FILE *out, const report *r);
report_writer report_text, report_json, report_junit, report_tap, report_html;

/* The text report a piece at a time, so that a failure is shown as soon as it is found. */
typedef struct text_report {
    FILE *out;
    bool colour;
    const case_report *shown[5]; /* one fault fails many cases, and a few tell it */
    size_t shown_count;
} text_report;

void text_report_case(text_report *text, const case_report *c);
void text_report_end(const text_report *text, const report *r);

/* A failure's calls, its usual cause and how to repeat it, indented by two. */
void print_failure(FILE *out, const case_report *c, bool colour);
char *failure_text(const case_report *c);

#endif
