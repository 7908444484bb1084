/*
 * A store in the process's memory: a hash table with linear probing, in shards with a lock each.
 *
 * Writes pay for sweeping out expired rows, so there is no thread. With max_size the store also
 * keeps its rows in a heap by expiry, which tells at a glance whether a full table can make room.
 */
#include <cachetest/stores.h>

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SHARDS = 64,
    CACHE_LINE = 64,
    MAX_VALUE_SIZE = 16 << 20,
    MAX_ROWS = 1000000000,
    MIN_SWEEP_CREDIT = 4096,
    RECLAIM_BATCH = 256,
    SPINS = 1000,
};

typedef struct row {
    cache_key key;
    cache_time expires;
    uint32_t heap_index;
    uint32_t size;
    uint8_t value[];
} row;

typedef struct shard {
    alignas(CACHE_LINE) row **slots; /* NULL where free; at most three quarters are taken */
    uint32_t *hashes;                /* so that a probe passes other rows without reading them */
    size_t mask;                     /* one less than the number of slots */

    /* This cache line moves from core to core. The one above seldom changes, so it is shared. */
    alignas(CACHE_LINE) atomic_bool locked;
    int64_t sweep_credit; /* bytes that may be written before the next sweep */
    cache_time soonest;   /* no row expires before this */
    size_t rows;
    uint64_t reclaimed;
    row *first_slot; /* so that an empty shard allocates nothing */
} shard;

/* Writers to a bounded store hold its lock, and take it before a shard's. Readers never do. */
typedef struct expiry_heap {
    alignas(CACHE_LINE) pthread_mutex_t lock;
    row **rows;
    size_t size, room;
} expiry_heap;

typedef struct memory {
    size_t max_size;               /* 0 for no bound */
    _Atomic cache_time recent_now; /* not the greatest: a clock that jumped may come back */
    expiry_heap heap;
    shard shards[SHARDS];
} memory;

static cache_result fail(cache_call *call, const char *why)
{
    snprintf(call->error, sizeof call->error, "%s", why);
    return CACHE_ERROR;
}

/* The locks */

