/* The library's ways to cache a load, behind one interface. */
#ifndef LAYERS_H
#define LAYERS_H

#include "adapter.h"

#include <cachetest/near.h>

/* A client and its near cache, which stand for one process of an application. */
typedef struct instance {
    cache_client *cache;
    cache_near *near;
} instance;

typedef struct layer {
    const char *name;
    bool uses_leases; /* and so makes no promise in the cases that docs/cache.md lists */
    bool is_near;
    cache_result (*read)(instance *in, cache_request *request, const char *name, cache_bytes *value,
                         cache_load *load, void *user);
    cache_result (*invalidate)(instance *in, cache_request *request, const char *name);
    cache_result (*put)(instance *in, cache_request *request, const char *name,
                        const cache_bytes *value); /* optional */
} layer;

/* NULL if the target names none. */
const layer *layer_named_in(const cache_config *config);

#endif
