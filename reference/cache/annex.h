/*
 * A table for leases and guards that would take a bounded store's room from its values. It serves
 * only stores that no other process reaches. The process has one, since nothing tells which
 * handles lead to one store; where they do not, a name that they share may be loaded once more.
 */
#ifndef CACHE_ANNEX_H
#define CACHE_ANNEX_H

#include "client.h"

/* A client of the table, fit for the calls in store_calls.h. NULL if out of memory. */
cache_client *cache_annex_open(const cache_hooks *hooks);

/* Takes NULL too. */
void cache_annex_close(cache_client *annex);

#endif
