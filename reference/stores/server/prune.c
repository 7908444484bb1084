#include "prune.h"

#include <string.h>

enum {
    ROWS_A_STEP = 4096,
    SHRINKAGE = 8,
    STEPS_TO_DOUBLE = 64
};

typedef struct pruning {
    cache_prune_step *step;
    void *walk;
    int64_t size, full_size;
    int steps_at_size;
} pruning;

static void resize(pruning *self, int64_t size)
{
    self->size = size < self->full_size ? size : self->full_size;
    self->steps_at_size = 0;
}

/* After a deadlock the pool calls this again, and it goes on from where it was. */
static cache_result walk_on(void *link, cache_attempt *attempt, const void *request)
{
    pruning *self = (pruning *)request;
    while (cache_steady_ms() < attempt->deadline) {
        cache_result result = self->step(link, attempt, self->walk, self->size);
        if (result == CACHE_ERROR && attempt->failure == CACHE_CUT_SHORT && self->size > 1)
            resize(self, (self->size + SHRINKAGE - 1) / SHRINKAGE);
        else if (result != CACHE_OK)
            return cache_no_is_ok(result);
        else if (++self->steps_at_size == STEPS_TO_DOUBLE)
            resize(self, 2 * self->size);
    }
    return cache_attempt_fail(attempt, CACHE_REFUSED,
                              "timed out: only a part of the rows were deleted");
}

cache_result cache_prune_in_steps(cache_pool *pool, cache_call *call, cache_prune_step *step,
                                  void *walk, int64_t size)
{
    return cache_pool_run(pool, call, walk_on, &(pruning){step, walk, size, size});
}

typedef struct key_walk {
    const cache_key_ranges *sql;
    cache_time now;
    cache_key from, last; /* it goes from the one round to the other */
} key_walk;

/* The greatest key is followed by the least. */
static cache_key key_after(cache_key key)
{
    for (int i = CACHE_KEY_SIZE - 1; i >= 0 && ++key.bytes[i] == 0; i--)
        continue;
    return key;
}

static void take_key(void *key, const void *data, size_t size)
{
    memcpy(key, data, size < CACHE_KEY_SIZE ? size : CACHE_KEY_SIZE);
}

static cache_result prune_keys(void *link, cache_attempt *attempt, void *user, int64_t size)
{
    key_walk *walk = user;
    cache_key limit = walk->last;
    if (memcmp(&walk->from, &limit, sizeof limit) > 0)
        memset(&limit, 0xff, sizeof limit);
    cache_key end = limit;
    cache_statement find_end = {
        .sql = walk->sql->find_end,
        .params = {cache_param_key(&walk->from), cache_param_key(&limit),
                   cache_param_number(size - 1)},
        .sink = &(cache_sink){take_key, &end},
    };
    cache_statement remove = {
        .sql = walk->sql->remove,
        .params = {cache_param_key(&walk->from), cache_param_key(&end),
                   cache_param_number(walk->now)},
    };
    if (walk->sql->execute(link, attempt, &find_end) == CACHE_ERROR ||
        walk->sql->execute(link, attempt, &remove) == CACHE_ERROR)
        return CACHE_ERROR;
    walk->from = key_after(end);
    return memcmp(&end, &walk->last, sizeof end) == 0 ? CACHE_NO : CACHE_OK;
}

cache_result cache_prune_by_keys(cache_pool *pool, cache_call *call, const cache_key_ranges *sql,
                                 cache_time now)
{
    key_walk walk = {.sql = sql, .now = now};
    memset(&walk.last, 0xff, sizeof walk.last);
    walk.last.bytes[0] = (uint8_t)cache_prune_start(256);
    walk.from = key_after(walk.last);
    return cache_prune_in_steps(pool, call, prune_keys, &walk, ROWS_A_STEP);
}
