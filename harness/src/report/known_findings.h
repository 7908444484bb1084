/* Known failures that name findings, whose cases may differ from seed to seed. */
#ifndef CT_REPORT_KNOWN_FINDINGS_H
#define CT_REPORT_KNOWN_FINDINGS_H

#include "report/report.h"

/* Each takes a table from known_failing_parse, or NULL. */
bool names_any_finding(GHashTable *known);

/* Once findings are sorted. In a whole run, one that is listed and was not found is a failure. */
void report_heed_known_findings(report *r, GHashTable *known);

/* Writes the file of known failures under which the run would pass. */
void report_known_failing(FILE *out, const report *r);

#endif
