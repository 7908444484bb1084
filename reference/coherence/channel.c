#include "channel.h"

#include <string.h>

static bool is_text(const redisReply *reply, const char *text)
{
    return reply->type == REDIS_REPLY_STRING && strcmp(reply->str, text) == 0;
}

/* HELLO, as an ACL can withhold ROLE and INFO. A proxy that refuses it does its own routing. */
cache_result cache_channel_is_primary(cache_redis_link *link, cache_attempt *attempt)
{
    const redisReply *fields = cache_redis_command(link, attempt, "HELLO 2");
    if (!fields)
        return attempt->failure == CACHE_REFUSED ? CACHE_OK : CACHE_ERROR;
    for (size_t i = 0; i + 1 < fields->elements; i += 2) {
        if (is_text(fields->element[i], "role") && !is_text(fields->element[i + 1], "master")) {
            cache_attempt_fail(attempt, CACHE_DEMOTED, "the Redis server is a replica");
            return CACHE_NO;
        }
    }
    return CACHE_OK;
}
