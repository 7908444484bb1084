/* Pauses a thread of the store's own, such as a sweeper, just after it has let go of a lock. */
#ifndef CT_BACKGROUND_H
#define CT_BACKGROUND_H

#include "base/base.h"

#include <stdatomic.h>

/* Not 0 while the lock functions should call ct_hook_background after each unlock. */
extern _Atomic uint32_t ct_background_trap;
void ct_hook_background(void);

/* Lets so many unlocks by other threads pass, and pauses the thread that makes the next. */
void ct_trap_background_thread(uint32_t unlocks_to_pass);

/* Returns whether one was caught within so many microseconds. */
bool ct_await_background_thread(int64_t limit_us);

/* It goes on by itself after a few milliseconds, since a call may be waiting for it. */
void ct_release_background_thread(void);

#endif
