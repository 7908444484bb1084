/* A shell command that takes lines and gives replies. One thread may send while one receives. */
#ifndef CT_EXEC_CHILD_H
#define CT_EXEC_CHILD_H

#include "exec/reply.h"

#include <sys/types.h>

#define EXEC_LINE_LIMIT_MIB 128

typedef struct exec_child exec_child;

/* On failure these set *problem to a new string. */
exec_child *exec_child_start(const char *command, char **problem);
bool exec_child_send(exec_child *child, const GString *lines, char **problem);
bool exec_child_receive(exec_child *child, exec_reply *reply, char **problem);

/* Whether there is something to receive within so many microseconds. */
bool exec_child_speaks_within(const exec_child *child, int64_t limit_us);

pid_t exec_child_pid(const exec_child *child);

/* Closes its pipes, kills it unless it exits within the time, and frees it. */
void exec_child_stop(exec_child *child, int patience_ms);

#endif
