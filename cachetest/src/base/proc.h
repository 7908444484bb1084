/* What /proc says of a process or a thread. Only the last three allocate or take a lock. */
#ifndef CT_PROC_H
#define CT_PROC_H

#include "base/base.h"

#include <sys/types.h>

enum {
    CT_FAMILY_LIMIT = 16
};

/* The number on a line of /proc/PID/status, such as "Threads"; -1 if there is none. */
int64_t ct_proc_status(pid_t pid, const char *field);

/* How many processes the kernel has killed for lack of memory, on the whole machine; or -1. */
int64_t ct_proc_memory_kills(void);

/* Whether the thread waits for something other than a processor or a disk, or is gone. */
bool ct_thread_asleep(pid_t thread);

/* Whether that holds for each of the process's threads. */
bool ct_process_asleep(pid_t pid);

/* Whether the signal would now run a handler on the thread. */
bool ct_thread_catches(pid_t thread, int signal);

/* Writes how a process ended, from its wait status: "crashed with SIGSEGV", "called exit(0)". */
void ct_ending_text(char *text, size_t capacity, int wait_status);

/* A thread of the kit's that nobody waits for has this name, as do those that it starts. */
#define CT_HELPER_NAME "cachetest-help"

/* How many threads the process has, but for such helpers and those that are exiting. */
int64_t ct_proc_lasting_threads(pid_t pid);

/* How many descriptors the process has open. */
int64_t ct_proc_descriptors(pid_t pid);

/* Fills in the children that the process's first thread started, and returns how many. */
size_t ct_proc_children(pid_t pid, pid_t *children, size_t capacity);

/* The same for the process itself, those children, theirs and so on. */
size_t ct_proc_family(pid_t pid, pid_t family[static CT_FAMILY_LIMIT]);

/* Calls the function for each thread of the process, and of all its descendants. */
void ct_proc_each_thread(pid_t pid, void (*visit)(pid_t thread, void *context), void *context);

/* How many of its descendants have ended, and have not been waited for. */
int64_t ct_proc_zombies(pid_t pid);

/* Of this process, without what is only reserved, as 64 MiB is for each of malloc's arenas. */
int64_t ct_proc_mapped_bytes(void);

#endif
