#include "report/fitness.h"

#include "suite/suite.h"

#include <string.h>

#define OP(op) (1U << (op))

enum {
    LOCKING = OP(CT_ADD) | OP(CT_DELETE_IF),
    EXTRAS = OP(CT_EXTEND) | OP(CT_TOUCH) | OP(CT_INCREMENT) | OP(CT_CLEAR)
};

static const struct use {
    const char *id;
    const char *name;
    bool locks;
    bool keeps_every_row;
    uint32_t claims;
    unsigned extras; /* that it calls if the store has them */
} uses[USE_COUNT] = {
    {"cache", "a cache", false, false, 0, EXTRAS & ~OP(CT_EXTEND)},
    {"locks-in-one-process", "locks in one process", true, true, 0, OP(CT_EXTEND)},
    {"locks-across-instances", "locks across instances", true, true, CACHE_SHARED, OP(CT_EXTEND)},
    {"sessions", "keeping login sessions", false, true, CACHE_SHARED | CACHE_DURABLE,
     OP(CT_TOUCH) | OP(CT_CLEAR)},
};

static const char *what_it_lacks(const store_facts *facts, const struct use *use)
{
    uint32_t missing = use->claims & ~facts->traits.flags;
    if (!use->locks && !facts->has[CT_GET])
        return "it has locks alone";
    if (use->locks && !facts->has[CT_ADD])
        return "it has no add";
    if (use->locks && !facts->has[CT_DELETE_IF])
        return "it has no delete_if";
    if (use->keeps_every_row && facts->traits.flags & CACHE_EVICTS)
        return "it evicts live rows";
    if (missing & CACHE_SHARED)
        return "it does not claim CACHE_SHARED";
    return missing ? "it does not claim CACHE_DURABLE" : NULL;
}

/* The methods that it takes to show the failure, each a bit. */
static unsigned methods_shown(const case_report *c)
{
    const ct_counterexample *shown = &c->outcome.failure.counterexample;
    unsigned methods = 0;
    for (size_t i = 0; i < shown->count; i++) {
        for (ct_operation op = 0; op < CT_METHOD_COUNT; op++)
            methods |= strcmp(shown->lines[i].method, ct_operation_name(op)) ? 0 : OP(op);
    }
    return methods;
}

static bool matters_to(const struct use *use, const case_report *c)
{
    if (!strcmp(c->promise, "shared") && !(use->claims & CACHE_SHARED))
        return false;
    if ((!strcmp(c->promise, "durable") || !strcmp(c->promise, "synced")) &&
        !(use->claims & CACHE_DURABLE))
        return false;
    unsigned methods = ct_extras_of(c->def) ? ct_extras_of(c->def) : methods_shown(c);
    if (methods & EXTRAS)
        return methods & use->extras;
    return use->locks ||
           !(methods & LOCKING || !strcmp(c->promise, "add") || !strcmp(c->promise, "owner"));
}

static bool is_broken_for(const report *r, const struct use *use, const ct_promise *promise)
{
    EACH_OUTCOME (r, c) {
        if (c->promise == promise->id && case_was_stopped(c) && matters_to(use, c))
            return true;
    }
    return false;
}

static ct_deviations deviations_against(const report *r, const struct use *use)
{
    unsigned kind = use->locks ? CT_NO_LOCKS : use->keeps_every_row ? CT_NO_SESSIONS : 0;
    ct_deviations against = 0;
    EACH_OUTCOME (r, c) {
        ct_deviation deviation = c->outcome.failure.blame.deviation;
        /* One that a worse fault explains is told as that fault. */
        bool is_told = c->leader && case_was_stopped(c->leader) && matters_to(use, c->leader);
        if (case_broke(c) && !is_told && ct_deviation_rows[deviation].rules_out & kind)
            against |= CT_JUST(deviation);
    }
    return against;
}

static void note_what_was_cut_short(fitness *fit, const report *r, const struct use *use)
{
    const case_report *first = NULL;
    size_t count = 0;
    EACH_CASE (r, c) {
        if (c->outcome.programs.cut_short && !case_was_stopped(c) && matters_to(use, c) &&
            count++ == 0)
            first = c;
    }
    if (!first)
        return;
    char *sentence = fit->unchecked[fit->unchecked_count++];
    ct_format(sentence, sizeof *fit->unchecked, "the time cap cut short the search of %s",
              first->def->id);
    if (count > 1)
        ct_append(sentence, sizeof *fit->unchecked, " and %zu more", count - 1);
}

