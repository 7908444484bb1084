/* The store's methods, within a request's deadline and with its errors. */
#ifndef CACHE_STORE_CALLS_H
#define CACHE_STORE_CALLS_H

#include "client.h"

/* Readies a call with what is left of the request's deadline. */
void cache_call_begin(const cache_client *cache, const cache_request *request, cache_call *call);

/* Passes on CACHE_OK and CACHE_NO, and makes anything else the request's error. */
cache_result cache_call_end(cache_request *request, cache_call *call, cache_result result);

/* For a call that goes on without the store: moves an error from the request to the log. */
cache_result cache_tolerate(cache_client *cache, cache_request *request, const char *what,
                            cache_result result);

cache_traits cache_store_traits(const cache_client *cache);

/* Appends the row's value to the bytes. */
cache_result cache_store_get(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_buffer *bytes);

/* The same, for a caller that can go on without: CACHE_NO if the store fails or time is up. */
cache_result cache_store_look(cache_client *cache, const cache_request *request,
                              const cache_key *key, cache_buffer *bytes);

/* Reads a row that holds exactly size bytes. Any other is CACHE_NO. */
cache_result cache_store_get_fixed(cache_client *cache, cache_request *request,
                                   const cache_key *key, void *bytes, size_t size);

/* CACHE_OK if the row is live and holds the value. */
cache_result cache_store_holds(cache_client *cache, cache_request *request, const cache_key *key,
                               cache_value value);

cache_result cache_store_set(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_value value, cache_time expires);
cache_result cache_store_delete(cache_client *cache, cache_request *request, const cache_key *key);

/* A cache needs neither method. On a store that lacks one, it is a get and then a write. */
cache_result cache_store_add(cache_client *cache, cache_request *request, const cache_key *key,
                             cache_value value, cache_time expires);
cache_result cache_store_delete_if(cache_client *cache, cache_request *request,
                                   const cache_key *key, cache_value value);

/* A driver of ABI 1 ends before these two methods. */
bool cache_store_can_extend(const cache_client *cache);
bool cache_store_can_increment(const cache_client *cache);

/* The error for a store that lacks a method, as in "a counter needs the store's increment". */
cache_result cache_store_lacks(const cache_client *cache, cache_request *request,
                               const char *feature, const char *method);

cache_result cache_store_extend(cache_client *cache, cache_request *request, const cache_key *key,
                                cache_value value, cache_time expires);
cache_result cache_store_increment(cache_client *cache, cache_request *request,
                                   const cache_key *key, int64_t by, cache_time expires,
                                   int64_t *total);

/*
 * Writes the value in place of the one that was found, or of none if that is NULL. CACHE_NO if
 * another has come since. The key is empty for a moment, and stays so after an error.
 */
cache_result cache_store_replace(cache_client *cache, cache_request *request, const cache_key *key,
                                 const cache_buffer *found, cache_value value, cache_time expires);

#endif
