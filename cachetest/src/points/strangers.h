/* Pauses a thread of the store's own, such as a sweeper, just after it has let go of a lock. */
#ifndef CT_STRANGERS_H
#define CT_STRANGERS_H

#include "base/base.h"

#include <stdatomic.h>

/* Not 0 while the lock functions should call ct_hook_stranger after each unlock. */
extern _Atomic uint32_t ct_stranger_snare;
void ct_hook_stranger(void);

/* Lets so many unlocks by other threads pass, and pauses the thread that makes the next. */
void ct_snare_stranger(uint32_t unlocks_to_pass);

/* Returns whether one was caught within so many microseconds. */
bool ct_await_stranger(int64_t limit_us);

/* It goes on by itself after a few milliseconds, since a call may be waiting for it. */
void ct_release_stranger(void);

#endif
