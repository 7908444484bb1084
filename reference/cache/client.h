/* The client's insides, and its calls to the store. */
#ifndef CACHE_CLIENT_H
#define CACHE_CLIENT_H

#include "flights.h"
#include "ticker.h"

struct cache_client {
    const cache_driver *driver;
    void *store;
    bool owns_store, manual_ticks;
    cache_hooks hooks;
    cache_ticker pruner;
    cache_flights flights;
};

/* SHA-256 of the kind, a NUL and the name. */
cache_key cache_key_of(const char *kind, const char *name);

/* Readies a call with what is left of the request's deadline. */
void cache_call_begin(const cache_client *cache, const cache_request *request, cache_call *call);

/* Passes on CACHE_OK and CACHE_NO, and makes anything else the request's error. */
cache_result cache_call_end(cache_request *request, cache_call *call, cache_result result);

/* The store's methods, within the request's deadline. */
cache_result cache_store_get(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_buffer *bytes);
cache_result cache_store_set(cache_client *cache, cache_request *request, const cache_key *key,
                             const cache_buffer *bytes, cache_time expires);
cache_result cache_store_add(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_value value, cache_time expires, cache_time now);
cache_result cache_store_delete(cache_client *cache, cache_request *request, const cache_key *key);

/* For a call that goes on without the store: moves an error from the request to the log. */
cache_result cache_tolerate(cache_client *cache, cache_request *request, const char *what,
                            cache_result result);

#endif
