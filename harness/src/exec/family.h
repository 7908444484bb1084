/* What the kernel says of a command's processes. It takes no lock. */
#ifndef CT_EXEC_FAMILY_H
#define CT_EXEC_FAMILY_H

#include "base/proc.h"

typedef struct exec_family {
    pid_t members[CT_FAMILY_LIMIT];
    size_t count;
} exec_family;

/* The process, and those that it has started so far. */
exec_family exec_family_of(pid_t pid);

int64_t exec_family_cpu_us(const exec_family *family);

/* Whether there was a moment at which each of their threads slept. */
bool exec_family_is_asleep(const exec_family *family);

#endif
