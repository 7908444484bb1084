/* Three password resets a day for each address, and a count of all attempts. */
#include <cachetest/cache.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    DAY = 24 * 3600000
};

static cache_result reset_password(cache_client *cache, cache_request *request, const char *address)
{
    cache_rate rate = {.limit = 3, .window_ms = DAY};
    cache_allowance allowance;
    cache_result allowed = cache_rate_limit(cache, request, address, &rate, &allowance);
    if (allowed == CACHE_OK)
        printf("%" PRId64 " left\n", allowance.remaining);
    if (allowed == CACHE_NO)
        printf("try again in %" PRId64 " s\n", (allowance.reset_in_ms + 999) / 1000);
    return allowed;
}

int main(void)
{
    cache_request request = {0};
    cache_client *cache = cache_open(&request, NULL);
    bool ok = cache;
    int64_t attempts = 0;
    for (int i = 0; ok && i < 4; i++)
        ok = reset_password(cache, &request, "reader@example.com") != CACHE_ERROR &&
             cache_increment(cache, &request, "attempts", 1, DAY, &attempts) == CACHE_OK;
    if (ok)
        printf("%" PRId64 " attempts\n", attempts);
    else
        fprintf(stderr, "error: %s\n", request.error);
    cache_close(cache);
    return !ok;
}
