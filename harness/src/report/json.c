#include "contract/name.h"
#include "report/fitness.h"
#include "report/formats.h"
#include "suite/suite.h"

#include <jansson.h>

static json_t *whole_number(uint64_t number)
{
    return json_integer((json_int_t)MIN(number, (uint64_t)G_MAXINT64));
}

static json_t *store_json(const store_facts *facts)
{
    const cache_traits *traits = &facts->traits;
    return json_pack(
        "{s:s, s:b, s:b, s:b, s:b, s:b, s:b, s:b, s:i, s:o, s:o}", "name", facts->name, "shared",
        traits->flags & CACHE_SHARED, "durable", traits->flags & CACHE_DURABLE, "evicts",
        traits->flags & CACHE_EVICTS, "own_clock", traits->flags & CACHE_OWN_CLOCK, "synced",
        traits->flags & CACHE_SYNCED, "forever", traits->flags & CACHE_FOREVER, "text_keys",
        traits->flags & CT_TEXT_KEYS, "clock_grain_ms",
        (int)MIN(traits->clock_grain_ms, (uint32_t)G_MAXINT), "max_value_size",
        whole_number(traits->max_value_size ? traits->max_value_size : (uint64_t)CT_MIB),
        "capacity", whole_number(traits->capacity));
}

static json_t *case_json(const case_report *c)
{
    g_autofree char *details = case_broke(c) ? failure_text(c) : NULL;
    const ct_coverage *programs = &c->outcome.programs;
    return json_pack("{s:s, s:s, s:s, s:s, s:f, s:{s:o, s:o}, s:s*, s:s*, s:s*, s:s*, s:s*}", "id",
                     c->def->id, "promise", c->promise, "status", case_status_name(c->status),
                     "message", c->outcome.failure.message, "seconds", c->seconds, "programs",
                     "planned", whole_number(programs->planned), "ran", whole_number(programs->ran),
                     "violation",
                     case_broke(c) ? ct_violation_name(c->outcome.failure.violation) : NULL,
                     "deviation", ct_deviation_name(c->outcome.failure.blame.deviation), "details",
                     details, "often", case_hint(c), "again", c->again);
}

static json_t *path_json(const char *path)
{
    g_autofree char *valid = path ? g_utf8_make_valid(path, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *finding_json(const report *r, const case_report *leader)
{
    json_t *ids = json_pack("[s]", leader->def->id);
    EACH_OUTCOME (r, c) {
        if (case_follows(r, c, leader))
            json_array_append_new(ids, json_string(c->def->id));
    }
    const finding *found = leader->found;
    g_autofree char *details = finding_text(r, leader);
    g_autofree char *common = report_in_common(r, leader);
    return json_pack("{s:s, s:s?, s:s?, s:b, s:s, s:o, s:s, s:o, s:o, s:{s:i, s:i}}", "name",
                     leader->name, "in_common", common, "deviation",
                     ct_deviation_name(found->failure.blame.deviation), "allowed",
                     leader->status == ALLOWED, "violation",
                     ct_violation_name(found->failure.violation), "cases", ids, "details", details,
                     "replay", path_json(found->program ? found->path : NULL), "history",
                     path_json(found->program ? NULL : found->path), "reproduced", "failed",
                     (int)found->repeats, "of", (int)found->tries);
}

static json_t *fitness_json(const report *r)
{
    json_t *uses = json_object();
    for (size_t use = 0; use < USE_COUNT; use++) {
        fitness fit = report_fitness(r, use);
        json_t *unchecked = json_array();
        for (size_t i = 0; i < fit.unchecked_count; i++)
            json_array_append_new(unchecked, json_string(fit.unchecked[i]));
        json_object_set_new(uses, fit.id,
                            json_pack("{s:s, s:s, s:o}", "answer", fit.answer, "reason", fit.reason,
                                      "unchecked", unchecked));
    }
    return uses;
}

static json_t *techniques_json(const report *r)
{
    json_t *techniques = json_array();
    for (ct_technique technique = 0; technique < CT_TECHNIQUE_COUNT; technique++) {
        ct_technique_use use = report_technique(r, technique);
        json_array_append_new(techniques,
                              json_pack("{s:s, s:b, s:s}", "name", ct_technique_name(technique),
                                        "used", use.used, "obstacle", use.obstacle));
    }
    return techniques;
}

static json_t *notes_json(const report *r)
{
    json_t *notes = json_array();
    EACH_NOTE(r, habit)
    json_array_append_new(
        notes, json_pack("{s:s, s:s}", "name", ct_habit_name(habit), "message", r->notes[habit]));
    return notes;
}

void report_json(FILE *out, const report *r)
{
    json_t *cases = json_array();
    EACH_CASE (r, c)
        json_array_append_new(cases, case_json(c));
    json_t *findings = json_array();
    EACH_FINDING (r, c)
        json_array_append_new(findings, finding_json(r, c));
    json_t *whole = json_pack(
        "{s:s, s:o, s:s, s:s, s:f, s:o, s:o, s:o, s:o, s:o}", "verdict", report_verdict(r), "seed",
        whole_number(r->store->seed), "depth", depth_names[r->store->depth], "version",
        CACHETEST_VERSION, "seconds", r->seconds, "store", store_json(&r->facts), "fit_for",
        fitness_json(r), "techniques", techniques_json(r), "findings", findings, "cases", cases);
    json_object_set_new(whole, "notes", notes_json(r));
    json_dumpf(whole, out, JSON_REAL_PRECISION(4));
    fputc('\n', out);
    json_decref(whole);
}
