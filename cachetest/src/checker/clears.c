/*
 * To each key, a clear is a delete. It may come by more than once while it runs, as one that goes
 * on until the space is empty does. Of those that overlap none of the key's calls, only the first
 * after each call can matter.
 */
#include "checker/accesses.h"

#include <stdlib.h>

enum {
    CLEARS_PER_STEP = 8 /* passing over so many costs about as much as a step of the model */
};

static void sort_by_start(ct_access *accesses, size_t count)
{
    if (count)
        qsort(accesses, count, sizeof *accesses, ct_by_start);
}

ct_accesses ct_clears_index(const ct_event *events, size_t count)
{
    ct_accesses clears = {0};
    for (size_t i = 0; i < count; i++) {
        const ct_event *event = &events[i];
        bool failed = event->op.result == CACHE_ERROR;
        if (event->op.method != CT_CLEAR || (!failed && event->op.result != CACHE_OK))
            continue;
        /* Its effect does not depend on what has lapsed. */
        ct_accesses_add(&clears, (ct_access){.op = {CT_DELETE, .lapsed_through = INT64_MAX},
                                             .start = event->start,
                                             .end = failed ? CT_NEVER_RETURNED : event->end,
                                             .event = i,
                                             .optional = failed,
                                             .reusable = true});
    }
    sort_by_start(clears.at, clears.count);
    return clears;
}

void ct_clears_add(const ct_accesses *clears, ct_accesses *accesses, int64_t *budget)
{
    size_t count = accesses->count;
    size_t begun = 0;
    int64_t busy_until = INT64_MIN;
    bool is_empty = true;
    sort_by_start(accesses->at, count);
    *budget -= (int64_t)(clears->count / CLEARS_PER_STEP);
    for (const ct_access *clear = clears->at; clear < clears->at + clears->count; clear++) {
        for (; begun < count && accesses->at[begun].start <= clear->start; begun++) {
            busy_until = CT_MAX(busy_until, accesses->at[begun].end);
            is_empty = false;
        }
        if (begun == count && busy_until < clear->start)
            break;
        bool alone = busy_until < clear->start && clear->end < accesses->at[begun].start;
        if (!alone || !is_empty)
            ct_accesses_add(accesses, *clear);
        is_empty |= alone;
    }
}
