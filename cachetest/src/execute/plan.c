#include "execute/plan.h"

static uint64_t hash_of_id(const ct_case *t)
{
    return ct_hash(t->def->id, strlen(t->def->id));
}

void ct_plan_begin(ct_case *t)
{
    static const int64_t caps_ms[] = {
        [CT_QUICK] = 2 * CT_SECOND, [CT_STANDARD] = 8 * CT_SECOND, [CT_DEEP] = 2 * CT_MINUTE};
    t->random = (ct_random){t->shared->settings.seed ^ hash_of_id(t)};
    t->deadline_us = ct_elapsed_us() + caps_ms[ct_depth_of(t)] * 1000;
}

static bool is_ours(const ct_case *t, size_t index)
{
    const ct_settings *settings = &t->shared->settings;
    return !settings->shards || (hash_of_id(t) / 2 + index) % settings->shards == settings->shard;
}

size_t ct_plan(ct_case *t, size_t count)
{
    ct_coverage *programs = &t->shared->outcome.programs;
    for (size_t i = 0; i < count; i++)
        programs->planned += is_ours(t, i);
    programs->is_split = programs->planned < count;
    return count;
}

void ct_seed_program(ct_case *t, size_t index)
{
    const uint64_t seeds[] = {t->shared->settings.seed, hash_of_id(t), index};
    t->random = (ct_random){ct_hash(seeds, sizeof seeds)};
    t->program = index;
}

size_t ct_next_program(ct_case *t, size_t from, size_t count)
{
    ct_coverage *programs = &t->shared->outcome.programs;
    while (from < count && !is_ours(t, from))
        from++;
    if (from == count)
        return count;
    programs->cut_short |= programs->ran > 0 && ct_elapsed_us() > t->deadline_us;
    if (programs->cut_short)
        return count;
    programs->ran++;
    ct_seed_program(t, from);
    return from;
}

void ct_cut_short(ct_case *t)
{
    ct_coverage *programs = &t->shared->outcome.programs;
    programs->ran -= programs->ran > 0 && !programs->cut_short;
    programs->cut_short = true;
}

bool ct_in_time(ct_case *t)
{
    if (ct_elapsed_us() > t->deadline_us)
        ct_cut_short(t);
    return !t->shared->outcome.programs.cut_short;
}