static void note_barred_techniques(fitness *fit, const report *r, const struct use *use)
{
    for (ct_technique technique = 0; technique < CT_TECHNIQUE_COUNT; technique++) {
        const char *obstacle = "";
        EACH_CASE (r, c) {
            if (!*obstacle && matters_to(use, c))
                obstacle = c->outcome.techniques[technique].obstacle;
        }
        if (*obstacle)
            ct_format(fit->unchecked[fit->unchecked_count++], sizeof *fit->unchecked, "%s (%s)",
                      ct_technique_name(technique), obstacle);
    }
}

static void leave_unchecked(fitness *fit, const char *what)
{
    g_strlcpy(fit->unchecked[fit->unchecked_count++], what, sizeof *fit->unchecked);
}

/* A store that outlives a power cut by its own syncs has no server to speak of. */
static void note_outages_left_out(fitness *fit, const report *r, const struct use *use)
{
    uint32_t claims = r->facts.traits.flags;
    bool syncs_itself = report_technique(r, CT_POWER_CUTS).used;
    if (use->claims & CACHE_SHARED && r->facts.may_have_a_server && !syncs_itself &&
        !r->store->disrupt)
        leave_unchecked(fit, "a restart or failover of any server behind it (no --disrupt)");
    if (use->claims & CACHE_DURABLE && !(claims & CACHE_SYNCED))
        leave_unchecked(fit, "power cuts (it does not claim CACHE_SYNCED)");
}

#define TOO_COARSE "its clock cannot be moved, and is too coarse to wait for at this depth"

static bool saw_nothing_expire(const report *r)
{
    EACH_CASE (r, c) {
        if (c->def->needs & CT_WAITS_LONG && c->outcome.status == CT_SKIP)
            return true;
    }
    return false;
}

fitness report_fitness(const report *r, size_t use)
{
    fitness fit = {uses[use].id, uses[use].name, "no"};
    const char *lack = what_it_lacks(&r->facts, &uses[use]);
    note_what_was_cut_short(&fit, r, &uses[use]);
    note_barred_techniques(&fit, r, &uses[use]);
    if (!lack)
        note_outages_left_out(&fit, r, &uses[use]);
    if (saw_nothing_expire(r))
        leave_unchecked(&fit, "that rows expire (" TOO_COARSE ")");
    CT_FORMAT(fit.reason, "%s", lack ? lack : "");
    for (const ct_promise *promise = ct_promises; !lack && promise->id; promise++) {
        if (is_broken_for(r, &uses[use], promise))
            CT_APPEND(fit.reason, "%s\"%s\"", fit.reason[0] ? ", " : "it breaks ", promise->id);
    }
    char deviations[120];
    ct_deviations_text(deviations, sizeof deviations, deviations_against(r, &uses[use]), ", ");
    if (!lack && *deviations)
        CT_APPEND(fit.reason, "%s has %s", fit.reason[0] ? ", and" : "it", deviations);
    if (fit.reason[0])
        return fit;

    if (!r->whole)
        CT_FORMAT(fit.reason, "only some cases ran");
    else if (r->counts[UNDECIDED])
        CT_FORMAT(fit.reason, "some cases are undecided");
    else if (uses[use].locks && saw_nothing_expire(r))
        CT_FORMAT(fit.reason, "no lock was seen to expire: " TOO_COARSE);
    fit.answer = fit.reason[0] ? "unknown" : "yes";
    return fit;
}

bool read_use(const char *option, char *id, unsigned *set)
{
    const char *ids[USE_COUNT + 1] = {0};
    for (size_t use = 0; use < USE_COUNT; use++)
        ids[use] = uses[use].id;
    int use = 0;
    if (!cli_choice(option, id, ids, &use))
        return false;
    *set |= 1U << use;
    return true;
}

bool report_is_unfit(const report *r)
{
    bool unfit = false;
    for (size_t use = 0; use < USE_COUNT; use++)
        unfit |= r->required >> use & 1 && g_str_equal(report_fitness(r, use).answer, "no");
    return unfit;
}

static bool was_hindered(const case_report *c)
{
    bool hindered = c->hung && c->status == SKIPPED;
    for (ct_technique technique = 0; technique < CT_TECHNIQUE_COUNT; technique++)
        hindered |= c->outcome.techniques[technique].is_forbidden;
    return hindered;
}

bool report_lacks_proof(const report *r)
{
    bool lacks = false;
    for (size_t use = 0; use < USE_COUNT; use++) {
        EACH_CASE (r, c)
            lacks |= r->required >> use & 1 && matters_to(&uses[use], c) && was_hindered(c);
    }
    return lacks;
}
