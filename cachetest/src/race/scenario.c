#include "race/scenario.h"

#include "crew/crew.h"
#include "run/clock.h"
#include "run/history.h"
#include "run/journal.h"
#include "run/judge.h"
#include "run/spaces.h"

enum {
    KEYS_IN_A_SPACE = 600,
    LARGE_SIZE = 70000,
    BRIMFUL_KEYS = 3,
    BRIEF_STEP_MS = 50,
    TOLERABLE_GRAIN_MS = 4
};

static size_t keys_of(const ct_scenario *scenario)
{
    bool two = scenario->neighbour || scenario->brimful;
    for (size_t i = 0; i < scenario->count; i++)
        two |= scenario->moves[i].other_key;
    return !two ? 1 : scenario->flood ? CT_BOUT_KEYS : 2;
}

bool ct_scenario_fits(const ct_case *t, const ct_scenario *scenario)
{
    for (size_t i = 0; i < scenario->count; i++) {
        if (!ct_has(t, scenario->moves[i].method))
            return false;
    }
    size_t rows = keys_of(scenario) - scenario->two_spaces + scenario->rows;
    if (scenario->brimful)
        return true;
    bool large = scenario->sizing == CT_LARGE && ct_max_value(t) > CT_SMALL_VALUE;
    return large ? rows == 1 || ct_capacity(t) == UINT64_MAX : rows <= ct_capacity(t);
}

ct_value ct_scenario_value(const ct_case *t, ct_sizing sizing, char letter)
{
    static const size_t uneven[] = {40, 9, 200, 90}; /* 'o' has the last */
    size_t size = sizing == CT_SMALL   ? 3
                  : sizing == CT_LARGE ? LARGE_SIZE
                                       : uneven[CT_MIN((size_t)(letter - 'a'), 3)];
    ct_value piece = letter == CT_OLD_VALUE ? ct_text("old") : ct_bytes(&letter, 1);
    size = CT_MIN(size, ct_max_value(t));
    return sizing == CT_LARGE ? ct_with_noise(piece, size) : ct_repeated(piece, size);
}

static bool own_clock(const ct_case *t)
{
    return ct_claims(t, CACHE_OWN_CLOCK);
}

/* The old row's is the first, and each move's is a step later. */
static cache_time nth_expiry(const ct_case *t, const ct_bout *bout, size_t n)
{
    int64_t step = !own_clock(t) ? CT_SECOND : bout->scenario->brief ? BRIEF_STEP_MS : CT_HOUR;
    return bout->began + (int64_t)(n + 1) * step;
}

/* Returns the bout's key, having turned to a handle on its space. */
static const cache_key *turn_to_key(ct_case *t, const ct_bout *bout, size_t index)
{
    if (bout->scenario->two_spaces) {
        ct_use(t, t->seat, index ? CT_OTHER_SPACE_HANDLE : 0);
        ct_open(t);
    }
    return &bout->keys[index];
}

static void write_row(ct_case *t, const cache_key *key, ct_value value, cache_time expires)
{
    int64_t began = ct_elapsed_us();
    ct_judged_call(t, CT_SET, key, &value, expires);
    t->write_us = ct_elapsed_us() - began;
}

static void write_old_rows(ct_case *t, ct_bout *bout)
{
    const ct_scenario *scenario = bout->scenario;
    if (scenario->neighbour)
        write_row(t, &bout->keys[1], ct_scenario_value(t, CT_SMALL, 'n'), ct_now(t) + CT_DAY);
    if (scenario->reopened) {
        ct_close(t, t->handle);
        ct_open(t);
    }
    if (scenario->start == CT_ABSENT)
        return;

    /* A row that was live is the harder case, but a coarse clock is too slow to wait for. */
    bool can_wait = !own_clock(t) || t->traits->clock_grain_ms <= TOLERABLE_GRAIN_MS;
    cache_time expires = nth_expiry(t, bout, 0);
    if (scenario->start == CT_EXPIRED)
        expires = ct_now(t) + (can_wait ? ct_shortest_life(t) : -CT_SECOND - t->longest_grace);

    ct_value old = ct_scenario_value(t, scenario->sizing, CT_OLD_VALUE);
    size_t keys = scenario->neighbour ? 1 : bout->key_count;
    if (scenario->brimful)
        keys = 1 + ct_capacity(t) - scenario->rows;
    for (size_t i = 0; !scenario->brimful && i <= scenario->rewrites; i++)
        write_row(t, turn_to_key(t, bout, 0), old, expires);
    for (size_t i = 1; i < keys; i++)
        write_row(t, turn_to_key(t, bout, i), ct_scenario_value(t, scenario->sizing, 'n'), expires);

    if (scenario->start == CT_EXPIRED && can_wait) {
        ct_move_to(t, ct_rows_at(&t->spaces[0].rows, &bout->keys[keys - 1])->row.dead_by);
        bout->began = ct_now(t);
    }
}

