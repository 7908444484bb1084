#include "search/cause.h"

#include "contract/driver.h"
#include "contract/name.h"
#include "contract/promise.h"

#include <inttypes.h>

enum {
    RACE = 1 << 0,
    GAP = 1 << 1, /* its pause is between two holds of a lock that works */
    FAULT = 1 << 2,
    KILL = 1 << 3,
    OTHER_SPACE = 1 << 4,
    OTHER_HANDLE = 1 << 5,
    MACHINE_CLOCK = 1 << 6,
    CROWD = 1 << 7,
    SEVERAL_KEYS = 1 << 8,
    ODD_KEY = 1 << 9,
    ODD_VALUE = 1 << 10,
    TIME_MOVES = 1 << 11,
    REWRITE = 1 << 12,
    MISREAD = 1 << 13, /* the call that met the fault is the one that went wrong */
    NEW_THREADS = 1 << 14,
    NO_EXPIRY = 1 << 15,
    ODD_NAME = 1 << 16,
    POWER_CUT = 1 << 17,
    DISRUPTION = 1 << 18,
    OUTAGE = POWER_CUT | DISRUPTION,
    INTERRUPTION = FAULT | KILL | OUTAGE,
    MANY_STEPS = 12,
    ORDINARY_SIZE = 24
};

#define OP(op) (1U << (op))

static bool is_usual(const cache_key *key)
{
    for (size_t i = 0; i < 64; i++) {
        cache_key usual = ct_plain_key(i);
        if (ct_same_key(key, &usual))
            return true;
    }
    return false;
}

static unsigned needs_of_step(const ct_step *step, const ct_step *first_keyed)
{
    const ct_point *point = &step->injection.point;
    ct_effect effect = ct_effect_of(&step->injection);
    bool is_gap = effect == CT_DELAYS && !step->injection.hold_ms &&
                  (point->kind == CT_AFTER_UNLOCK || point->kind == CT_BEFORE_LOCK);
    uint8_t letter = step->value.head[0];
    bool is_odd = step->tight || step->value.size != 1 || letter < 'a' || letter > 'z';
    bool has_key = ct_is(step->op, CT_TAKES_KEY);
    return (step->joins && step->client != step[-1].client ? RACE : 0) | (is_gap ? GAP : 0) |
           (effect == CT_FAILS_IT || step->hasty ? FAULT : 0) |
           (ct_step_cuts(step)    ? POWER_CUT
            : ct_step_kills(step) ? KILL
                                  : 0) |
           (ct_is(step->op, CT_DISRUPTS) ? DISRUPTION : 0) |
           (ct_space_of(step->handle) || step->op == CT_DROP ? OTHER_SPACE : 0) |
           (step->op == CT_SET_CLOCK || step->op == CT_SET_ZONE ? MACHINE_CLOCK : 0) |
           (step->newcomer ? NEW_THREADS | (step->handle ? OTHER_HANDLE : 0) : 0) |
           (step->spread ? CROWD : 0) | (step->at ? TIME_MOVES : 0) |
           (step->expires == CACHE_NEVER ? NO_EXPIRY : 0) |
           (has_key && !ct_same_key(&step->key, &first_keyed->key) ? SEVERAL_KEYS : 0) |
           (has_key && !step->spread && !is_usual(&step->key) ? ODD_KEY : 0) |
           (ct_key_spells_name(&step->key) ? ODD_NAME : 0) |
           (ct_is(step->op, CT_TAKES_VALUE) && is_odd ? ODD_VALUE : 0);
}

/* The shrinker does without an extra where it can, so one that is left is at fault. Or NULL. */
static const char *promise_of_an_extra(const ct_cause *c)
{
    return c->made & OP(CT_CLEAR)       ? "clear"
           : c->needs & NO_EXPIRY       ? "forever"
           : c->made & OP(CT_INCREMENT) ? "counter"
           : c->made & OP(CT_EXTEND)    ? "extend"
           : c->made & OP(CT_TOUCH)     ? "touch"
                                        : NULL;
}

