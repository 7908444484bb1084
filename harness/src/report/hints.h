/* The usual cause of a failure: only where it fits, and in the words of the store's language. */
#ifndef CT_REPORT_HINTS_H
#define CT_REPORT_HINTS_H

#include "report/report.h"

/* Each leaves the hint to show, or none, in the failure: the case's, and then its finding's. */
void choose_hint(const subject *store, case_report *c);
void choose_finding_hint(const subject *store, const case_report *leader, const ct_cause *unshrunk);

#endif
