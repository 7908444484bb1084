/* The same reads of 1,000 products, through near caches of three sizes. */
#include <cachetest/json.h>
#include <cachetest/near.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    PRODUCTS = 1000,
    READS = 10000,
    HOUR = 3600000
};

static cache_result look_up_price(void *product, cache_request *request, void *value)
{
    (void)request;
    json_t **price = value;
    *price = json_integer(100 + *(int *)product);
    return *price ? CACHE_OK : CACHE_ERROR;
}

static bool read_prices(cache_near *near, cache_request *request)
{
    for (int i = 0; i < READS; i++) {
        int product = i % PRODUCTS;
        char name[32];
        snprintf(name, sizeof name, "price/%d", product);
        json_t *price;
        if (cache_near_get(near, request, name, HOUR, &cache_json_integer, &price, look_up_price,
                           &product, NULL) != CACHE_OK)
            return false;
        json_decref(price);
    }
    return true;
}

static bool try_size(size_t max_size, cache_request *request)
{
    cache_client *cache = cache_open(request, NULL);
    cache_near *near =
        cache ? cache_near_open(cache, request, &(cache_near_options){.max_size = max_size}) : NULL;
    bool ok = near && read_prices(near, request);
    if (ok) {
        cache_near_stats stats = cache_near_count(near);
        printf("max_size %4zu: %4" PRIu64 " L1 hits, %4" PRIu64 " L2 hits, degrade rate %.2f\n",
               max_size, stats.hits, stats.l2_hits, cache_near_degrade_rate(&stats));
    }
    cache_near_close(near);
    cache_close(cache);
    return ok;
}

int main(void)
{
    cache_request request = {0};
    if (try_size(100, &request) && try_size(900, &request) && try_size(1000, &request))
        return 0;
    fprintf(stderr, "error: %s\n", request.error);
    return 1;
}
