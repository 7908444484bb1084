/* An earlier run's report must not pass for this one's, however this one ends. */
#ifndef CT_REPORT_STALE_H
#define CT_REPORT_STALE_H

/*
 * Removes the reports that --output and --html name. It reads the arguments itself, since they may
 * be about to be refused. A file that is no report stays: it may have been named by mistake.
 */
void remove_stale_reports(char *const *argv);

#endif
