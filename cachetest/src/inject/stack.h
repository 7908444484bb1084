/*
 * Finds the store's frames on a thread's stack. Nothing here allocates, since a thread that is
 * paused or has crashed may hold malloc's lock. Turning addresses into names is left to the
 * command.
 */
#ifndef CT_STACK_H
#define CT_STACK_H

#include "base/base.h"
#include "contract/place.h"

#include <stdatomic.h>
#include <sys/types.h>

enum {
    CT_STACK_DEPTH = 64,
    CT_STACK_LIMIT = 8
};

/* An address within each frame's instruction, the innermost first. */
typedef struct ct_trace {
    size_t depth;
    uintptr_t at[CT_STACK_DEPTH];
} ct_trace;

/* Of the calling thread. In a signal handler, it starts at what the signal interrupted. */
void ct_trace_take(ct_trace *trace);

/*
 * Writes the frames as ct_place has them, or nothing if none is the store's. The kit's are left
 * out, and of a library's all but the one that was called. Returns whether the kit called the
 * store.
 */
bool ct_trace_write(const ct_trace *trace, char frames[static CT_FRAMES_SIZE]);

/* Both at once. */
bool ct_write_stack(char frames[static CT_FRAMES_SIZE]);

/* Whether the file is one of the machine's libraries, and so not the store's own code. */
bool ct_is_system_library(const char *path);

typedef struct ct_stack {
    bool is_in_a_call; /* or else its thread is the store's own */
    char frames[CT_FRAMES_SIZE];
} ct_stack;

typedef struct ct_stacks {
    _Atomic uint32_t answers; /* a futex: how many threads have looked at their stacks */
    _Atomic uint32_t count;   /* of those with frames of the store's; it may pass the limit */
    ct_stack of[CT_STACK_LIMIT];
} ct_stacks;

/* From now on a thread adds its stack when it crashes, calls exit or is asked to. */
void ct_report_stacks_to(ct_stacks *stacks);

/* Asks a thread of any process, and returns false if it would not hear. */
bool ct_ask_for_stack(pid_t thread);

/* Takes the answer from a thread that was asked, and goes on running. */
void ct_take_back_stack(char frames[static CT_FRAMES_SIZE]);

#endif
