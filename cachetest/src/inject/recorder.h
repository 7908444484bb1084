/* Tells the model of a disk what the system calls of the store's processes do to it. */
#ifndef CT_RECORDER_H
#define CT_RECORDER_H

#include "disk/disk.h"
#include "inject/syscalls.h"

/* A process has one recording at a time, since it runs one case. */
void ct_start_recording(const char *folder, bool out_of_process);
bool ct_is_recording(void);

/* Returns the model, to be freed; or NULL if there was none. */
ct_disk *ct_stop_recording(void);

/* Whether the call would sync anything, as a write does with O_DSYNC. */
bool ct_syscall_syncs(const ct_syscall *call);

/* For a call that is identified, and is about to be made or to meet the action. */
void ct_record_syscall(const ct_syscall *call, ct_action action);

#endif
