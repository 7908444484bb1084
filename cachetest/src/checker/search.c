/*
 * Sweeps through one key's starts and ends. Few orders are followed at a time. Where those run
 * out, it goes back a little and follows more, so that only the hard spots cost more.
 */
#include "checker/orders.h"

#include <stdlib.h>

enum {
    BOOKMARK_SPACING = 64, /* in returns */
    MOST_WIDENING = 64
};

typedef struct moment {
    int64_t time;
    size_t access;
} moment;

typedef struct note {
    size_t slot;
    cache_time lapsed; /* for this access, and for all that end after it */
} note;

typedef struct place {
    size_t started;
    size_t ended;
    ct_orders orders;
} place;

typedef struct search {
    const ct_accesses *accesses;
    moment *starts;
    note *notes;
    size_t owed; /* it is over once this many have returned */
    place here;
    place *bookmarks; /* an older and a newer, or NULL in a search too short to need them */
    size_t usual_width;
    size_t widened_until;
} search;

static int by_time(const void *left, const void *right)
{
    const moment *a = left;
    const moment *b = right;
    return a->time != b->time ? CT_COMPARE(a->time, b->time) : CT_COMPARE(a->access, b->access);
}

static moment *starts_in_order(const ct_accesses *accesses)
{
    moment *starts = ct_resize(NULL, accesses->count, sizeof *starts);
    for (size_t i = 0; i < accesses->count; i++)
        starts[i] = (moment){accesses->at[i].start, i};
    qsort(starts, accesses->count, sizeof *starts, by_time);
    return starts;
}

static size_t most_at_once(const ct_accesses *accesses, const moment *starts)
{
    size_t most = 0;
    for (size_t started = 0, ended = 0; started < accesses->count; started++) {
        while (accesses->at[ended].end < starts[started].time)
            ended++;
        most = CT_MAX(most, started + 1 - ended);
    }
    return most;
}

static void take_notes(search *s)
{
    const ct_accesses *accesses = s->accesses;
    s->notes = ct_alloc(accesses->count, sizeof *s->notes);
    cache_time lapsed = INT64_MAX;
    for (size_t i = accesses->count; i-- > 0;) {
        s->notes[i].lapsed = lapsed = CT_MIN(lapsed, accesses->at[i].op.lapsed_through);
        if (!s->owed && !accesses->at[i].optional)
            s->owed = i + 1;
    }
}

static void pass_one_return(search *s)
{
    place *here = &s->here;
    ct_orders *orders = &here->orders;
    orders->lapsed = s->notes[here->ended].lapsed;
    for (; here->started < s->accesses->count && orders->budget >= 0; here->started++) {
        const moment *start = &s->starts[here->started];
        if (start->time > s->accesses->at[here->ended].end)
            break;
        s->notes[start->access].slot = ct_orders_start(orders, &s->accesses->at[start->access]);
    }
    if (orders->budget >= 0)
        ct_orders_end(orders, s->notes[here->ended].slot);
    here->ended++;
}

static void copy_place(place *to, const place *from)
{
    to->started = from->started;
    to->ended = from->ended;
    ct_orders_copy(&to->orders, &from->orders);
}

static void move_on(search *s)
{
    if (!s->bookmarks || s->here.ended <= s->widened_until)
        return;
    s->here.orders.width = s->usual_width;
    if (s->here.ended >= s->bookmarks[1].ended + BOOKMARK_SPACING) {
        copy_place(&s->bookmarks[0], &s->bookmarks[1]);
        copy_place(&s->bookmarks[1], &s->here);
    }
}

static bool go_back(search *s)
{
    ct_orders *orders = &s->here.orders;
    if (!s->bookmarks || orders->losses == s->bookmarks[0].orders.losses ||
        orders->width >= MOST_WIDENING * s->usual_width)
        return false;
    orders->width *= 4;
    s->widened_until = CT_MAX(s->widened_until, s->here.ended);
    copy_place(&s->here, &s->bookmarks[0]);
    copy_place(&s->bookmarks[1], &s->here);
    return true;
}

static ct_order_result sweep(search *s)
{
    const ct_orders *orders = &s->here.orders;
    while (s->here.ended < s->owed) {
        pass_one_return(s);
        if (orders->budget < 0)
            return (ct_order_result){.outcome = CT_EXHAUSTED};
        if (orders->current.count)
            move_on(s);
        else if (!go_back(s))
            return (ct_order_result){CT_STUCK, s->here.ended - 1, orders->losses > 0};
    }
    return (ct_order_result){.outcome = CT_EXPLAINED};
}

ct_order_result ct_find_order(const ct_problem *problem, size_t width, int64_t *budget)
{
    const ct_accesses *accesses = &problem->accesses;
    search s = {.accesses = accesses, .starts = starts_in_order(accesses), .usual_width = width};
    take_notes(&s);
    size_t slot_count = most_at_once(accesses, s.starts);
    ct_orders_open(&s.here.orders, problem, slot_count, width);
    s.here.orders.budget += *budget - (int64_t)accesses->count;
    if (s.owed > BOOKMARK_SPACING)
        s.bookmarks = ct_alloc(2, sizeof *s.bookmarks);
    for (size_t i = 0; i < 2 && s.bookmarks; i++)
        ct_orders_open(&s.bookmarks[i].orders, problem, slot_count, width);

    ct_order_result result = sweep(&s);

    *budget = s.here.orders.budget;
    for (size_t i = 0; i < 2 && s.bookmarks; i++)
        ct_orders_close(&s.bookmarks[i].orders);
    ct_orders_close(&s.here.orders);
    free(s.bookmarks);
    free(s.starts);
    free(s.notes);
    return result;
}
