/*
 * A failed write may take effect at any later time, so each one would stay in the search for
 * good. In practice it takes effect soon, or never, or is plainly read. Trying that first keeps
 * the search small.
 */
#include "checker/accesses.h"

#include <stdlib.h>

static int by_method_then_start(const void *left, const void *right)
{
    const ct_access *a = left;
    const ct_access *b = right;
    if (a->op.method != b->op.method)
        return CT_COMPARE(a->op.method, b->op.method);
    return a->start != b->start ? CT_COMPARE(a->start, b->start) : CT_COMPARE(a->event, b->event);
}

bool ct_bound_open_writes(ct_accesses *bounded, const ct_accesses *accesses, const ct_event *events,
                          size_t reach)
{
    size_t failed_count = 0;
    for (size_t i = 0; i < accesses->count; i++)
        failed_count += accesses->at[i].optional;
    if (failed_count <= reach)
        return false;

    bounded->count = 0;
    for (int optional = 0; optional < 2; optional++) {
        for (size_t i = 0; i < accesses->count; i++) {
            if (accesses->at[i].optional == optional)
                ct_accesses_add(bounded, accesses->at[i]);
        }
    }
    ct_access *failed = bounded->at + (accesses->count - failed_count);
    qsort(failed, failed_count, sizeof *failed, by_method_then_start);

    bool any = false;
    for (size_t i = 0; i + reach < failed_count; i++) {
        if (failed[i + reach].op.method != failed[i].op.method)
            continue;
        int64_t returned = events[failed[i].event].end;
        failed[i].end = failed[i + reach].start;
        if (returned != CT_NEVER_RETURNED)
            failed[i].end = CT_MAX(failed[i].end, returned);
        if (ct_op_stores(&failed[i].op))
            failed[i].end = CT_MAX(failed[i].end, failed[i].first_finder_end);
        any = true;
    }
    ct_accesses_sort(bounded);
    return any;
}
