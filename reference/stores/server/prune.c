#include "prune.h"

enum {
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
                              "timed out: only a part of the table was pruned");
}

cache_result cache_prune_in_steps(cache_pool *pool, cache_call *call, cache_prune_step *step,
                                  void *walk, int64_t size)
{
    return cache_pool_run(pool, call, walk_on, &(pruning){step, walk, size, size});
}
