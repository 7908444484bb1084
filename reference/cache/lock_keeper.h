/*
 * Keeps one grant alive in the background. One thread renews it, and another watches its term, so
 * that the work is told in time even while a renewal is stuck in the store.
 */
#ifndef CACHE_LOCK_KEEPER_H
#define CACHE_LOCK_KEEPER_H

#include "lock_grant.h"

/* Stops the lock's keeper, if it has one, and waits for a renewal or a callback under way. */
void cache_keeper_dismiss(cache_lock *lock);

#endif
