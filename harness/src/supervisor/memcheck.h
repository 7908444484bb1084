/* Reads the error with which valgrind ended a worker. */
#ifndef CT_WORKER_MEMCHECK_H
#define CT_WORKER_MEMCHECK_H

#include <glib.h>

/* Its first line is the error. Process ids, addresses and the kit's own frames are left out. */
char *memcheck_report(const char *printed);

#endif
