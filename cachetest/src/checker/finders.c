/* Links each write to the calls that found its value. This mostly just steers the search. */
#include "checker/accesses.h"

#include <stdlib.h>

/* For each value, its writes and then its finders. */
static int by_value_then_end(const void *left, const void *right)
{
    const ct_access *a = *(ct_access *const *)left;
    const ct_access *b = *(ct_access *const *)right;
    if (a->op.value != b->op.value)
        return CT_COMPARE(a->op.value, b->op.value);
    if (ct_op_finds(&a->op) != ct_op_finds(&b->op))
        return ct_op_finds(&a->op) ? 1 : -1;
    return CT_COMPARE(a->end, b->end);
}

static int64_t first_end_from(ct_access *const *finders, size_t count, int64_t time)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (finders[middle]->end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? finders[low]->end : time;
}

static void link_one_value(ct_access *const *calls, size_t count)
{
    size_t writes = 0;
    int64_t last_start = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        if (ct_op_stores(&calls[i]->op))
            writes++;
        else
            last_start = CT_MAX(last_start, calls[i]->start);
    }
    for (size_t i = 0; i < writes; i++) {
        calls[i]->awaited = writes == 1 && count > 1;
        /* The look of a racy add must not take its own write for the holder's. */
        if (writes == 2 && ct_is_racy_add(&calls[i]->op))
            calls[i]->op.deviations &= ~CT_JUST(CT_REENTRANT_ADD);
        calls[i]->last_finder_start = last_start;
        calls[i]->first_finder_end =
            first_end_from(calls + writes, count - writes, calls[i]->start);
    }
}

void ct_link_finders(ct_accesses *accesses)
{
    ct_access **calls = ct_alloc(accesses->count, sizeof(ct_access *));
    size_t count = 0;
    for (ct_access *access = accesses->at; access < accesses->at + accesses->count; access++) {
        if (ct_op_stores(&access->op) || (ct_op_finds(&access->op) && !access->optional))
            calls[count++] = access;
    }
    qsort(calls, count, sizeof(ct_access *), by_value_then_end);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && calls[next]->op.value == calls[first]->op.value)
            next++;
        link_one_value(calls + first, next - first);
    }
    free(calls);
}
