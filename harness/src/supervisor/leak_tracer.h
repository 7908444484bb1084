/*
 * Finds where a leak comes from, once it has been measured. The functions that take and give back
 * what is leaked get stand-ins, which keep a balance for each stack. They stay until the process
 * ends.
 */
#ifndef CT_WORKER_LEAK_TRACER_H
#define CT_WORKER_LEAK_TRACER_H

#include "client/shared.h"

/* For ct_trace_leak. */
void trace_leak(ct_shared *shared);

#endif
