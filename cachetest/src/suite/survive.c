/*
 * The user's command disrupts the server. A few calls are made one by one before it begins, and
 * again before it ends, which is what a plain finding is told in. While each command runs, the
 * clients call all at once and without a break, so that some are in flight as the server goes.
 */
#include "execute/disruption.h"
#include "suite/races.h"

enum {
    CLIENTS = CT_PROCESS_COUNT,
    BURST_LIMIT = 3000,
    REST_AFTER_AN_ERROR_MS = 20
};

/* The keys of a story, and those of a burst. */
enum {
    HELD,
    REWRITTEN,
    RELEASED,
    DELETED,
    STORY_KEYS
};
enum {
    LOCK,
    VALUE,
    COUNTER,
    BURST_KEYS
};
enum {
    BEFORE = 0,
    DURING = STORY_KEYS,
    FIRST_BURST_KEY = 2 * STORY_KEYS + CLIENTS /* each client has one to show that it works */
};

typedef struct trial {
    ct_case *t;
    cache_time expires;
    size_t bursts, most_bursts;
} trial;

static ct_step step_of(const trial *r, size_t client, ct_operation op, size_t key, char letter)
{
    ct_case *t = r->t;
    ct_step step =
        ct_step_by(ct_claims(t, CACHE_SHARED) ? CT_IN_PROCESSES : CT_ON_ONE_HANDLE, client);
    step.key = ct_plain_key(t->program * (FIRST_BURST_KEY + BURST_LIMIT * BURST_KEYS) + key);
    step.value = ct_bytes(&letter, 1);
    step.by = letter != '0';
    step.at = ct_now(t);
    step.expires = r->expires;
    ct_step_become(&step, op);
    return step;
}

/* A method that the store lacks is left out. */
static void call(const trial *r, size_t client, ct_operation op, size_t key, char letter)
{
    const ct_step step = step_of(r, client, op, key, letter);
    if (ct_has(r->t, op))
        ct_run_step(r->t, &step);
}

static void tell_story(const trial *r, size_t first)
{
    static const struct {
        ct_operation op;
        size_t key;
        char letter;
    } story[] = {{CT_ADD, HELD, 'a'},          {CT_SET, REWRITTEN, 'a'}, {CT_SET, REWRITTEN, 'b'},
                 {CT_ADD, RELEASED, 'a'},      {CT_SET, DELETED, 'a'},   {CT_DELETE, DELETED},
                 {CT_DELETE_IF, RELEASED, 'a'}};
    for (size_t i = 0; i < CT_COUNT(story); i++)
        call(r, 0, story[i].op, first + story[i].key, story[i].letter);
}

/* With add, a lock is shown to have two holders. */
static void look(const trial *r, size_t client, size_t key, bool is_a_lock)
{
    bool adds = ct_has(r->t, CT_ADD) && (is_a_lock || !ct_has(r->t, CT_GET));
    call(r, client, adds ? CT_ADD : CT_GET, key, 'z');
}

static void check_story(const trial *r, size_t first)
{
    for (size_t key = 0; key < STORY_KEYS; key++)
        look(r, 1, first + key, key == HELD || key == RELEASED);
}

/* Each burst has keys of its own, so that few writes are in doubt on any one. */
static bool burst(trial *r)
{
    static const struct {
        ct_operation op;
        size_t key;
    } calls[] = {{CT_ADD, LOCK},
                 {CT_INCREMENT, COUNTER},
                 {CT_SET, VALUE},
                 {CT_GET, VALUE},
                 {CT_DELETE_IF, LOCK}};
    ct_case *t = r->t;
    ct_step steps[CLIENTS * CT_COUNT(calls)];
    size_t count = 0;
    size_t first = FIRST_BURST_KEY + r->bursts * BURST_KEYS;
    size_t length = CT_COUNT(calls) - r->bursts++ % 2; /* every other lock stays held */
    for (size_t client = 0; client < CLIENTS; client++) {
        for (size_t i = 0; i < length; i++) {
            size_t nth = (i + client * (r->bursts % 3)) % length;
            steps[count] =
                step_of(r, client, calls[nth].op, first + calls[nth].key, (char)('a' + client));
            steps[count].joins = count > 0;
            count += ct_has(t, calls[nth].op);
        }
    }
    steps->unscheduled = CT_FREELY;
    ct_run_together(t, steps, count, NULL, CT_UNWATCHED);
    bool failed = false;
    for (size_t i = 1; i <= count; i++)
        failed |= t->history->calls[t->history->count - i].result == CACHE_ERROR;
    return !failed;
}