static const char *promise_of_a_method(const ct_cause *c)
{
    if (c->made & OP(CT_DELETE_IF))
        return "owner";
    if (c->made & OP(CT_DELETE))
        return "delete";
    if (c->needs & ODD_VALUE)
        return "value";
    if (c->made & OP(CT_ADD))
        return "add";
    if (c->needs & REWRITE)
        return "set";
    return c->violation == CT_GARBLED_VALUE || ct_abuse_text(c->violation) ? "value" : "expiry";
}

static const char *promise_of(const ct_cause *c, const cache_traits *traits, size_t steps)
{
    bool bounded = ct_claimed_capacity(traits) != UINT64_MAX;
    if (c->violation == CT_LEAK)
        return "tidy";
    if (c->needs & OUTAGE)
        return c->needs & POWER_CUT ? "synced" : "survive";
    if (c->needs & FAULT)
        return "honest";
    if (c->needs & KILL)
        return traits->flags & CACHE_DURABLE ? "durable" : "shared";
    if (c->needs & ODD_NAME && traits->flags & CT_TEXT_KEYS)
        return "name";
    if (c->needs & OTHER_SPACE)
        return c->made & OP(CT_CLEAR) ? "clear" : "space";
    if (c->needs & MACHINE_CLOCK)
        return "clock";
    if (c->needs & (RACE | OTHER_HANDLE | NEW_THREADS))
        return c->needs & OTHER_HANDLE ? "shared" : "atomic";
    if (c->failing_op == CT_NOTE || c->failing_op == CT_CLOSE)
        return "tidy";
    if (c->made & OP(CT_CLOSE))
        return "durable";
    if (promise_of_an_extra(c) && !(bounded && c->needs & CROWD))
        return promise_of_an_extra(c);
    if (c->made & OP(CT_PRUNE) && !bounded)
        return "prune";
    if (c->needs & ODD_KEY && !(c->needs & CROWD) && steps <= 3)
        return "key";
    if (c->violation == CT_NEEDLESS_FULL || (bounded && c->needs & (CROWD | SEVERAL_KEYS)))
        return "capacity";
    if ((c->violation == CT_NEEDLESS_ERROR || c->violation == CT_SILENT_ERROR) &&
        !(c->needs & ODD_VALUE))
        return "honest";
    if (c->needs & CROWD)
        return "retain";
    return traits->flags & CACHE_OWN_CLOCK && c->needs & TIME_MOVES ? "clock"
                                                                    : promise_of_a_method(c);
}

static ct_family family_of(const ct_cause *c)
{
    if (c->violation == CT_LEAK || c->violation == CT_MISSING_METHOD)
        return c->violation == CT_LEAK ? CT_OF_A_LEAK : CT_OF_A_MISSING_METHOD;
    if (c->needs & INTERRUPTION)
        return CT_OF_AN_INTERRUPTION;
    return c->needs & RACE ? CT_OF_A_RACE : CT_OF_A_SEQUENCE;
}

ct_cause ct_cause_of(const ct_program *program, const cache_traits *traits,
                     const ct_failure *failure)
{
    ct_cause c = {failure->violation, failure->op, .deviation = failure->blame.deviation};
    const ct_step *first_keyed = NULL;
    unsigned handles = 0;
    EACH_STEP (program, step) {
        first_keyed = first_keyed || !ct_is(step->op, CT_TAKES_KEY) ? first_keyed : step;
        c.needs |= needs_of_step(step, first_keyed);
        c.needs |= step->op == CT_SET && c.made & OP(CT_SET) ? REWRITE : 0;
        c.made |= OP(step->op);
        c.raced |= step->joins ? OP(step->op) | OP(step[-1].op) : 0;
        c.injected |= step->injection.action ? OP(step->op) : 0;
        c.largest = CT_MAX(c.largest, ct_is(step->op, CT_TAKES_VALUE) ? step->value.size : 0);
        handles |= ct_space_of(step->handle) || step->op == CT_DROP ? 0 : 1U << step->handle;
    }
    if (program->count &&
        ct_effect_of(&program->steps[program->count - 1].injection) == CT_FAILS_IT)
        c.needs |= MISREAD;
    c.needs |= handles & (handles - 1) ? OTHER_HANDLE : 0;
    c.needs |= c.needs & SEVERAL_KEYS && program->count > MANY_STEPS && !c.injected ? CROWD : 0;
    c.family = family_of(&c);
    c.promise = promise_of(&c, traits, program->count);
    return c;
}

