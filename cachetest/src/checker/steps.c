#include "checker/steps.h"

#include "base/base.h"

#include <stdlib.h>

void ct_steps_add(ct_steps *steps, ct_step step)
{
    if (steps->count == steps->capacity) {
        steps->capacity = CT_MAX(2 * steps->capacity, 8);
        steps->at = ct_resize(steps->at, steps->capacity, sizeof *steps->at);
    }
    steps->at[steps->count++] = step;
}

static int by_end(const void *left, const void *right)
{
    const ct_step *a = left;
    const ct_step *b = right;
    return a->end != b->end ? CT_COMPARE(a->end, b->end) : CT_COMPARE(a->event, b->event);
}

void ct_steps_sort(ct_steps *steps)
{
    if (steps->count)
        qsort(steps->at, steps->count, sizeof *steps->at, by_end);
}
