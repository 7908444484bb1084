/* One line on standard error that is redrawn in place, and only if that is a terminal. */
#ifndef CT_PROGRESS_H
#define CT_PROGRESS_H

#include <glib.h>

void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Call before printing anything else. */
void progress_hide(void);

#endif