bool ct_same_symptom(const ct_cause *a, const ct_cause *b)
{
    const unsigned telling = RACE | INTERRUPTION | OTHER_HANDLE | OTHER_SPACE | MACHINE_CLOCK;
    if (a->deviation || b->deviation)
        return a->deviation == b->deviation;
    return a->violation == b->violation && a->failing_op == b->failing_op &&
           a->injected == b->injected && (a->needs & telling) == (b->needs & telling);
}

bool ct_keeps_its_subject(const ct_cause *unshrunk, const ct_cause *shrunk)
{
    return !(unshrunk->needs & ~shrunk->needs &
             (RACE | INTERRUPTION | OTHER_SPACE | MACHINE_CLOCK));
}

/* Two methods that each let go of a working lock are two faults. Any other race may be the lock. */
static bool same_race(const ct_cause *a, const ct_cause *b)
{
    bool are_gaps = a->needs & b->needs & GAP && !((a->needs | b->needs) & OTHER_HANDLE) &&
                    __builtin_popcount(a->injected) == 1 && __builtin_popcount(b->injected) == 1;
    return !are_gaps || a->injected & b->raced || b->injected & a->raced;
}

/* Damage that a fault leaves, a kill may leave too. But no kill is taken for an answer. */
static bool same_interruption(const ct_cause *a, const ct_cause *b)
{
    return (a->needs & OUTAGE) == (b->needs & OUTAGE) && !(a->needs & KILL && b->needs & MISREAD) &&
           !(b->needs & KILL && a->needs & MISREAD);
}

/* Rows that do not outlive a close do not outlive a kill either. */
static bool kill_stands_for_a_close(const ct_cause *killed, const ct_cause *plain)
{
    return killed->needs & KILL && plain->family == CT_OF_A_SEQUENCE &&
           plain->made & OP(CT_CLOSE) && killed->violation == plain->violation;
}

/* A method stands for the plainer ones too, since it is mostly made of the same parts. */
static unsigned with_plainer(unsigned operations)
{
    for (ct_operation op = CT_METHOD_COUNT; op-- > 0;)
        operations |= operations & OP(op) ? OP(ct_operations[op].plainer) : 0;
    return operations | OP(CT_GET);
}

static bool includes(const ct_cause *whole, const ct_cause *part)
{
    const unsigned conditions = OTHER_SPACE | OTHER_HANDLE | MACHINE_CLOCK | CROWD | ODD_KEY |
                                ODD_VALUE | TIME_MOVES | NO_EXPIRY;
    return !(part->needs & ~whole->needs & conditions) &&
           !(part->made & ~OP(CT_OPEN) & ~with_plainer(whole->made));
}

/* A fault may pass for a deviation in some programs, as a missing lock does for racy-add. */
static bool may_be_its_shadow(const ct_cause *deviant, const ct_cause *grave)
{
    if (deviant->has_graver_kin || deviant->family != grave->family)
        return deviant->has_graver_kin;
    unsigned suspects =
        deviant->raced | (deviant->deviation == CT_LOST_ROW ? deviant->injected : 0);
    /* A gap in a working lock is its own method's alone. */
    if (!(deviant->needs & GAP))
        return with_plainer(suspects) & with_plainer(grave->injected) & ~OP(CT_GET);
    return suspects & grave->injected;
}

