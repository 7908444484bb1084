/*
 * What travels on the Redis channel, and the check that a server is fit to carry it.
 *
 * A message is a version and then a name. An intent has dashes for its version, which a listener
 * that knows nothing of intents ignores as malformed.
 */
#ifndef CACHE_COHERENCE_CHANNEL_H
#define CACHE_COHERENCE_CHANNEL_H

#include "stores/server/redis_link.h"

#define CACHE_CHANNEL "%s:near:v1"
#define CACHE_INTENT "--------------"

/*
 * CACHE_NO, with the attempt failed, for a replica. One takes PUBLISH and SUBSCRIBE without
 * complaint, but what it is sent reaches no other server, and it hears nothing while it is out of
 * sync.
 */
cache_result cache_channel_is_primary(cache_redis_link *link, cache_attempt *attempt);

#endif
