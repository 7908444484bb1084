#include "layers.h"

#include <cachetest/entry.h>

enum {
    TTL_MS = 20000,
    STALE_MS = 7200000,
};

static cache_result remember(instance *in, cache_request *request, const char *name,
                             cache_bytes *value, cache_load *load, void *user)
{
    return cache_remember(in->cache, request, name, TTL_MS, &cache_raw, value, load, user);
}

static cache_result delete_value(instance *in, cache_request *request, const char *name)
{
    return cache_delete(in->cache, request, name);
}

static cache_result set_value(instance *in, cache_request *request, const char *name,
                              const cache_bytes *value)
{
    return cache_set(in->cache, request, name, TTL_MS, &cache_raw, value);
}

/* Names fall into 16 groups, by their last letter. */
static const char *tag_of(const char *name)
{
    return name + NAME_SIZE - 2;
}

/* No stale_on_error_ms: on a clock that stands still, a killed refresher is waited for for ever. */
#define POLICY_FOR(name)                                                 \
    (cache_policy)                                                       \
    {                                                                    \
        .ttl_ms = TTL_MS, .stale_ms = STALE_MS, .tags = (const char *[]) \
        {                                                                \
            "everything", tag_of(name), NULL                             \
        }                                                                \
    }

static cache_result remember_entry(instance *in, cache_request *request, const char *name,
                                   cache_bytes *value, cache_load *load, void *user)
{
    return cache_entry_remember(in->cache, request, name, &POLICY_FOR(name), &cache_raw, value,
                                load, user, NULL);
}

static cache_result delete_entry(instance *in, cache_request *request, const char *name)
{
    return cache_entry_delete(in->cache, request, name);
}

static cache_result set_entry(instance *in, cache_request *request, const char *name,
                              const cache_bytes *value)
{
    return cache_entry_set(in->cache, request, name, &POLICY_FOR(name), &cache_raw, value);
}

static cache_result invalidate_group(instance *in, cache_request *request, const char *name)
{
    return cache_invalidate_tag(in->cache, request, tag_of(name));
}

static cache_result get_near(instance *in, cache_request *request, const char *name,
                             cache_bytes *value, cache_load *load, void *user)
{
    return cache_near_get(in->near, request, name, TTL_MS, &cache_raw, value, load, user, NULL);
}

static cache_result invalidate_near(instance *in, cache_request *request, const char *name)
{
    return cache_near_invalidate(in->near, request, name);
}

static cache_result put_near(instance *in, cache_request *request, const char *name,
                             const cache_bytes *value)
{
    return cache_near_put(in->near, request, name, TTL_MS, &cache_raw, value, NULL);
}

static const layer layers[] = {
    {"remember", .uses_leases = true, .read = remember, delete_value, set_value},
    {"entries", .read = remember_entry, delete_entry, set_entry},
    {"tags", .read = remember_entry, invalidate_group},
    {"near", .uses_leases = true, .is_near = true, get_near, invalidate_near, put_near},
};

const layer *layer_named_in(const cache_config *config)
{
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++)
        if (target_has(config, layers[i].name))
            return &layers[i];
    return NULL;
}