/* A command mostly acts at once. The bursts thin out, so that a slow one leaves a history to judge.
 */
static void call_throughout(trial *r, ct_operation op, size_t most_bursts)
{
    ct_case *t = r->t;
    const ct_step step = {(uint8_t)op, .at = ct_now(t),
                          .disruption = t->program % t->shared->settings.disruption_count};
    ct_start_disrupting(t, &step);
    for (int64_t nth = 0; !ct_command_has_returned(t); nth++) {
        bool rests = r->bursts >= most_bursts || !burst(r);
        ct_sleep_us(rests ? REST_AFTER_AN_ERROR_MS * 1000 : nth * nth / 8);
    }
}

static void check_bursts(const trial *r)
{
    for (size_t i = 0; i < r->bursts; i++) {
        size_t first = FIRST_BURST_KEY + i * BURST_KEYS;
        look(r, i % CLIENTS, first + LOCK, false);
        look(r, i % CLIENTS, first + VALUE, false);
        call(r, i % CLIENTS, CT_INCREMENT, first + COUNTER, '0');
    }
}

/* A restart may bring a row back without its expiry. Only an injected clock can be run ahead. */
static void check_expiries(trial *r)
{
    if (ct_claims(r->t, CACHE_OWN_CLOCK))
        return;
    outlive(r->t, r->expires);
    r->expires = later(r->t);
    check_story(r, BEFORE);
}

static void disrupt_once(ct_case *t)
{
    uint64_t spare_rows = ct_capacity(t) - CT_MIN(ct_capacity(t), FIRST_BURST_KEY);
    if (ct_capacity(t) != UINT64_MAX)
        ct_start_afresh(t, 0);
    trial r = {t, .most_bursts = CT_MIN(spare_rows / BURST_KEYS, BURST_LIMIT)};
    for (size_t client = 0; client < CLIENTS; client++)
        ct_open_handle(t, step_of(&r, client, CT_OPEN, 0, 0).handle, true);
    r.expires = ct_now(t) + CT_DAY;
    t->history->begin = t->history->scene = t->history->count;

    tell_story(&r, BEFORE);
    /* If what is done to these meanwhile is forgotten, they come back as they were. */
    call(&r, 0, CT_SET, DURING + REWRITTEN, CT_OLD_VALUE);
    call(&r, 0, CT_SET, DURING + DELETED, CT_OLD_VALUE);
    call_throughout(&r, CT_BEGIN_DISRUPTION, r.most_bursts / 2);
    look(&r, 1, BEFORE + HELD, true);
    look(&r, 2, BEFORE + REWRITTEN, false);
    tell_story(&r, DURING);
    call_throughout(&r, CT_END_DISRUPTION, r.most_bursts);

    for (size_t client = 0; client < CLIENTS; client++)
        call(&r, client, a_write(t), 2 * STORY_KEYS + client, 'a');
    check_story(&r, BEFORE);
    check_story(&r, DURING);
    if (ct_oracle_has_a_case(&t->oracle)) /* then the stories tell it, and not the bursts */
        ct_settle(t);
    for (size_t client = 0; client < CLIENTS; client++)
        look(&r, (client + 1) % CLIENTS, 2 * STORY_KEYS + client, false);
    check_bursts(&r);
    check_expiries(&r);
    ct_settle(t);
}

static void handles_survive(ct_case *t)
{
    static const size_t rounds[] = {[CT_QUICK] = 1, [CT_STANDARD] = 3, [CT_DEEP] = 12};
    ct_need_disruptions(t);
    t->deadline_us = INT64_MAX / 2; /* the commands take as long as they do */
    EACH_PROGRAM (t, i, rounds[ct_depth_of(t)] * t->shared->settings.disruption_count)
        disrupt_once(t);
}

const ct_case_def ct_survive_cases[] = {
    {"survive/disruptions", handles_survive,
     "no answer is taken back by a --disrupt command, and the same handles work after it",
     "the server answers before a write is in its log or on its replica; or a new connection is "
     "not set up as the first was; or a call that may have landed is sent again",
     .needs = CT_ALONE | CT_REAL_CLOCK | CT_PLANS | CT_LAST},
    {0},
};
