/* Calls from many threads, over one child's two pipes. */
#ifndef CT_EXEC_CHANNEL_H
#define CT_EXEC_CHANNEL_H

#include "exec/reply.h"

typedef struct exec_channel exec_channel;

/* Starts and greets the child. On failure *problem is a new string. */
exec_channel *exec_channel_open(const char *command, uint64_t seed,
                                void (*fatal)(const char *message), exec_greeting *greeting,
                                char **problem);
void exec_channel_close(exec_channel *channel);

/*
 * Sends a call and waits for its reply. The request is a JSON object that lacks its id and its
 * closing brace, and is freed here.
 */
void exec_channel_call(exec_channel *channel, GString *request, exec_reply *reply);

#endif
