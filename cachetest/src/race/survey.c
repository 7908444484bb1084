#include "race/survey.h"

#include "crew/crew.h"
#include "points/stepper.h"

/* How many points of each sort to keep, about. A library may pass hundreds that mean little. */
enum {
    AT_ONE_LOCK = 24,
    UNDER_A_LOCK = 4,
    OF_ONE_SYSCALL = 12,
    INSTRUCTIONS = 160
};

bool ct_can_watch(ct_case *t, unsigned seat, ct_watch_mode mode)
{
    if (mode == CT_WATCH_INSTRUCTIONS) {
        const char *obstacle = t->host->no_stepping;
        obstacle = obstacle ? obstacle : ct_stepper_prepare(t->host->store.driver);
        if (obstacle)
            ct_technique_barred(t, CT_BY_INSTRUCTION, obstacle);
        return !obstacle;
    }
    const char *untapped = ct_crew_untapped(t, seat);
    if (untapped)
        ct_technique_barred(t, CT_AT_SYSCALLS, untapped);
    if (mode == CT_WATCH_POINTS && t->host->no_lock_hooks)
        ct_technique_barred(t, CT_AT_LOCKS, t->host->no_lock_hooks);
    return !untapped || (mode == CT_WATCH_POINTS && !t->stage->settings.remote);
}

static bool is_at_lock(const ct_point *point)
{
    return point->kind == CT_BEFORE_LOCK || point->kind == CT_AFTER_UNLOCK;
}

static bool same_sort(const ct_point *a, const ct_point *b)
{
    if (is_at_lock(a) && is_at_lock(b))
        return a->locks_held ? b->locks_held > 0 : !b->locks_held && a->address == b->address;
    return a->kind == b->kind && a->io == b->io;
}

static size_t quota_for(const ct_point *point)
{
    if (is_at_lock(point))
        return point->locks_held ? UNDER_A_LOCK : AT_ONE_LOCK;
    return point->kind == CT_BEFORE_INSTRUCTION ? INSTRUCTIONS : OF_ONE_SYSCALL;
}

/* Keeps the first and last of each sort, and a seeded sample of those between. */
static bool is_worth_keeping(ct_case *t, const ct_point *points, size_t count, size_t index)
{
    const ct_point *point = &points[index];
    size_t before = 0;
    size_t after = 0;
    for (size_t i = 0; i < count; i++) {
        before += i < index && same_sort(point, &points[i]);
        after += i > index && same_sort(point, &points[i]);
    }
    size_t quota = quota_for(point) * (ct_depth_of(t) == CT_DEEP ? 8 : 1);
    return !before || !after || (point->kind == CT_BEFORE_INSTRUCTION && point->acquires) ||
           ct_random_below(&t->random, before + after + 1) < quota;
}

void ct_take_survey(ct_case *t, ct_survey *survey, ct_order order, ct_watch_mode mode)
{
    bool thorough = t->stage->calls[order.first].action == CT_OPEN || ct_depth_of(t) == CT_DEEP;
    order.plan = (ct_plan){.mode = mode, .survey = true, .thorough = thorough};
    ct_run_script(t, &order, "A");

    unsigned seat = t->stage->calls[order.first].seat;
    const ct_mailbox *mailbox = ct_mailbox_of(t, seat);
    survey->taken = true;
    survey->length = mailbox->point_count;
    survey->count = 0;
    /* A breakpoint kills a thread that meets it with SIGTRAP blocked. */
    survey->plan =
        (ct_plan){.mode = mode,
                  .breakpoints = mode == CT_WATCH_INSTRUCTIONS && !mailbox->masks_signals &&
                                 !ct_crew_has_strangers(t, seat)};
    size_t count = CT_MIN(survey->length, CT_POINT_LIMIT);
    for (size_t i = 0; i < count && survey->count < CT_SURVEY_LIMIT; i++) {
        if (is_worth_keeping(t, mailbox->points, count, i))
            survey->points[survey->count++] = mailbox->points[i];
    }
}

ct_plan ct_stop_at(const ct_survey *survey, size_t point)
{
    ct_plan plan = survey->plan;
    plan.stop = survey->points[point];
    return plan;
}

static bool may_take(const ct_point *point, uintptr_t lock)
{
    return point->acquires && (!lock || point->kind != CT_BEFORE_LOCK || point->address == lock);
}

size_t ct_points_left(const ct_survey *survey, size_t point, ct_jam jam)
{
    for (size_t i = point; jam.happened && i-- > 0;) {
        if (may_take(&survey->points[i], jam.lock))
            return i + 1;
    }
    return point;
}
