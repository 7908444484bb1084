/*
 * A failed write may take effect at any later time, so each one would stay in the search for
 * good. In practice it takes effect soon, or never, or is plainly read. Trying that first keeps
 * the search small.
 */
#include "base/base.h"
#include "checker/steps.h"

#include <stdlib.h>

static int by_method_then_start(const void *left, const void *right)
{
    const ct_step *a = left;
    const ct_step *b = right;
    if (a->op.method != b->op.method)
        return CT_COMPARE(a->op.method, b->op.method);
    return a->start != b->start ? CT_COMPARE(a->start, b->start) : CT_COMPARE(a->event, b->event);
}

typedef struct sighting {
    ct_value_id value;
    int64_t end;
} sighting;

static int by_value_then_end(const void *left, const void *right)
{
    const sighting *a = left;
    const sighting *b = right;
    return a->value != b->value ? CT_COMPARE(a->value, b->value) : CT_COMPARE(a->end, b->end);
}

/* When the first call that could have found the write's value returned; its start if none did. */
static int64_t first_found(const sighting *sightings, size_t count, const ct_step *write)
{
    sighting earliest = {write->op.value, write->start};
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (by_value_then_end(&sightings[middle], &earliest) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && sightings[low].value == earliest.value ? sightings[low].end
                                                                 : write->start;
}

static void wait_for_readers(ct_step *failed, size_t failed_count, const ct_step *rest,
                             size_t rest_count)
{
    sighting *sightings = ct_alloc(rest_count, sizeof *sightings);
    size_t count = 0;
    for (size_t i = 0; i < rest_count; i++) {
        if (ct_op_finds(&rest[i].op))
            sightings[count++] = (sighting){rest[i].op.value, rest[i].end};
    }
    qsort(sightings, count, sizeof *sightings, by_value_then_end);
    for (ct_step *write = failed; write < failed + failed_count; write++) {
        int64_t found = first_found(sightings, count, write);
        if (ct_op_stores(&write->op))
            write->end = CT_MAX(write->end, found);
    }
    free(sightings);
}

bool ct_hasten_failures(ct_steps *hastened, const ct_steps *steps, const ct_event *events,
                        size_t patience)
{
    size_t failed_count = 0;
    for (size_t i = 0; i < steps->count; i++)
        failed_count += steps->at[i].optional;
    if (failed_count <= patience)
        return false;

    hastened->count = 0;
    for (int optional = 0; optional < 2; optional++) {
        for (size_t i = 0; i < steps->count; i++) {
            if (steps->at[i].optional == optional)
                ct_steps_add(hastened, steps->at[i]);
        }
    }
    size_t rest_count = steps->count - failed_count;
    ct_step *failed = hastened->at + rest_count;
    qsort(failed, failed_count, sizeof *failed, by_method_then_start);

    bool any = false;
    for (size_t i = 0; i + patience < failed_count; i++) {
        if (failed[i + patience].op.method != failed[i].op.method)
            continue;
        int64_t returned = events[failed[i].event].end;
        failed[i].end = failed[i + patience].start;
        if (returned != CT_NEVER_RETURNED)
            failed[i].end = CT_MAX(failed[i].end, returned);
        any = true;
    }
    wait_for_readers(failed, failed_count, hastened->at, rest_count);
    ct_steps_sort(hastened);
    return any;
}
