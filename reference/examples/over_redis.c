/* One instance of many, whose L2 and messages are both on the Redis server that argv[1] names. */
#include <cachetest/coherence.h>
#include <cachetest/stores.h>

#include <stdio.h>

static cache_result drop_price(cache_client *cache, cache_request *request, const char *server)
{
    cache_coherence_options options = {.target = server, .near.max_size = 50000};
    cache_coherence *coherence = cache_coherence_open(cache, request, &options);
    if (!coherence)
        return CACHE_ERROR;
    cache_near *near = cache_coherence_near(coherence);
    cache_result result = cache_near_invalidate(near, request, "price/7");
    cache_coherence_close(coherence);
    return result;
}

int main(int argc, char **argv)
{
    const char *server = argc > 1 ? argv[1] : NULL;
    cache_request request = {0};
    cache_options options = {.driver = &cache_redis_driver, .config.target = server};
    cache_client *cache = cache_open(&request, &options);
    bool ok = cache && drop_price(cache, &request, server) == CACHE_OK;
    if (ok)
        puts("every instance has been told");
    else
        fprintf(stderr, "error: %s\n", request.error);
    cache_close(cache);
    return !ok;
}