ct_bout ct_bout_set_up(ct_case *t, const ct_scenario *scenario, unsigned seat)
{
    if (scenario->new_space || t->spaces[0].rows.count >= KEYS_IN_A_SPACE)
        ct_start_afresh(t);
    if (seat)
        ct_crew_hire(t, seat);
    ct_use(t, seat, seat);
    if (!scenario->moves[0].opens)
        ct_open(t);
    ct_journal_clear(t);
    for (size_t i = 0; i < scenario->rows; i++) {
        ct_need(t, !scenario->brimful || ct_bearable(t), "filling it takes too long at this depth");
        cache_key key = ct_plain_key(i);
        write_row(t, &key, ct_scenario_value(t, scenario->sizing, 'r'), ct_now(t) + CT_DAY);
    }

    ct_bout bout = {scenario, .key_count = keys_of(scenario), .began = ct_now(t)};
    uint64_t unused = t->stage->spaces[0][0] && !scenario->same_keys ? t->spaces[0].rows.count : 0;
    for (size_t i = 0; i < CT_MAX(bout.key_count, BRIMFUL_KEYS); i++) {
        /* Tables that hash only one end of a key put these side by side. */
        bout.keys[i] = ct_plain_key(unused);
        bout.keys[i].bytes[17] = (uint8_t)('a' + (bout.keys[i].bytes[17] - 'a' + i) % 26);
    }
    write_old_rows(t, &bout);
    t->stage->origin = bout.began;
    bout.first = t->stage->call_count;
    return bout;
}

ct_order ct_bout_plan(ct_case *t, const ct_bout *bout, size_t index)
{
    const ct_move *move = &bout->scenario->moves[index];
    char letter = (char)(move->value ? move->value : 'a' + (int)index);
    if (letter == CT_OLD_VALUE && move->other_key)
        letter = 'n';
    ct_value value = ct_scenario_value(t, bout->scenario->sizing, letter);

    cache_time expires =
        move->past ? ct_now(t) - CT_SECOND - t->longest_grace : nth_expiry(t, bout, index + 1);

    uint32_t first = t->stage->call_count;
    if (move->opens)
        ct_plan_open(t);
    size_t calls = move->other_key ? bout->key_count - 1 : 1U + move->repeats;
    for (size_t i = 0; i < calls && !move->idle; i++) {
        ct_call *call =
            ct_journal_add(t, move->method, turn_to_key(t, bout, move->other_key ? i + 1 : 0),
                           ct_method_takes_value(move->method) ? &value : NULL,
                           ct_method_takes_expiry(move->method) ? expires : 0);
        call->excused = bout->scenario->brief; /* the clock may pass the expiry before it is made */
    }
    if (move->closes)
        ct_journal_add(t, CT_CLOSE, NULL, NULL, 0);
    return (ct_order){first, t->stage->call_count - first};
}

static bool read_keys(ct_case *t, const ct_bout *bout, size_t count)
{
    bool any_hit = false;
    for (size_t i = 0; i < count; i++)
        any_hit |=
            ct_unjudged_call(t, CT_GET, turn_to_key(t, bout, i), NULL, 0)->result == CACHE_OK;
    return any_hit;
}

void ct_bout_glance(ct_case *t, const ct_bout *bout)
{
    read_keys(t, bout, bout->key_count);
}

static bool prunes(const ct_scenario *scenario)
{
    bool any = false;
    for (size_t i = 0; i < scenario->count; i++)
        any |= scenario->moves[i].method == CT_PRUNE;
    return any;
}

void ct_bout_look_back(ct_case *t, const ct_bout *bout)
{
    if (!prunes(bout->scenario) || bout->scenario->start != CT_EXPIRED || own_clock(t))
        return;
    ct_move_to(t, bout->began - 1);
    ct_bout_glance(t, bout);
    ct_move_to(t, bout->began);
}

void ct_bout_read_back(ct_case *t, const ct_bout *bout)
{
    const ct_scenario *scenario = bout->scenario;
    size_t keys = scenario->neighbour ? 1 : bout->key_count;
    if (scenario->neighbour)
        ct_unjudged_call(t, CT_GET, &bout->keys[1], NULL, 0);
    bool any_hit = read_keys(t, bout, keys);

    if (own_clock(t) && any_hit && scenario->brief) {
        int64_t took = ct_now(t) + 1 - bout->began;
        ct_move_to(t, nth_expiry(t, bout, scenario->count) + t->traits->clock_grain_ms + took);
        read_keys(t, bout, keys);
    }
    for (size_t n = 0; !own_clock(t) && any_hit && n <= scenario->count; n++) {
        ct_move_to(t, nth_expiry(t, bout, n));
        any_hit = read_keys(t, bout, keys);
    }
}

void ct_bout_judge(ct_case *t, const ct_bout *bout)
{
    ct_judge_history(t, bout->first);
    /* The race may have cost it a place. */
    for (size_t i = 0; bout->scenario->brimful && i < bout->key_count; i++) {
        ct_scene(t);
        write_row(t, &bout->keys[i], ct_scenario_value(t, CT_SMALL, 'z'), ct_now(t) + CT_DAY);
    }
    for (size_t i = 0; i < bout->scenario->rows; i++) {
        cache_key key = ct_plain_key(i);
        ct_judged_call(t, CT_GET, &key, NULL, 0);
    }
    for (size_t i = 0; i < bout->key_count; i++)
        ct_judged_call(t, CT_DELETE, turn_to_key(t, bout, i), NULL, 0);
}