bool ct_same_cause(const ct_cause *a, const ct_cause *b)
{
    if (a->deviation && b->deviation)
        return a->deviation == b->deviation;
    if ((a->deviation && !may_be_its_shadow(a, b)) || (b->deviation && !may_be_its_shadow(b, a)))
        return false;
    if (a->family != b->family)
        return kill_stands_for_a_close(a, b) || kill_stands_for_a_close(b, a);
    switch (a->family) {
    case CT_OF_A_SEQUENCE:
        return strcmp(a->promise, b->promise) == 0 || includes(a, b) || includes(b, a);
    case CT_OF_A_RACE:
        return same_race(a, b);
    case CT_OF_AN_INTERRUPTION:
        return same_interruption(a, b);
    default:
        return true;
    }
}

/* Shrinking may yet take a program down to an earlier family: a kill's to a race or a sequence. */
int ct_likeness(const ct_cause *unshrunk, const ct_cause *known)
{
    /* Under stress, whatever loses a row looks like lost-row. */
    bool ran_freely = unshrunk->needs & RACE && !unshrunk->injected;
    if (unshrunk->deviation && !known->deviation)
        return may_be_its_shadow(unshrunk, known) ||
               (unshrunk->deviation == CT_LOST_ROW && ran_freely &&
                known->family == CT_OF_A_SEQUENCE);
    if (known->deviation || unshrunk->deviation)
        return known->deviation == unshrunk->deviation ? 2 : 0;
    if (unshrunk->needs & DISRUPTION || known->needs & OUTAGE & ~unshrunk->needs)
        return 0;
    bool is_kin = known->family == unshrunk->family;
    bool may_shrink_to_it = unshrunk->family <= CT_OF_AN_INTERRUPTION &&
                            (known->family == CT_OF_A_SEQUENCE ||
                             (known->family == CT_OF_A_RACE && unshrunk->needs & RACE));
    return is_kin || may_shrink_to_it ? 1 + 2 * is_kin + (known->violation == unshrunk->violation)
                                      : 0;
}

/* Calls that ran freely do not say which was in which one's way. */
void ct_keep_what_is_common(ct_cause *common, const ct_cause *other)
{
    common->needs &= other->needs;
    common->made &= other->made;
    common->largest = CT_MIN(common->largest, other->largest);
    if (other->injected && other->family == common->family) {
        common->injected &= other->injected;
        common->raced &= other->raced;
    }
}

static const char *kind_of(const ct_cause *c)
{
    if (c->needs & OUTAGE)
        return c->needs & POWER_CUT ? "power-cut" : "disruption";
    return c->family == CT_OF_A_RACE ? "race" : c->needs & KILL ? "kill" : "fault";
}

/* The one that is paused or failed, or else the one that every race is with; or CT_NOTE. */
static ct_operation suspect_of(const ct_cause *c)
{
    unsigned suspects = c->injected || c->family != CT_OF_A_RACE ? c->injected : c->raced;
    return __builtin_popcount(suspects) == 1 ? (ct_operation)__builtin_ctz(suspects) : CT_NOTE;
}

void ct_cause_name(char *text, size_t capacity, const ct_cause *common)
{
    ct_operation suspect = common->needs & OUTAGE ? CT_NOTE : suspect_of(common);
    if (common->deviation)
        ct_format(text, capacity, "%s", ct_deviation_name(common->deviation));
    else if (common->family == CT_OF_A_SEQUENCE)
        ct_format(text, capacity, "%s:%s", common->promise, ct_violation_name(common->violation));
    else if (common->family >= CT_OF_A_LEAK)
        ct_format(text, capacity, "%s", ct_violation_name(common->violation));
    else
        ct_format(text, capacity, "%s%s%s", kind_of(common), suspect == CT_NOTE ? "" : "-in-",
                  ct_operation_name(suspect));
}

