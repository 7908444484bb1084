/*
 * The process that runs the --disrupt commands for the workers, as execute/disruption.h says.
 *
 * It is no descendant of this one. So a server that a command starts is not cleared away with the
 * session, and `end` is run even if the session is killed.
 */
#ifndef CT_WORKER_DISRUPTER_H
#define CT_WORKER_DISRUPTER_H

#include "supervisor/session.h"

/* Does nothing without a command. Returns false, having said why, if it cannot start. */
bool disrupter_start(session *s);

/*
 * For when no worker is disrupting: waits until `end` has returned, or for one more Ctrl-C. Says so
 * if a command has failed.
 */
void disrupter_settle(session *s);

#endif
