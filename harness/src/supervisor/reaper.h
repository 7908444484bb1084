/* Sees to it that no process that a store starts outlives the command, even after Ctrl-C. */
#ifndef CT_WORKER_REAPER_H
#define CT_WORKER_REAPER_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Adopts orphans from now on, and holds back the signals that would end the command. Returns a
 * descriptor that is readable when a child has ended or such a signal has come.
 */
int reaper_start(void);

/* Empties that descriptor, and returns how many such signals have come in all. */
int reaper_interruptions(void);

/* As waitpid, and it clears up after the child. */
pid_t reaper_wait(pid_t child, int *status, int options);

/* Kills every adopted process in the session, or in any if that is 0, and all that they started. */
void reaper_sweep(pid_t session);

/* Sweeps, and then lets a signal that was held back end the command. */
void reaper_stop(void);

#endif
