/* Two near caches on one store, as two instances of a shop would have. A write reaches both. */
#include <cachetest/json.h>
#include <cachetest/near.h>

#include <stdio.h>

enum {
    HOUR = 3600000
};

static cache_result look_up_price(void *user, cache_request *request, void *value)
{
    (void)user, (void)request;
    json_t **price = value;
    *price = json_integer(100);
    return *price ? CACHE_OK : CACHE_ERROR;
}

static bool show_price(cache_near *near, cache_request *request)
{
    json_t *price;
    cache_source source;
    if (cache_near_get(near, request, "price/7", HOUR, &cache_json_integer, &price, look_up_price,
                       NULL, &source) != CACHE_OK)
        return false;
    const char *from[] = {
        [CACHE_FROM_L1] = "L1", [CACHE_FROM_L2] = "L2", [CACHE_FROM_LOADER] = "the loader"};
    printf("%d from %s\n", (int)json_integer_value(price), from[source]);
    json_decref(price);
    return true;
}

static bool change_price(cache_near *near, cache_request *request)
{
    json_t *price = json_integer(80);
    cache_result put =
        cache_near_put(near, request, "price/7", HOUR, &cache_json_integer, &price, NULL);
    json_decref(price);
    return put == CACHE_OK;
}

/* Between processes, the name and the version would cross a message bus here. */
static cache_result tell_peer(void *peer, cache_request *request, const char *name,
                              const char *version)
{
    (void)request;
    return cache_near_receive(peer, name, version);
}

int main(void)
{
    cache_request request = {0};
    cache_client *cache = cache_open(&request, NULL);
    cache_near *shop = cache ? cache_near_open(cache, &request, NULL) : NULL;
    cache_near_options options = {.max_size = 1000, .publish = tell_peer, .user = shop};
    cache_near *office = shop ? cache_near_open(cache, &request, &options) : NULL;

    bool ok = office && show_price(shop, &request) && change_price(office, &request);
    for (int i = 0; ok && i < 2; i++)
        ok = show_price(shop, &request);
    if (!ok)
        fprintf(stderr, "error: %s\n", request.error);
    cache_near_close(office);
    cache_near_close(shop);
    cache_close(cache);
    return !ok;
}
