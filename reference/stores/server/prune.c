#include "prune.h"

#include <string.h>

enum {
    ROWS_A_STEP = 4096,
    SHRINKAGE = 8
};

/* It outlasts an exchange, so that a retry after a deadlock goes on from where it was. */
typedef struct walk {
    const cache_pruning *steps;
    cache_time now;
    int64_t rows_a_step;
    struct range {
        cache_key from, to;
    } ranges[2];
    int ranges_done;
} walk;

static void take_key(void *key, const void *data, size_t size)
{
    memcpy(key, data, size < CACHE_KEY_SIZE ? size : CACHE_KEY_SIZE);
}

static bool take_step(void *link, cache_attempt *attempt, walk *self)
{
    struct range *left = &self->ranges[self->ranges_done];
    cache_key end = left->to;
    cache_statement find = {
        .sql = self->steps->find_end,
        .params = {cache_param_key(&left->from), cache_param_key(&left->to),
                   cache_param_number(self->rows_a_step)},
        .sink = &(cache_sink){take_key, &end},
    };
    cache_statement remove = {
        .sql = self->steps->remove,
        .params = {cache_param_key(&left->from), cache_param_key(&end),
                   cache_param_number(self->now)},
    };
    cache_result found = self->steps->execute(link, attempt, &find);
    if (found == CACHE_ERROR || self->steps->execute(link, attempt, &remove) == CACHE_ERROR)
        return false;
    left->from = end;
    self->ranges_done += found == CACHE_NO;
    return true;
}

static cache_result walk_on(void *link, cache_attempt *attempt, const void *request)
{
    walk *self = *(walk *const *)request;
    while (self->ranges_done < 2) {
        if (cache_steady_ms() >= attempt->deadline)
            return cache_attempt_fail(attempt, CACHE_REFUSED,
                                      "timed out: only a part of the table was pruned");
        if (take_step(link, attempt, self))
            continue;
        if (attempt->failure != CACHE_CUT_SHORT || self->rows_a_step < SHRINKAGE)
            return CACHE_ERROR;
        self->rows_a_step /= SHRINKAGE;
    }
    return CACHE_OK;
}

cache_result cache_prune_in_steps(cache_pool *pool, cache_call *call, const cache_pruning *steps,
                                  cache_time now)
{
    /* It starts anywhere and wraps around, or prunes that time out would never reach the end. */
    cache_key start = {{(uint8_t)cache_steady_ms()}}, least = {{0}}, greatest;
    memset(&greatest, 0xff, sizeof greatest);
    walk *self = &(walk){steps, now, ROWS_A_STEP, {{start, greatest}, {least, start}}};
    return cache_pool_run(pool, call, walk_on, &self);
}
