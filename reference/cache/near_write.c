/* A near cache's put and invalidate: L2, then L1, then a message to the other instances. */
#include "codec.h"
#include "lease.h"
#include "near_state.h"
#include "request.h"
#include "store_calls.h"

enum {
    MAX_TRIES = 1000 /* each lost one is another writer's win, unless the store is broken */
};

typedef struct change {
    cache_near *near;
    cache_request *request;
    const char *name;
    cache_key key;
    cache_activity *turn;
    cache_version message; /* newer than every row that the change replaces */
} change;

/* Takes the name's turn, and the given version or a new one of the kind. */
static bool begin(change *c, const cache_version *given, const char *kind)
{
    cache_near *near = c->near;
    c->key = cache_near_key(c->name);
    c->turn = cache_flights_begin_write(&near->cache->flights, c->request, &c->key);
    if (!c->turn)
        return false;
    c->message =
        given ? *given : cache_version_mint(&near->mint, kind, cache_now(&near->cache->hooks));
    if (near->announce)
        near->announce(near->options.user, c->request, c->name);
    return true;
}

/* Publishes also after a failed write, which may have taken effect. That error comes first. */
static cache_result end(change *c, cache_result written)
{
    cache_near *near = c->near;
    cache_flights_end_write(&near->cache->flights, c->turn);
    cache_request spare = {.deadline = c->request->deadline};
    cache_result published =
        cache_near_publish(near, written == CACHE_OK ? c->request : &spare, c->name, &c->message);
    return written == CACHE_OK ? published : written;
}

/* Put */

typedef struct put {
    cache_buffer *row;
    cache_row_header header;
    int64_t ttl_ms;
    bool minted;    /* the version is the library's, which may move it */
    bool contested; /* a try has been lost, so what L2 holds came during this call */
    bool lost;      /* L2 holds a newer put */
} put;

/*
 * A put always beats a load. One that mints also beats what was there before it, whatever the clock
 * that wrote that. Otherwise the newer version wins.
 */
static bool loses_to(const put *p, const cache_version *held)
{
    return !cache_version_has_kind(held, CACHE_LOAD_KIND) && (!p->minted || p->contested) &&
           cache_version_newer(held, &p->header.version);
}

/* CACHE_NO if another writer came between the read and the write. */
static cache_result try_put(change *c, put *p, cache_buffer *found)
{
    cache_client *cache = c->near->cache;
    cache_result stored = cache_store_get(cache, c->request, &c->key, found);
    if (stored == CACHE_ERROR)
        return CACHE_ERROR;
    if (found->out_of_memory)
        return cache_out_of_memory(c->request);
    cache_row_header held;
    if (cache_row_read_header(found, &held)) {
        p->lost = loses_to(p, &held.version);
        if (p->lost)
            return CACHE_OK;
        cache_version_outrank(&c->message, &held.version, c->near->mint.node);
    }
    if (p->minted)
        p->header.version = c->message;
    p->header.expires = cache_near_expiry(c->near, p->ttl_ms);
    cache_row_write_header(p->row, &p->header);
    return cache_store_replace(cache, c->request, &c->key, stored == CACHE_OK ? found : NULL,
                               cache_buffer_from(p->row, 0), p->header.expires);
}

static cache_result put_in_l2(change *c, put *p)
{
    if (cache_lease_revoke(c->near->cache, c->request, &c->key) != CACHE_OK)
        return CACHE_ERROR;
    for (int tries = 0; tries < MAX_TRIES; tries++, p->contested = true) {
        cache_buffer found;
        cache_buffer_init(&found);
        cache_result result = try_put(c, p, &found);
        cache_buffer_clear(&found);
        if (result != CACHE_NO)
            return result;
        if (cache_check(c->near->cache, c->request) != CACHE_OK)
            return CACHE_ERROR;
    }
    return cache_fail(c->request, CACHE_CAUSE_STORE, "the store would not replace the row");
}

static cache_result put_row(change *c, int64_t ttl_ms, cache_buffer *row,
                            const cache_version *given)
{
    if (!begin(c, given, CACHE_PUT_KIND))
        return CACHE_ERROR;
    put p = {.row = row, .header.version = c->message, .ttl_ms = ttl_ms, .minted = !given};
    cache_result result = put_in_l2(c, &p);
    if (result == CACHE_OK && !p.lost)
        cache_table_insert(&c->near->l1, c->turn, row, &p.header.version, p.header.expires);
    else
        cache_table_drop(&c->near->l1, &c->key);
    return end(c, result);
}

cache_result cache_near_put(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, const void *value,
                            const char *version)
{
    cache_version given;
    if (version && !cache_version_parse(version, &given))
        return cache_fail(request, CACHE_CAUSE_INVALID,
                          "a version is three letters and then 11 base-62 digits");
    if (cache_check_ttl(request, ttl_ms) != CACHE_OK)
        return CACHE_ERROR;
    cache_buffer row;
    cache_buffer_init(&row);
    cache_row_begin(&row);
    cache_result result = cache_encode(request, codec, value, &row);
    if (result == CACHE_OK)
        result = put_row(&(change){near, request, name}, ttl_ms, &row, version ? &given : NULL);
    cache_buffer_clear(&row);
    return result;
}

/* Invalidate */

/* A faster clock may have minted the row's version, and only a newer message evicts its copies. */
static void outrank_l2(change *c)
{
    cache_client *cache = c->near->cache;
    cache_request half = cache_half_of(&cache->hooks, c->request);
    cache_call call;
    cache_call_begin(cache, &half, &call);
    cache_row_outline held;
    cache->driver->get(cache->store, &call, &c->key, cache_now(&cache->hooks),
                       cache_row_outline_sink(&held));
    if (held.is_row)
        cache_version_outrank(&c->message, &held.header.version, c->near->mint.node);
}

cache_result cache_near_invalidate(cache_near *near, cache_request *request, const char *name)
{
    change c = {near, request, name};
    if (!begin(&c, NULL, CACHE_DELETE_KIND))
        return CACHE_ERROR;
    if (near->options.publish)
        outrank_l2(&c);
    cache_result result = cache_lease_revoke_and_delete(near->cache, request, &c.key);
    cache_table_drop(&near->l1, &c.key);
    return end(&c, result);
}
