#include "findings/triage.h"

#include "contract/promise.h"

typedef struct allowance {
    int64_t each_ms; /* to shrink one symptom, and again to confirm one finding */
    int64_t in_all_ms;
    unsigned replays;
    unsigned reruns; /* of a case whose failure has no schedule */
    bool disrupts;   /* the server again, which takes seconds a try */
} allowance;

typedef struct sorter {
    session *s;
    casualty *all, *end;
    allowance allowed;
    int64_t deadline_us;
} sorter;

#define EACH_CASUALTY(t, each) for (casualty * (each) = (t)->all; (each) < (t)->end; (each)++)

static int64_t next_deadline(const sorter *t)
{
    return ct_elapsed_us() + t->allowed.each_ms * 1000;
}

static casualty *with_same_symptom(const sorter *t, const casualty *c)
{
    EACH_CASUALTY (t, other) {
        if (other < c && other->leader &&
            (c->symptom.deviation || ct_promise_of(other->def->id) == ct_promise_of(c->def->id)) &&
            ct_same_symptom(&other->symptom, &c->symptom))
            return other;
    }
    return NULL;
}

/* Whether the case still has something to say of its program. A random one has not. */
static bool is_on_its_subject(const casualty *c)
{
    return !(c->def->needs & CT_ANY_PROMISE) && ct_keeps_its_subject(&c->symptom, &c->found->cause);
}

/* Whether its case is about the promise that its program points to. */
static bool is_at_home(const casualty *c)
{
    return g_str_equal(ct_promise_of(c->def->id)->id, c->found->cause.promise);
}

static bool is_clearer(const casualty *one, const casualty *other)
{
    const finding *a = one->found;
    const finding *b = other->found;
    if (!a->cause.deviation != !b->cause.deviation)
        return b->cause.deviation;
    if (!a->program || !b->program || a->is_shrunk != b->is_shrunk)
        return a->program && (!b->program || a->is_shrunk);
    if (ct_program_is_concurrent(a->program) != ct_program_is_concurrent(b->program))
        return ct_program_is_concurrent(b->program);
    if (is_on_its_subject(one) != is_on_its_subject(other))
        return is_on_its_subject(one);
    if (!ct_extras_of(one->def) != !ct_extras_of(other->def))
        return ct_extras_of(other->def);
    if (a->program->count != b->program->count)
        return a->program->count < b->program->count;
    return is_at_home(one) && !is_at_home(other);
}

/* Each try of a hang takes so long that what is left of its program may be mostly beside the point.
 */
static bool have_one_cause(const finding *a, const finding *b)
{
    bool are_rough_hangs = a->hung && b->hung && !(a->is_shrunk && b->is_shrunk);
    return are_rough_hangs || ct_same_cause(&a->cause, &b->cause);
}

static void unite(const sorter *t, casualty *a, casualty *b)
{
    casualty *first = MIN(a->leader, b->leader);
    casualty *second = MAX(a->leader, b->leader);
    casualty *leader = is_clearer(second, first) ? second : first;
    EACH_CASUALTY (t, each)
        each->leader = each->leader == first || each->leader == second ? leader : each->leader;
}

static casualty *likeliest_leader(const sorter *t, const casualty *c)
{
    casualty *best = NULL;
    int most = 0;
    EACH_CASUALTY (t, each) {
        int likeness =
            each->leader == each ? ct_likeness(&c->found->cause, &each->found->cause) : 0;
        best = likeness > most ? each : best;
        most = MAX(most, likeness);
    }
    return best;
}

static bool may_try_again(const sorter *t, const casualty *c)
{
    return !c->found->was_disrupted || (t->allowed.disrupts && !session_disruption_failed(t->s));
}

static bool reproduce(const sorter *t, const casualty *c)
{
    /* Stress says little that a schedule has not said already. */
    bool is_explained = !c->found->program && likeliest_leader(t, c);
    int64_t deadline_us = next_deadline(t);
    if (is_explained || !may_try_again(t, c) || ct_elapsed_us() >= t->deadline_us ||
        session_interrupted(t->s) || !finding_shrink(c->found, t->s, deadline_us))
        return false;
    finding_look_for_a_plainer_cause(c->found, t->s, deadline_us);
    return true;
}

/* Causes are compared among those that were shrunk. Any other joins the one it is most like. */
static void sort(const sorter *t)
{
    EACH_CASUALTY (t, c) {
        c->symptom = c->found->cause;
        casualty *twin = with_same_symptom(t, c);
        c->is_reproduced = !twin && reproduce(t, c);
        c->leader = twin ? twin->leader : c->is_reproduced ? c : NULL;
        for (casualty *earlier = t->all; c->is_reproduced && earlier < c; earlier++) {
            if (earlier->is_reproduced && have_one_cause(c->found, earlier->found))
                unite(t, c, earlier);
        }
    }
    EACH_CASUALTY (t, c) {
        casualty *likeliest = c->leader ? c->leader : likeliest_leader(t, c);
        c->leader = likeliest ? likeliest : c;
    }
}

static void rerun_its_case(const sorter *t, const casualty *c)
{
    finding *found = c->found;
    int64_t deadline_us = next_deadline(t);
    while (found->tries < t->allowed.reruns && ct_elapsed_us() + c->took_us < deadline_us) {
        session_cancel(t->s);
        session_tolerate(t->s, found->failure.tolerated);
        const job_result *result = session_run_until(t->s, c->def, NULL, 0, deadline_us);
        if (!result)
            return;
        found->tries++;
        found->repeats += result->outcome.status == CT_FAIL &&
                          result->outcome.failure.violation == found->failure.violation;
    }
}

static void confirm(const sorter *t, const casualty *c)
{
    finding *found = c->found;
    if (found->program)
        finding_confirm(found, t->s, t->allowed.replays, next_deadline(t));
    if (found->program && found->tries && !found->repeats) {
        g_clear_pointer(&found->program, g_free);
        found->tries = 0;
    }
    if (!found->program)
        rerun_its_case(t, c);
}

void triage(session *s, casualty *casualties, size_t count, triage_effort effort)
{
    static const allowance allowances[] = {[TRIAGE_HASTY] = {200, 1000, 1, 0},
                                           [TRIAGE_BRIEF] = {1000, 6000, 3, 2},
                                           [TRIAGE_AMPLE] = {30000, 120000, 10, 5, true}};
    const sorter t = {s, casualties, casualties + count, allowances[effort],
                      ct_elapsed_us() + allowances[effort].in_all_ms * 1000};
    sort(&t);
    EACH_CASUALTY (&t, c) {
        if (c->leader == c && may_try_again(&t, c))
            confirm(&t, c);
    }
}
