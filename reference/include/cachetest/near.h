/*
 * The near cache: a bounded table in the process (L1) in front of a client's store (L2) and a
 * loader. Its names do not meet those of cache_get and cache_set.
 *
 * Threads, ownership and errors are as in cache.h.
 */
#ifndef CACHETEST_NEAR_H
#define CACHETEST_NEAR_H

#include <cachetest/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A version is a string of three letters, its kind, then 11 base-62 digits that give its order. */
#define CACHE_VERSION_LENGTH 14

#define CACHE_NO_JITTER (-1.0)

typedef struct cache_near cache_near;

typedef enum cache_source {
    CACHE_FROM_L1 = 1,
    CACHE_FROM_L2,
    CACHE_FROM_LOADER
} cache_source;

/*
 * Sends a message to the cache_near_receive of other instances. It runs after the write, on the
 * writer's thread and with no lock held. CACHE_ERROR goes to the writer, whose write stands, and
 * makes every near cache on the store empty its L1. A read calls it too, if it takes back a load.
 */
typedef cache_result cache_publish(void *user, cache_request *request, const char *name,
                                   const char *version);

/* Zero is the default for every field. */
typedef struct cache_near_options {
    size_t max_size;        /* rows in L1; 10,000 by default */
    double jitter;          /* up to 0.5; 0.1 by default; or CACHE_NO_JITTER */
    int64_t sweep_every_ms; /* every second by default; negative for never */
    unsigned node;          /* 1 to 1023, different in each instance; random by default */
    cache_publish *publish;
    void *user;       /* for publish */
    size_t max_bytes; /* of L1's rows; by default 64 MiB, or 256 x max_size if that is more */
} cache_near_options;

typedef struct cache_near_stats {
    uint64_t hits;        /* L1 answered */
    uint64_t misses;      /* it did not */
    uint64_t fills;       /* the loader gave a value */
    uint64_t l2_hits;     /* L2 did */
    uint64_t coalesced;   /* a caller joined a flight */
    uint64_t swept;       /* expired rows reclaimed */
    uint64_t full_skips;  /* rows left out because L1 was full of live ones */
    uint64_t sweeps;      /* ticks of the sweeper */
    uint64_t coh_applied; /* a message evicted a row */
    uint64_t coh_stale;   /* it did not */
    uint64_t size;        /* rows in L1 now */
} cache_near_stats;

/* Options may be NULL. The client must outlive the near cache. */
cache_near *cache_near_open(cache_client *cache, cache_request *request,
                            const cache_near_options *options);

/* After every call has returned. NULL is allowed. */
void cache_near_close(cache_near *near);

/* As cache_remember, through both layers. The source may be NULL. */
cache_result cache_near_get(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, void *value, cache_load *load,
                            void *user, cache_source *source);

/*
 * Writes through both layers and publishes, under the given version or, for NULL, a new one.
 * CACHE_OK too if L2 holds a newer put, which stays. If L2 fails, the name is dropped from L1, and
 * may be gone from L2.
 */
cache_result cache_near_put(cache_near *near, cache_request *request, const char *name,
                            int64_t ttl_ms, const cache_codec *codec, const void *value,
                            const char *version);

/* Drops the name from L2, then from L1 even if that failed, and publishes. */
cache_result cache_near_invalidate(cache_near *near, cache_request *request, const char *name);

/*
 * Takes a message: CACHE_OK if it evicted an older L1 row, CACHE_NO if not, and CACHE_ERROR if the
 * version is malformed. A row that is not older is checked against L2 at its next read. It never
 * waits on L2 or on a load.
 */
cache_result cache_near_receive(cache_near *near, const char *name, const char *version);

/* Empties L1, and keeps reads in flight out of it. For when messages may have been lost. */
void cache_near_clear(cache_near *near);

/* Writes a version newer than any minted here before. False unless the kind is three letters. */
bool cache_near_mint(cache_near *near, const char *kind, char version[CACHE_VERSION_LENGTH + 1]);

/* Sweeps, and asks L2 about lost messages, when due. Needed only if the client has manual_ticks. */
void cache_near_tick(cache_near *near);

cache_near_stats cache_near_count(cache_near *near);

/* full_skips / (fills + full_skips). If it stays above 0, L1 is too small or the ttl too long. */
double cache_near_degrade_rate(const cache_near_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
