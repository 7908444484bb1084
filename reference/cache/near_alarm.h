/*
 * Tells every near cache on a store that a message was lost. The alarm is one row in L2, so it
 * needs neither the channel that failed nor its raiser to live on. Each near cache reads the row
 * every second, and empties its L1 when it has changed.
 */
#ifndef CACHE_NEAR_ALARM_H
#define CACHE_NEAR_ALARM_H

#include "near_table.h"

typedef struct cache_alarm {
    cache_table *l1;
    cache_key key;
    cache_ticker watcher;
    _Atomic uint64_t seen; /* the row's value, or 0 for none */
    atomic_bool owed;      /* the watcher is to raise it */
} cache_alarm;

/* Stop it even if this fails. */
cache_result cache_alarm_start(cache_alarm *alarm, cache_table *l1, cache_request *request);

/* Raises one that is still owed. */
void cache_alarm_stop(cache_alarm *alarm);

/* Takes at most a second. If L2 fails, that is logged and the alarm is owed. */
void cache_alarm_raise(cache_alarm *alarm);

#endif
