/* What a report comes to: its counts, its verdict, and the lines that every format has. */
#include "contract/name.h"
#include "report/fitness.h"
#include "terminal/cli.h"

case_status report_promise(const report *r, const char *promise,
                           size_t counts[static CASE_STATUS_COUNT])
{
    static const case_status by_weight[] = {
        FAILED, KNOWN_FAILURE, UNDECIDED, UNEXPECTED_SKIP, UNEXPECTED_PASS, ALLOWED, PASSED};
    memset(counts, 0, CASE_STATUS_COUNT * sizeof *counts);
    EACH_CASE (r, c)
        counts[c->status] += c->promise == promise;
    for (size_t i = 0; i < CT_COUNT(by_weight); i++) {
        if (counts[by_weight[i]])
            return by_weight[i];
    }
    return SKIPPED;
}

size_t report_failures(const report *r)
{
    return r->counts[FAILED] + r->counts[UNEXPECTED_PASS] + r->counts[UNEXPECTED_SKIP];
}

int report_exit_status(const report *r)
{
    if (r->required ? report_is_unfit(r) : report_failures(r) > 0)
        return EXIT_BROKEN;
    if (r->counts[UNDECIDED] || report_lacks_proof(r))
        return EXIT_UNDECIDED;
    return r->cases->len > r->counts[SKIPPED] ? EXIT_KEPT : EXIT_NOT_JUDGED;
}

const char *report_verdict(const report *r)
{
    int status = report_exit_status(r);
    return status == EXIT_KEPT ? "pass" : status == EXIT_BROKEN ? "fail" : "undecided";
}

char *report_counts_text(const size_t counts[static CASE_STATUS_COUNT])
{
    static const char *const words[] = {"passed",
                                        "failed",
                                        "skipped",
                                        "undecided",
                                        "known to fail",
                                        "passed unexpectedly",
                                        "skipped unexpectedly",
                                        "allowed"};
    GString *text = g_string_new(NULL);
    for (case_status status = 0; status < CASE_STATUS_COUNT; status++) {
        if (counts[status])
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[status],
                                   words[status]);
    }
    return g_string_free(text, FALSE);
}

char *report_claims(const report *r)
{
    const cache_traits *traits = &r->facts.traits;
    GString *text = g_string_new(NULL);
    if (traits->flags & CACHE_SHARED)
        g_string_append(text, "shared, ");
    if (traits->flags & CACHE_DURABLE)
        g_string_append(text, "durable, ");
    if (traits->flags & CACHE_SYNCED)
        g_string_append(text, "synced, ");
    if (traits->flags & CACHE_FOREVER)
        g_string_append(text, "forever, ");
    if (traits->flags & CT_TEXT_KEYS)
        g_string_append(text, "text keys, ");
    if (traits->flags & CACHE_EVICTS)
        g_string_append(text, "evicts, ");
    if (traits->flags & CACHE_OWN_CLOCK)
        g_string_append_printf(text, "its own clock with a grain of %u ms, ",
                               traits->clock_grain_ms);
    if (traits->capacity)
        g_string_append_printf(text, "room for %" G_GUINT64_FORMAT " row%s, ",
                               CLI_COUNTED(traits->capacity));

    uint64_t size = traits->max_value_size ? traits->max_value_size : (uint64_t)CT_MIB;
    int shift = size % CT_MIB == 0 ? 20 : size % CT_KIB == 0 ? 10 : 0;
    g_string_append_printf(text, "values up to %" G_GUINT64_FORMAT " %s", size >> shift,
                           shift == 20 ? "MiB"
                           : shift     ? "KiB"
                                       : "bytes");
    return g_string_free(text, FALSE);
}

char *report_coverage(const report *r)
{
    uint64_t planned = 0, ran = 0;
    bool stopped = false;
    size_t cut_short = 0;
    const char *first_cut = NULL;
    EACH_CASE (r, c) {
        const ct_coverage *programs = &c->outcome.programs;
        planned += programs->planned;
        ran += programs->ran;
        stopped |= case_was_stopped(c) && programs->ran < programs->planned;
        if (programs->cut_short && cut_short++ == 0)
            first_cut = c->def->id;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " planned", ran, planned);
    if (r->store->shards)
        g_string_append_printf(text, " for shard %u of %u", r->store->shard + 1, r->store->shards);
    if (stopped)
        g_string_append(text, "; a case stops at its first failure");
    if (first_cut)
        g_string_append_printf(text, "; the time cap cut short %s", first_cut);
    if (cut_short > 1)
        g_string_append_printf(text, " and %zu more", cut_short - 1);
    return g_string_free(text, FALSE);
}

ct_technique_use report_technique(const report *r, ct_technique technique)
{
    ct_technique_use all = {0};
    EACH_CASE (r, c) {
        const ct_technique_use *use = &c->outcome.techniques[technique];
        all.used |= use->used;
        if (!all.obstacle[0])
            CT_FORMAT(all.obstacle, "%s", use->obstacle);
    }
    return all;
}
