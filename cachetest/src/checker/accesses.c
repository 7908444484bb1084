#include "checker/accesses.h"

#include <stdlib.h>

void ct_accesses_add(ct_accesses *accesses, ct_access access)
{
    if (accesses->count == accesses->capacity) {
        accesses->capacity = CT_MAX(2 * accesses->capacity, 8);
        accesses->at = ct_resize(accesses->at, accesses->capacity, sizeof *accesses->at);
    }
    accesses->at[accesses->count++] = access;
}

static int by_end(const void *left, const void *right)
{
    const ct_access *a = left;
    const ct_access *b = right;
    return a->end != b->end ? CT_COMPARE(a->end, b->end) : CT_COMPARE(a->event, b->event);
}

int ct_by_start(const void *left, const void *right)
{
    const ct_access *a = left;
    const ct_access *b = right;
    return a->start != b->start ? CT_COMPARE(a->start, b->start) : CT_COMPARE(a->event, b->event);
}

void ct_accesses_sort(ct_accesses *accesses)
{
    if (accesses->count)
        qsort(accesses->at, accesses->count, sizeof *accesses->at, by_end);
}
