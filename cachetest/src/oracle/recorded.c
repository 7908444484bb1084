#include "oracle/recorded.h"

#include "oracle/occasions.h"

#include <stdlib.h>

typedef struct inquest {
    const ct_recording *calls;
    ct_deviations *occasions; /* of each event */
    ct_event *deviant;        /* room for as many */
    int64_t *stored_at;       /* by key, as the occasions are noted in order of time */
    int64_t disturbed_at;
} inquest;

static int by_start(const void *left, const void *right, void *events)
{
    int64_t a = ((const ct_event *)events)[*(const size_t *)left].start;
    int64_t b = ((const ct_event *)events)[*(const size_t *)right].start;
    return (a > b) - (a < b);
}

/* Nothing tells when the caller of one that never returned was killed. */
static int64_t end_of(const ct_event *event)
{
    return event->end == CT_NEVER_RETURNED ? event->start : event->end;
}

/* For events, by start, that each overlap an earlier one, and none that is not among them. */
static void note_overlap(inquest *q, const size_t *first, const size_t *end)
{
    const ct_event *events = q->calls->events;
    bool is_race = end - first > 1;
    bool disturbs = is_race;
    bool exposes_its_own = false;
    for (const size_t *i = first; i < end; i++) {
        bool was_harmed = q->calls->io_failed[*i] || events[*i].op.result == CACHE_ERROR;
        disturbs |= was_harmed;
        exposes_its_own |= was_harmed || !ct_contends(events[*i].op.method);
    }
    for (const size_t *i = first; i < end; i++) {
        bool is_exposed =
            (disturbs && exposes_its_own) || q->stored_at[events[*i].key] <= q->disturbed_at;
        q->occasions[*i] = (q->calls->io_failed[*i] ? CT_HIDDEN_ERRORS : 0) |
                           (is_race ? CT_JUST(CT_RACY_ADD) : 0) |
                           (is_exposed ? CT_JUST(CT_LOST_ROW) : 0);
    }
    for (const size_t *i = first; i < end; i++) {
        const ct_event *event = &events[*i];
        if (ct_is(event->op.method, CT_STORES) && event->op.result != CACHE_NO)
            q->stored_at[event->key] = event->op.result == CACHE_OK ? event->start : INT64_MIN;
    }
    if (disturbs)
        q->disturbed_at = events[end[-1]].start;
}

static void note_occasions(inquest *q)
{
    const ct_event *events = q->calls->events;
    size_t count = q->calls->count;
    size_t *sorted = ct_alloc(count, sizeof *sorted);
    size_t key_count = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = i;
        key_count = CT_MAX(key_count, events[i].key + (size_t)1);
    }
    qsort_r(sorted, count, sizeof *sorted, by_start, (void *)events);
    q->stored_at = ct_alloc(key_count, sizeof *q->stored_at);
    q->disturbed_at = INT64_MIN;
    for (size_t first = 0, next = 0; first < count; first = next) {
        int64_t end = events[sorted[first]].start;
        for (; next < count && events[sorted[next]].start <= end; next++)
            end = CT_MAX(end, end_of(&events[sorted[next]]));
        note_overlap(q, sorted + first, sorted + next);
    }
    free(q->stored_at);
    free(sorted);
}

static ct_ruling check(const inquest *q, ct_deviations granted, ct_witness *witness)
{
    for (size_t i = 0; i < q->calls->count; i++) {
        q->deviant[i] = q->calls->events[i];
        ct_deviate(&q->deviant[i].op, granted, q->occasions[i], 0);
    }
    return ct_check_history(q->deviant, q->calls->count, q->calls->budget, witness);
}

static ct_ruling retry(void *history, ct_deviations granted)
{
    return check(history, granted, NULL);
}

static void find_deviations(inquest *q, ct_deviations allowed, ct_judgement *j)
{
    while (j->ruling == CT_UNLAWFUL) {
        ct_blame blame = ct_blame_for(retry, q, (ct_tolerance){j->deviations, allowed});
        j->ruling = blame.is_undecided ? CT_UNDECIDED : j->ruling;
        if (!blame.deviation)
            return;
        j->deviations |= CT_JUST(blame.deviation);
        j->witnesses[blame.deviation] = j->witness;
        j->ruling = check(q, j->deviations, &j->witness);
    }
}

void ct_judge_recording(const ct_recording *calls, ct_deviations allowed, ct_judgement *j)
{
    j->deviations = 0;
    j->ruling = ct_check_history(calls->events, calls->count, calls->budget, &j->witness);
    if (j->ruling != CT_UNLAWFUL)
        return;

    inquest q = {calls, ct_alloc(calls->count, sizeof *q.occasions),
                 ct_resize(NULL, calls->count, sizeof *q.deviant)};
    note_occasions(&q);
    find_deviations(&q, allowed, j);

    /* Each proof is of something that the deviations beside it leave unexplained. */
    EACH_DEVIATION (each, __builtin_popcount(j->deviations) > 1 ? j->deviations : 0)
        check(&q, j->deviations & ~CT_JUST(each), &j->witnesses[each]);
    ct_witness other;
    if (j->ruling == CT_UNLAWFUL && check(&q, CT_ALL_DEVIATIONS, &other) == CT_UNLAWFUL &&
        other.failing != j->witness.failing)
        j->witness = other;
    free(q.occasions);
    free(q.deviant);
}
