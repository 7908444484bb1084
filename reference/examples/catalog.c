/* Prices that one call invalidates, and that outlast an outage of their database. */
#include <cachetest/entry.h>
#include <cachetest/json.h>

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum {
    MINUTE = 60000,
    HOUR = 60 * MINUTE,
};

static int price_in_database = 100;
static bool database_is_down;
static _Atomic cache_time simulated_now;

static cache_time read_clock(void *user)
{
    (void)user;
    return simulated_now;
}

static cache_result look_up_price(void *user, cache_request *request, void *value)
{
    (void)user, (void)request;
    json_t **price = value;
    *price = database_is_down ? NULL : json_integer(price_in_database);
    return *price ? CACHE_OK : CACHE_ERROR;
}

static bool show_price(cache_client *cache, cache_request *request)
{
    cache_policy policy = {.ttl_ms = MINUTE,
                           .tags = (const char *[]){"prices", "product/7", NULL},
                           .stale_ms = MINUTE,
                           .stale_on_error_ms = HOUR};
    json_t *price;
    bool stale;
    if (cache_entry_remember(cache, request, "price/7", &policy, &cache_json_integer, &price,
                             look_up_price, NULL, &stale) != CACHE_OK)
        return false;
    printf("%d, %s\n", (int)json_integer_value(price), stale ? "stale" : "fresh");
    json_decref(price);
    return true;
}

static bool start_a_sale(cache_client *cache, cache_request *request)
{
    price_in_database = 80;
    return cache_invalidate_tag(cache, request, "prices") == CACHE_OK;
}

int main(void)
{
    simulated_now = (cache_time)time(NULL) * 1000;
    cache_request request = {0};
    cache_client *cache = cache_open(&request, &(cache_options){.hooks.now = read_clock});
    bool ok = cache && show_price(cache, &request) && start_a_sale(cache, &request) &&
              show_price(cache, &request);

    simulated_now += 10 * MINUTE;
    database_is_down = true;
    ok = ok && show_price(cache, &request);
    if (!ok)
        fprintf(stderr, "error: %s\n", request.error);
    cache_close(cache);
    return !ok;
}
