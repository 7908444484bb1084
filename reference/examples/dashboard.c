/* Eight visitors ask for a slow report at once. It is built once. */
#include <cachetest/json.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    VISITORS = 8,
    MINUTE = 60000
};

static atomic_int builds;

static cache_result build_report(void *user, cache_request *request, void *value)
{
    (void)user, (void)request;
    builds++;
    usleep(50000); /* stands for a slow query */
    json_t **report = value;
    *report = json_pack("{s:i,s:f}", "orders", 1284, "revenue", 50912.5);
    return *report ? CACHE_OK : CACHE_ERROR;
}

static void *visit(void *cache)
{
    cache_request request = cache_within(cache, 30000);
    json_t *report;
    if (cache_remember(cache, &request, "dashboard", MINUTE, &cache_json_object, &report,
                       build_report, NULL) != CACHE_OK) {
        fprintf(stderr, "error: %s\n", request.error);
        return NULL;
    }
    printf("%d orders\n", (int)json_integer_value(json_object_get(report, "orders")));
    json_decref(report);
    return NULL;
}

int main(void)
{
    cache_request request = {0};
    cache_client *cache = cache_open(&request, NULL);
    if (!cache) {
        fprintf(stderr, "error: %s\n", request.error);
        return 1;
    }
    pthread_t visitors[VISITORS];
    int count = 0;
    while (count < VISITORS && pthread_create(&visitors[count], NULL, visit, cache) == 0)
        count++;
    for (int i = 0; i < count; i++)
        pthread_join(visitors[i], NULL);
    printf("visitors: %d, reports built: %d\n", count, builds);
    cache_close(cache);
    return 0;
}
