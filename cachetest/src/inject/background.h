/*
 * Pauses a thread of the store's own, such as a sweeper, just after it has let go of a lock. Some
 * locks call nothing, as Rust's do not. Then it is stepped as it wakes, and paused before an atomic
 * instruction.
 */
#ifndef CT_BACKGROUND_H
#define CT_BACKGROUND_H

#include "base/base.h"

#include <stdatomic.h>

/* Not 0 while the lock functions should call ct_hook_background after each unlock. */
extern _Atomic uint32_t ct_background_trap;
void ct_hook_background(void);

/* The functions that wait call this as they return. */
void ct_hook_waking(const void *return_address);

/* Lets so many points in other threads pass, and pauses the thread that comes to the next. */
void ct_trap_background_thread(uint32_t points_to_pass, bool by_instruction);

/* Returns whether one was caught within so many microseconds. */
bool ct_await_background_thread(int64_t limit_us);

/* It goes on by itself after a few milliseconds, since a call may be waiting for it. */
void ct_release_background_thread(void);

#endif
