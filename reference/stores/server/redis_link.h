/* Sends commands to Redis within a deadline. hiredis spells them and reads the replies. */
#ifndef CACHE_SERVER_REDIS_LINK_H
#define CACHE_SERVER_REDIS_LINK_H

#include "pool.h"

#include <hiredis.h>

typedef struct cache_redis_link cache_redis_link;

extern const cache_connector cache_redis_connector;

/* A method's arguments, as the request of an exchange. */
typedef struct cache_redis_args {
    const cache_key *key;
    cache_value value;
    cache_time expires, now;
    cache_sink sink;
    int64_t by, *total;
    const char *script;
} cache_redis_args;

/*
 * Sends a command in hiredis's format, and returns its reply, which lasts until the link's next.
 * An error from the server is no reply: like any failure, it fails the attempt and gives NULL.
 */
const redisReply *cache_redis_command(cache_redis_link *link, cache_attempt *attempt,
                                      const char *format, ...);

/* For a command whose reply says nothing. */
static inline cache_result cache_redis_done(const redisReply *reply)
{
    return reply ? CACHE_OK : CACHE_ERROR;
}

/* For one whose reply is 1 or 0. */
static inline cache_result cache_redis_yes_or_no(const redisReply *reply)
{
    return !reply ? CACHE_ERROR : reply->integer ? CACHE_OK : CACHE_NO;
}

/* Runs a script, which is a literal, as a command. The format spells one key and any arguments. */
const redisReply *cache_redis_script(cache_redis_link *link, cache_attempt *attempt,
                                     const char *script, const char *format, ...);

/* The next reply, asked for or not. */
const redisReply *cache_redis_receive(cache_redis_link *link, cache_attempt *attempt);

/* A row's name: SPACE:KIND:KEY, with the key in hex. A kind stands for one layout of the value. */
typedef struct cache_redis_name {
    char text[CACHE_SPACE_SIZE + 2 * CACHE_KEY_SIZE + 16];
} cache_redis_name;

cache_redis_name cache_redis_name_of(const cache_redis_link *link, const char *kind,
                                     const cache_key *key);

/* An exchange whose request is a kind: deletes the space's rows of that kind. */
cache_result cache_redis_clear(void *link, cache_attempt *attempt, const void *kind);

/* A greeting: what the server's configuration lets a store claim. */
cache_result cache_redis_survey(void *link, cache_attempt *attempt, cache_traits *traits);

/* This machine's clock. */
cache_time cache_redis_now(void);

/* The time until an expiry, for PX. Redis refuses a span that overflows, so never is 35,000 years.
 */
static inline long long cache_redis_span(cache_time now, cache_time expires)
{
    const long long longest = 1LL << 50;
    return expires - longest < now ? expires - now : longest;
}

#endif
