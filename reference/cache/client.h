/* The client's insides, and the keys of its rows. */
#ifndef CACHE_CLIENT_H
#define CACHE_CLIENT_H

#include "flights.h"
#include "ticker.h"

struct cache_client {
    const cache_driver *driver;
    void *store;
    bool owns_store, manual_ticks;
    bool store_is_private; /* no other client can reach it */
    cache_client *annex;   /* NULL unless only other clients in this process can */
    cache_client *lessor;  /* whose store takes this client's leases: itself, or its annex */
    cache_hooks hooks;
    cache_ticker pruner;
    cache_flights flights;
};

/* SHA-256 of the kind, a NUL and the name. */
cache_key cache_key_of(const char *kind, const char *name);

/* For a row that serves another: the same, with the other's key as the name. */
cache_key cache_key_beside(const char *kind, const cache_key *other);

#endif
