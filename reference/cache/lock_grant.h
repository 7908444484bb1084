/* A contender's insides, and what it knows of its hold without asking the store. */
#ifndef CACHE_LOCK_GRANT_H
#define CACHE_LOCK_GRANT_H

#include "client.h"

/* How long a hold lasts. It is read before the call that makes it, so it errs on the safe side. */
typedef struct cache_term {
    int64_t steady_end; /* for a machine whose clock is set back */
    cache_time expires; /* as in the row; for one that is suspended, when the steady clock stops */
} cache_term;

typedef struct cache_grant {
    uint64_t number; /* changes with each take, loss and release, so that late news is ignored */
    cache_term term; /* all zeros if the lock is not held */
    int64_t token;   /* 0 until it is drawn */
} cache_grant;

struct cache_lock {
    cache_client *cache;
    cache_key key;
    int64_t ttl_ms;
    uint8_t owner[16];

    pthread_mutex_t mutex;  /* for the rest; never held across a call to the store */
    pthread_cond_t changed; /* the grant has ended, or a keeper is dismissed */
    cache_grant grant;
    int renewals;       /* under way */
    cache_term assured; /* of the first of those: they may reach the store in any order */
    struct cache_keeper *keeper;
};

static inline cache_value cache_lock_owner(const cache_lock *lock)
{
    return (cache_value){lock->owner, sizeof lock->owner};
}

cache_term cache_term_from_now(const cache_lock *lock);

/* Ends the grant, and begins one with this term. */
void cache_grant_replace(cache_lock *lock, cache_term term);

/* These two need the mutex held. No time is left if the lock is not held. */
void cache_grant_end(cache_lock *lock);
int64_t cache_grant_time_left(const cache_lock *lock);

/* Extends the grant of that number. The store must have the method. */
cache_result cache_grant_renew(cache_lock *lock, cache_request *request, uint64_t number);

#endif
