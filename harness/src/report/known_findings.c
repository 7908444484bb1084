#include "report/known_findings.h"

#include <string.h>

static int is_a_finding(void *entry, void *expected G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
    return g_str_has_prefix(entry, KNOWN_FINDING);
}

bool names_any_finding(GHashTable *known)
{
    return known && g_hash_table_find(known, is_a_finding, NULL);
}

/* "race" covers "race-in-add". */
static bool covers(const char *entry, const case_report *leader)
{
    const char *name = entry + strlen(KNOWN_FINDING);
    g_autofree char *narrower = g_strconcat(name, "-in-", NULL);
    return g_str_equal(leader->name, name) || g_str_has_prefix(leader->name, narrower);
}

static void heed(report *r, const char *entry, expectation expected)
{
    bool was_found = false;
    EACH_OUTCOME (r, c) {
        if (!c->leader || !covers(entry, c->leader))
            continue;
        was_found = true;
        if (c->status == FAILED)
            report_restate(r, c, KNOWN_FAILURE);
    }
    if (!was_found && expected == MUST_FAIL && r->whole && !r->counts[UNDECIDED])
        report_add_lone(r, "known-failing", entry, UNEXPECTED_PASS,
                        "it is listed as a known failure, but was not found", NULL);
}

void report_heed_known_findings(report *r, GHashTable *known)
{
    g_autoptr(GList) entries =
        known ? g_list_sort(g_hash_table_get_keys(known), (GCompareFunc)strcmp) : NULL;
    for (const GList *each = entries; each; each = each->next) {
        if (g_str_has_prefix(each->data, KNOWN_FINDING))
            heed(r, each->data, expectation_of(known, each->data));
    }
}

/* Whether another seed would surely meet it too. A race that one case met may have taken luck. */
static bool is_sure(const report *r, const case_report *leader)
{
    const finding *found = leader->found;
    size_t cases = 0;
    EACH_OUTCOME (r, c)
        cases += c->leader == leader;
    return found->tries && found->repeats == found->tries &&
           (cases > 2 || !(leader->def->needs & CT_PLANS));
}

void report_known_failing(FILE *out, const report *r)
{
    fprintf(out, "# Known failures of %s, for cachetest run --known-failing.\n", r->facts.name);
    EACH_FINDING (r, leader)
        fprintf(out, "\n# %s: %s\n%s" KNOWN_FINDING "%s\n", leader->def->id,
                leader->found->failure.message, is_sure(r, leader) ? "" : "? ", leader->name);
}