static bool is_named(ct_cause c, const char *name)
{
    char text[64];
    c.family = family_of(&c);
    ct_cause_name(text, sizeof text, &c);
    return strcmp(text, name) == 0;
}

bool ct_is_cause_name(const char *name)
{
    bool found = is_named((ct_cause){.needs = POWER_CUT}, name) ||
                 is_named((ct_cause){.needs = DISRUPTION}, name);
    EACH_DEVIATION (each, CT_ALL_DEVIATIONS)
        found |= is_named((ct_cause){.deviation = each}, name);
    for (const ct_promise *promise = ct_promises; promise->id; promise++) {
        for (ct_violation violation = 0; violation < CT_VIOLATION_COUNT; violation++)
            found |= is_named((ct_cause){violation, .promise = promise->id}, name);
    }
    for (ct_operation op = 0; op < CT_OPERATION_COUNT; op++) {
        found |= is_named((ct_cause){.needs = RACE, .injected = OP(op)}, name) ||
                 is_named((ct_cause){.needs = KILL, .injected = OP(op)}, name) ||
                 is_named((ct_cause){.needs = FAULT, .injected = OP(op)}, name);
    }
    return found;
}

void ct_cause_text(char *text, size_t capacity, const ct_cause *common)
{
    static const struct {
        unsigned need;
        const char *text;
    } conditions[] = {
        {RACE, "calls that overlap"},
        {KILL, "a kill"},
        {POWER_CUT, "a power cut"},
        {DISRUPTION, "a disruption"},
        {FAULT, "failing I/O or a timeout"},
        {OTHER_HANDLE, "a second handle"},
        {OTHER_SPACE, "a second space"},
        {MACHINE_CLOCK, "a machine whose clock or zone is changed"},
        {CROWD, "many rows"},
        {NEW_THREADS, "many threads"},
        {TIME_MOVES, "time passing"},
        {NO_EXPIRY, "a row that never expires"},
    };
    /* Nearly every program sets a row and gets it. */
    unsigned telling = (common->made & ~(OP(CT_GET) | OP(CT_SET) | OP(CT_OPEN))) |
                       (common->family == CT_OF_A_SEQUENCE ? 0 : OP(suspect_of(common)));
    /* A kill takes a second process, and any search ends by reading at each expiry. */
    unsigned needs = common->needs & ~(common->needs & KILL ? OTHER_HANDLE : 0) &
                     ~(common->family == CT_OF_A_SEQUENCE ? 0 : TIME_MOVES);
    text[0] = '\0';
    for (ct_operation op = 0; op < CT_OPERATION_COUNT; op++) {
        if (telling & OP(op) && ct_is(op, CT_WATCHABLE))
            ct_append(text, capacity, "%sa call of %s", *text ? ", " : "", ct_operation_name(op));
    }
    if (common->largest > ORDINARY_SIZE)
        ct_append(text, capacity, "%sa value of %" PRIu32 " bytes or more", *text ? ", " : "",
                  common->largest);
    for (size_t i = 0; i < CT_COUNT(conditions); i++) {
        if (needs & conditions[i].need)
            ct_append(text, capacity, "%s%s", *text ? ", " : "", conditions[i].text);
    }
}

/* A wrong answer goes unseen, a crash stops the application, and an error can be handled. */
static int mildness(ct_violation violation)
{
    if (violation >= CT_MISSING_ROW && violation <= CT_GARBLED_VALUE)
        return 0;
    if (violation == CT_CRASH || violation == CT_HANG)
        return 1;
    return violation == CT_LEAK || violation == CT_MISSING_METHOD ? 3 : 2;
}

int ct_compare_harm(const ct_cause *a, const ct_cause *b)
{
    if (!a->deviation != !b->deviation)
        return a->deviation ? 1 : -1;
    int by_harm = mildness(a->violation) - mildness(b->violation);
    return by_harm ? by_harm : (int)a->family - (int)b->family;
}
