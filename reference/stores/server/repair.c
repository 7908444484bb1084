#include "repair.h"
#include "errand.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PING_MS = 500
};

struct cache_repair {
    cache_errand *errand;
    const cache_connector *connector;
    cache_remedy remedy;
    void *link;
    cache_call call;
    cache_attempt attempt;
    char space[CACHE_SPACE_SIZE];
    char target[];
};

static void drop_link(cache_repair *repair)
{
    if (repair->link)
        repair->connector->disconnect(repair->link);
    repair->link = NULL;
}

static void reconnect(cache_repair *repair, const void *address)
{
    cache_attempt ping = cache_attempt_within(&repair->attempt, PING_MS);
    if (repair->link && repair->connector->ping(repair->link, &ping))
        return;
    drop_link(repair);
    repair->link = repair->connector->connect(&repair->attempt, address, repair->space);
}

static void run(void *job)
{
    cache_repair *repair = job;
    void *address = repair->connector->parse(&repair->attempt, repair->target);
    if (!address)
        drop_link(repair);
    else if (repair->remedy == CACHE_CANCEL)
        repair->link = repair->connector->cancel(repair->link, &repair->attempt, address);
    else
        reconnect(repair, address);
    free(address);
}

static void discard(void *job)
{
    drop_link(job);
    free(job);
}

cache_repair *cache_repair_start(const cache_connector *connector, const cache_config *config,
                                 cache_remedy remedy, void *link, int64_t timeout_ms,
                                 int64_t deadline)
{
    size_t target_size = strlen(config->target) + 1;
    cache_repair *repair = malloc(sizeof *repair + target_size);
    if (repair) {
        *repair = (cache_repair){.connector = connector,
                                 .remedy = remedy,
                                 .link = link,
                                 .call = {timeout_ms},
                                 .attempt = {&repair->call, deadline}};
        snprintf(repair->space, sizeof repair->space, "%s", config->space);
        memcpy(repair->target, config->target, target_size);
        repair->errand = cache_errand_start(run, repair);
        if (repair->errand)
            return repair;
    }
    if (link)
        connector->disconnect(link);
    free(repair);
    return NULL;
}

bool cache_repair_is_over(const cache_repair *repair)
{
    return cache_errand_is_over(repair->errand);
}

bool cache_repair_await(cache_repair *repair, int64_t deadline)
{
    return cache_errand_await(repair->errand, deadline);
}

void *cache_repair_finish(cache_repair *repair, cache_attempt *attempt)
{
    cache_errand_finish(repair->errand);
    void *link = repair->link;
    if (!link && attempt)
        cache_attempt_fail(attempt, repair->attempt.failure, "%s", repair->call.error);
    free(repair);
    return link;
}

void cache_repair_abandon(cache_repair *repair)
{
    cache_errand_abandon(repair->errand, discard);
}
