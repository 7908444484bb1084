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
 * closing brace, and is freed here. A call that pauses is resumed when on_pause returns.
 */
void exec_channel_call(exec_channel *channel, GString *request,
                       void (*on_pause)(const exec_pause *pause), exec_reply *reply);

/* The rest are as in ct_runtime. The trap is only for a thread that calls alone. */
bool exec_channel_is_asleep(const exec_channel *channel);
int64_t exec_channel_cpu_us(const exec_channel *channel);
void exec_channel_trap(exec_channel *channel, uint32_t nth);
const char *exec_channel_await_trap(exec_channel *channel, int64_t sleep_us);
void exec_channel_release(exec_channel *channel);

#endif
