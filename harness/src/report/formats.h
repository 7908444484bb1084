/* The ways to write a report. */
#ifndef CT_REPORT_FORMATS_H
#define CT_REPORT_FORMATS_H

#include "report/report.h"

typedef void report_writer(FILE *out, const report *r);
report_writer report_text, report_json, report_junit, report_tap, report_html;

/* A failure's calls, its usual cause and how to repeat it, indented by two. */
void print_failure(FILE *out, const case_report *c, bool colour);
char *failure_text(const case_report *c);

/* The same for each outcome of the case that is a trouble or an allowed deviation. */
char *case_text(const report *r, const case_report *c);

/* The same for a finding, with how often it came back and where it is saved. */
void print_finding(FILE *out, const report *r, const case_report *leader, bool colour);
char *finding_text(const report *r, const case_report *leader);

/* A line for each, after the margin. */
void print_notes(FILE *out, const report *r, const char *margin);

/* Each that report_add_lone added, unless it passed with nothing to say. */
void print_lone_cases(FILE *out, const report *r);

#endif