/* A mutex costs about as much as the lookup it guards. A waiter spins a little, and then naps. */
static inline void lock_shard(shard *s)
{
    while (atomic_exchange_explicit(&s->locked, true, memory_order_acquire)) {
        int spins = 0;
        while (spins < SPINS && atomic_load_explicit(&s->locked, memory_order_relaxed))
            spins++;
        if (spins == SPINS)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
}

static void unlock_shard(shard *s)
{
    atomic_store_explicit(&s->locked, false, memory_order_release);
}

static void lock_heap(memory *m)
{
    if (m->max_size)
        pthread_mutex_lock(&m->heap.lock);
}

static void unlock_heap(memory *m)
{
    if (m->max_size)
        pthread_mutex_unlock(&m->heap.lock);
}

/* The heap */

static void heap_put(expiry_heap *heap, size_t at, row *r)
{
    heap->rows[at] = r;
    r->heap_index = (uint32_t)at;
}

/* Puts the row where its expiry belongs, starting from a vacant place. */
static void heap_settle(expiry_heap *heap, size_t at, row *r)
{
    for (; at > 0 && r->expires < heap->rows[(at - 1) / 2]->expires; at = (at - 1) / 2)
        heap_put(heap, at, heap->rows[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < heap->size; at = child) {
        if (child + 1 < heap->size && heap->rows[child + 1]->expires < heap->rows[child]->expires)
            child++;
        if (r->expires <= heap->rows[child]->expires)
            break;
        heap_put(heap, at, heap->rows[child]);
    }
    heap_put(heap, at, r);
}

static bool heap_reserve(expiry_heap *heap)
{
    if (heap->size < heap->room)
        return true;
    size_t room = 2 * heap->room + 16;
    row **rows = realloc(heap->rows, room * sizeof(row *));
    if (!rows)
        return false;
    heap->rows = rows;
    heap->room = room;
    return true;
}

/* The table */

/* Keys are any 32 bytes, not always a digest, so they are hashed again. */
static uint64_t hash_of(const cache_key *key)
{
    return XXH3_64bits(key, sizeof *key);
}

/* It also starts to fetch the value, so that the two wait for memory together. */
static inline bool has_key(const row *r, const cache_key *key)
{
    __builtin_prefetch(r->value);
    __builtin_prefetch(r->value + CACHE_LINE);
    return memcmp(&r->key, key, sizeof *key) == 0;
}

/* Locks the key's shard, and returns the slot of its row, or a free one if it has none. */
static inline row **lock_slot(memory *m, const cache_key *key, shard **locked)
{
    uint64_t hash = hash_of(key);
    shard *s = *locked = &m->shards[(hash >> 32) % SHARDS];
    lock_shard(s);
    size_t i = hash & s->mask;
    while (s->slots[i] && (s->hashes[i] != (uint32_t)hash || !has_key(s->slots[i], key)))
        i = (i + 1) & s->mask;
    return &s->slots[i];
}

/* Puts a row that is not in the shard into the first free slot from its hash on. */
static void place(shard *s, row *r, uint32_t hash)
{
    size_t i = hash & s->mask;
    while (s->slots[i])
        i = (i + 1) & s->mask;
    s->slots[i] = r;
    s->hashes[i] = hash;
}

static void remove_row(memory *m, shard *s, row **slot)
{
    row *r = *slot;
    *slot = NULL;
    s->rows--;
    if (m->max_size && r->heap_index != --m->heap.size)
        heap_settle(&m->heap, r->heap_index, m->heap.rows[m->heap.size]);
    free(r);

    /* A probe stops at a free slot, so the rows that follow this one are placed again. */
    for (size_t i = (size_t)(slot + 1 - s->slots) & s->mask; s->slots[i]; i = (i + 1) & s->mask) {
        row *follower = s->slots[i];
        s->slots[i] = NULL;
        place(s, follower, s->hashes[i]);
    }
}

/* Leaves the shard at most half full. Without the memory, it keeps the slots that it has. */
static bool resize(shard *s)
{
    size_t count = 8, old_count = s->mask + 1;
    while (count < 2 * s->rows)
        count *= 2;
    row **old = s->slots, **slots = calloc(count, sizeof(row *) + sizeof(uint32_t));
    if (!slots)
        return false;
    const uint32_t *old_hashes = s->hashes;
    s->slots = slots;
    s->hashes = (uint32_t *)(slots + count);
    s->mask = count - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            place(s, old[i], old_hashes[i]);
    if (old != &s->first_slot)
        free(old);
    return true;
}

/* Returns a new row with room for the value, or NULL if out of memory. */
static row *insert_row(memory *m, shard *s, const cache_key *key, size_t size)
{
    if ((4 * s->rows >= 3 * s->mask && !resize(s)) || (m->max_size && !heap_reserve(&m->heap)))
        return NULL;
    row *r = malloc(sizeof *r + size);
    if (!r)
        return NULL;
    *r = (row){.key = *key, .heap_index = m->max_size ? (uint32_t)m->heap.size++ : 0};
    place(s, r, (uint32_t)hash_of(key));
    s->rows++;
    return r;
}

/* The next sweep waits until as many bytes are written as survive this one. */
static void sweep(memory *m, shard *s, cache_time now)
{
    if (now < s->soonest)
        return;
    s->soonest = INT64_MAX;
    s->sweep_credit = MIN_SWEEP_CREDIT;
    for (row **slot = s->slots; slot <= s->slots + s->mask; slot++) {
        while (*slot && (*slot)->expires <= now) {
            remove_row(m, s, slot);
            s->reclaimed++;
        }
        if (!*slot)
            continue;
        if ((*slot)->expires < s->soonest)
            s->soonest = (*slot)->expires;
        s->sweep_credit += (int64_t)sizeof(row) + (*slot)->size;
    }
    if (s->rows < s->mask / 8)
        resize(s);
}

/* Frees the rows that expired first, a batch at a time. True if more may be left. */
static bool reclaim(memory *m, cache_time now)
{
    int freed = 0;
    for (; freed < RECLAIM_BATCH && m->heap.size && m->heap.rows[0]->expires <= now; freed++) {
        shard *s;
        row **slot = lock_slot(m, &m->heap.rows[0]->key, &s);
        remove_row(m, s, slot);
        s->reclaimed++;
        unlock_shard(s);
    }
    return freed == RECLAIM_BATCH;
}

/* Writes at the slot that lock_slot found. If it fails, the old row is as it was. */
static cache_result put_row(memory *m, cache_call *call, shard *s, row **slot, const cache_key *key,
                            cache_value value, cache_time expires)
{
    row *r = *slot;
    if (!r && m->max_size && m->heap.size == m->max_size)
        return CACHE_FULL;
    if (!r)
        r = insert_row(m, s, key, value.size);
    else if (r->size != value.size && (r = realloc(r, sizeof *r + value.size)))
        *slot = r;
    if (!r)
        return fail(call, "out of memory");
    r->expires = expires;
    r->size = (uint32_t)value.size;
    memcpy(r->value, value.data, value.size);

    if (m->max_size)
        heap_settle(&m->heap, r->heap_index, r);
    if (expires < s->soonest)
        s->soonest = expires;
    return CACHE_OK;
}

static cache_result write_row(memory *m, cache_call *call, const cache_key *key, cache_value value,
                              cache_time expires, cache_time now, bool replace_live)
{
    if (value.size > MAX_VALUE_SIZE)
        return fail(call, "the value is larger than 16 MiB");
    lock_heap(m);
    if (m->max_size && m->heap.size == m->max_size) {
        cache_time recent = m->recent_now; /* another call may have moved it either way */
        reclaim(m, recent > now ? recent : now);
    }

    shard *s;
    row **slot = lock_slot(m, key, &s);
    cache_result result = CACHE_NO;
    if (replace_live || !*slot || (*slot)->expires <= now)
        result = put_row(m, call, s, slot, key, value, expires);

    /* A set that is born expired hints that the clock came back since now was read. */
    if (result == CACHE_OK && expires > now) {
        s->sweep_credit -= (int64_t)(sizeof(row) + value.size);
        if (s->sweep_credit < 0)
            sweep(m, s, now);
    }
    unlock_shard(s);
    unlock_heap(m);
    return result;
}

/* Removes the row if it holds the value, or whatever it holds if the value is NULL. */
static bool delete_row(memory *m, const cache_key *key, const cache_value *value)
{
    shard *s;
    lock_heap(m);
    row **slot = lock_slot(m, key, &s), *r = *slot;
    bool matches =
        r && (!value || (r->size == value->size && memcmp(r->value, value->data, r->size) == 0));
    if (matches)
        remove_row(m, s, slot);
    unlock_shard(s);
    unlock_heap(m);
    return matches;
}

/* Writes only on a change, so that readers do not fight over the cache line. */
static void note_now(memory *m, cache_time now)
{
    if (m->recent_now != now)
        m->recent_now = now;
}

/* The driver */

static cache_result parse_target(cache_call *call, const char *target, size_t *max_size)
{
    char name[10], digits[11], extra;
    *max_size = 0;
    if (!target || sscanf(target, " %c", &extra) != 1)
        return CACHE_OK;
    if (sscanf(target, " %9[^= ] = %10[0-9] %c", name, digits, &extra) == 2 &&
        strcasecmp(name, "max_size") == 0)
        *max_size = strtoull(digits, NULL, 10);
    if (*max_size >= 1 && *max_size <= MAX_ROWS)
        return CACHE_OK;
    snprintf(call->error, sizeof call->error,
             "the target must be max_size=N, with N from 1 to %d, not \"%s\"", MAX_ROWS, target);
    return CACHE_ERROR;
}

static cache_result memory_open(cache_call *call, const cache_config *config, void **store)
{
    size_t max_size;
    if (parse_target(call, config->target, &max_size) != CACHE_OK)
        return CACHE_ERROR;
    memory *m = aligned_alloc(alignof(memory), sizeof *m);
    if (!m)
        return fail(call, "out of memory");
    m->max_size = max_size;
    atomic_init(&m->recent_now, 0);
    m->heap = (expiry_heap){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    for (shard *s = m->shards; s < m->shards + SHARDS; s++)
        *s = (shard){
            .slots = &s->first_slot, .sweep_credit = MIN_SWEEP_CREDIT, .soonest = INT64_MAX};
    *store = m;
    return CACHE_OK;
}

static void memory_close(void *store)
{
    memory *m = store;
    for (shard *s = m->shards; s < m->shards + SHARDS; s++) {
        for (size_t i = 0; i <= s->mask; i++)
            free(s->slots[i]);
        if (s->slots != &s->first_slot)
            free(s->slots);
    }
    free(m->heap.rows);
    free(m);
}

static cache_result memory_get(void *store, cache_call *call, const cache_key *key, cache_time now,
                               cache_sink sink)
{
    (void)call;
    note_now(store, now);
    shard *s;
    const row *r = *lock_slot(store, key, &s);
    bool live = r && now < r->expires;
    if (live)
        sink.take(sink.user, r->value, r->size);
    unlock_shard(s);
    return live ? CACHE_OK : CACHE_NO;
}

static cache_result memory_set(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires)
{
    memory *m = store;
    return write_row(m, call, key, value, expires, m->recent_now, true);
}

static cache_result memory_add(void *store, cache_call *call, const cache_key *key,
                               cache_value value, cache_time expires, cache_time now)
{
    note_now(store, now);
    return write_row(store, call, key, value, expires, now, false);
}

static cache_result memory_delete(void *store, cache_call *call, const cache_key *key)
{
    (void)call;
    delete_row(store, key, NULL);
    return CACHE_OK;
}

static cache_result memory_delete_if(void *store, cache_call *call, const cache_key *key,
                                     cache_value value)
{
    (void)call;
    return delete_row(store, key, &value) ? CACHE_OK : CACHE_NO;
}

static void memory_describe(void *store, cache_traits *traits)
{
    const memory *m = store;
    traits->max_value_size = MAX_VALUE_SIZE;
    traits->capacity = m->max_size;
}

static cache_result memory_prune(void *store, cache_call *call, cache_time now)
{
    (void)call;
    memory *m = store;
    note_now(m, now);
    if (m->max_size) { /* the heap finds the expired rows without visiting the live ones */
        for (bool more = true; more;) {
            lock_heap(m);
            more = reclaim(m, now);
            unlock_heap(m);
        }
        return CACHE_OK;
    }
    for (shard *s = m->shards; s < m->shards + SHARDS; s++) {
        lock_shard(s);
        sweep(m, s, now);
        unlock_shard(s);
    }
    return CACHE_OK;
}

cache_memory_usage cache_memory_count(void *store)
{
    memory *m = store;
    cache_memory_usage usage = {0};
    lock_heap(m);
    for (shard *s = m->shards; s < m->shards + SHARDS; s++) {
        lock_shard(s);
        usage.rows += s->rows;
        usage.reclaimed += s->reclaimed;
        unlock_shard(s);
    }
    unlock_heap(m);
    return usage;
}

const cache_driver cache_memory_driver = {
    .abi = CACHE_STORE_ABI,
    .name = "memory",
    .open = memory_open,
    .close = memory_close,
    .get = memory_get,
    .set = memory_set,
    .add = memory_add,
    .delete_key = memory_delete,
    .delete_if = memory_delete_if,
    .describe = memory_describe,
    .prune = memory_prune,
};

#ifndef CACHE_STORE_LINKED
CACHE_STORE_EXPORT(cache_memory_driver)
#endif
