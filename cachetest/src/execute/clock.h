/*
 * A case's time. For most stores it is a number that the case moves at will. A store with its own
 * clock is driven through libfaketime where that reaches it, and is otherwise waited for.
 */
#ifndef CT_CLOCK_H
#define CT_CLOCK_H

#include "execute/case.h"

/*
 * Starts the injected clock at the origin, or for 0 well ahead of the machine's. Returns the T that
 * a program would count from, and makes it the T of reports.
 */
cache_time ct_clock_reset(ct_case *t, cache_time origin);

/* T, for a program that starts today and names no origin. */
cache_time ct_usual_origin(void);

/* A driven clock is moved on to where T always falls in its second. Returns the time. */
cache_time ct_clock_align(ct_case *t);

cache_time ct_now(const ct_case *t);

/* Whether time moves for free: by injection or by libfaketime. */
bool ct_clock_jumps(const ct_case *t);

/* By how much a row may die early: 0, unless that deviation is tolerated. */
int64_t ct_may_die_early(const ct_case *t);

/*
 * How long past an expiry a search waits, if the expiry is not what it is about. Where that costs
 * nothing it is past any late expiry, so that no race or fault is mistaken for one.
 */
int64_t ct_clearance(const ct_case *t);

/* A lifetime that is cheap to wait out. */
int64_t ct_moment(const ct_case *t);

/* For a row that should still be live when it reaches the store, and expire at once. */
int64_t ct_shortest_life(const ct_case *t);

/* The first time at which a row that was written with the expiry has to be dead. */
cache_time ct_dead_by(const ct_case *t, cache_time expires);

bool ct_can_reach(const ct_case *t, cache_time time);

/* Moves to the time, or skips the case if it cannot. A store's own clock never moves back. */
void ct_move_to(ct_case *t, cache_time time);

/* Rows that expire by this may lapse by the machine's clock while a space is in use. */
cache_time ct_lapsed_by_machine(const ct_case *t);

#endif
