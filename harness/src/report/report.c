#include "report/report.h"

#include "client/shortage.h"
#include "report/fitness.h"
#include "report/hints.h"
#include "suite/suite.h"
#include "supervisor/catalogue.h"

#include <string.h>

const char replay_heading[] = "replay";
const char *const depth_names[] = {"quick", "standard", "deep", NULL};

static void free_case(void *c)
{
    g_free(((case_report *)c)->last_words);
    g_free(((case_report *)c)->again);
    g_clear_pointer(&((case_report *)c)->found, finding_free);
    g_free((char *)((case_report *)c)->lone.id);
    g_free(c);
}

void report_init(report *r, const subject *store, const store_facts *facts)
{
    *r = (report){store,
                  *facts,
                  g_ptr_array_new_with_free_func(free_case),
                  g_ptr_array_new(),
                  g_ptr_array_new(),
                  .whole = true};
}

void report_clear(report *r)
{
    g_clear_pointer(&r->outcomes, g_ptr_array_unref);
    g_clear_pointer(&r->cases, g_ptr_array_unref);
    g_clear_pointer(&r->findings, g_ptr_array_unref);
}

static case_status status_of(ct_status status, expectation expected)
{
    switch (status) {
    case CT_PASS:
        return expected == MUST_FAIL ? UNEXPECTED_PASS : PASSED;
    case CT_FAIL:
        return expected == MUST_PASS ? FAILED : KNOWN_FAILURE;
    case CT_SKIP:
        return expected == MUST_FAIL ? UNEXPECTED_SKIP : SKIPPED;
    default:
        return UNDECIDED;
    }
}

static char *command_to_repeat(const subject *store, const job_result *result)
{
    static const char *const flags[] = {" --depth quick", "", " --depth deep"};
    g_autofree char *words = subject_words(store);
    return g_strdup_printf("cachetest run %s --only %s --seed %" G_GUINT64_FORMAT "%s", words,
                           result->def->id, store->seed, flags[store->depth]);
}

static size_t place_of(const ct_case_def *def)
{
    size_t place = 0;
    while (catalogue_case(place) && catalogue_case(place) != def)
        place++;
    return place;
}

static int gravity(const case_report *c)
{
    static const int by_status[CASE_STATUS_COUNT] = {
        [UNDECIDED] = 1, [KNOWN_FAILURE] = 2, [FAILED] = 3};
    return 2 * by_status[c->status] + !c->outcome.failure.blame.deviation;
}

static void count_cases(report *r)
{
    g_ptr_array_set_size(r->cases, 0);
    const case_report *last = NULL;
    EACH_OUTCOME (r, c) {
        bool is_rerun =
            last && c->outcome.failure.tolerated && g_str_equal(last->def->id, c->def->id);
        if (is_rerun && gravity(c) <= gravity(last))
            continue;
        g_ptr_array_set_size(r->cases, (int)r->cases->len - is_rerun);
        g_ptr_array_add(r->cases, (void *)(last = c));
    }
    memset(r->counts, 0, sizeof r->counts);
    EACH_CASE (r, c)
        r->counts[c->status]++;
}

static void insert(report *r, case_report *c)
{
    if (case_broke(c) && ct_is_allowed(&c->outcome.failure, r->store->allowed))
        c->status = ALLOWED;
    guint at = r->outcomes->len;
    while (at > 0 && ((case_report *)r->outcomes->pdata[at - 1])->place > c->place)
        at--;
    g_ptr_array_insert(r->outcomes, (int)at, c);
    count_cases(r);
}

/* Brings the case's deviations up to date with its latest run. Returns one that stands, or NULL. */
static const case_report *take_rerun(report *r, const job_result *result)
{
    const ct_outcome *rerun = &result->outcome;
    const case_report *standing = NULL;
    for (guint i = r->outcomes->len; i-- > 0;) {
        case_report *c = r->outcomes->pdata[i];
        if (c->def != result->def)
            continue;
        if (rerun->status == CT_FAIL && ct_supersedes(&rerun->failure, &c->outcome.failure)) {
            g_ptr_array_remove_index(r->outcomes, i);
            continue;
        }
        c->seconds += (double)result->took_us / G_USEC_PER_SEC;
        c->outcome.programs = rerun->status == CT_SKIP ? c->outcome.programs : rerun->programs;
        memcpy(c->outcome.techniques, rerun->techniques, sizeof rerun->techniques);
        standing = c;
    }
    return standing;
}

const case_report *report_add(report *r, const job_result *result, expectation expected)
{
    const case_report *earlier = take_rerun(r, result);
    if (earlier && (result->outcome.status == CT_PASS || result->outcome.status == CT_SKIP))
        return earlier;

    /* The program that fails may be another shard's. */
    if (expected == MUST_FAIL && result->outcome.programs.is_split)
        expected = MAY_FAIL;
    /* A case that was given up for its hangs or its time might have failed. */
    if (result->outcome.status == CT_SKIP && (result->hung || result->outcome.programs.cut_short))
        expected = MAY_FAIL;
    case_report *c = g_new(case_report, 1);
    *c = (case_report){
        .def = result->def,
        .place = place_of(result->def),
        .promise = ct_promise_of(result->def->id)->id,
        .status = status_of(result->outcome.status, expected),
        .outcome = result->outcome,
        .died = result->died,
        .hung = result->hung,
        .last_words = g_strdup(result->last_words),
        .seconds = (double)result->took_us / G_USEC_PER_SEC,
    };
    if (case_broke(c))
        c->again = command_to_repeat(r->store, result);
    if (case_broke(c) && result->shared)
        c->found = finding_new(result, &r->facts.traits);
    if (case_broke(c))
        choose_hint(r->store, c);
    if (c->status == UNEXPECTED_PASS)
        CT_FORMAT(c->outcome.failure.message, "it is listed as a known failure, but it passed");
    if (c->status == UNEXPECTED_SKIP)
        CT_FORMAT(c->outcome.failure.message,
                  "it is listed as a known failure, but was skipped, as %s",
                  result->outcome.failure.message);
    insert(r, c);
    return c;
}

/*
 * It starts from the first of its cases that is of the leader's family. That is one of the plainer
 * cases, whose programs depend least on the seed.
 */
static ct_cause common_cause(const report *r, const case_report *leader, size_t *count)
{
    ct_cause common = {0};
    EACH_OUTCOME (r, c) {
        if (!common.promise && c->leader &&
            (!leader ||
             (c->leader == leader && c->found->cause.family == leader->found->cause.family)))
            common = c->found->cause;
    }
    *count = 0;
    EACH_OUTCOME (r, c) {
        if (!c->leader || (leader && c->leader != leader))
            continue;
        ct_keep_what_is_common(&common, &c->found->cause);
        ++*count;
    }
    return common;
}

char *report_in_common(const report *r, const case_report *leader)
{
    size_t count = 0;
    const ct_cause common = common_cause(r, leader, &count);
    char text[400];
    ct_cause_text(text, sizeof text, &common);
    return count > 1 && *text ? g_strdup(text) : NULL;
}

static int worst_first(const void *left, const void *right)
{
    return ct_compare_harm(&(*(case_report *const *)left)->found->cause,
                           &(*(case_report *const *)right)->found->cause);
}

static void add_finding(report *r, case_report *leader, const ct_cause *unshrunk)
{
    const ct_cause common = common_cause(r, leader, &(size_t){0});
    ct_cause_name(leader->name, sizeof leader->name, &common);
    choose_finding_hint(r->store, leader, unshrunk);
    g_ptr_array_add(r->findings, leader);
    g_ptr_array_sort(r->findings, worst_first);
}

static char *command_to_replay(const subject *store, const finding *found)
{
    g_autofree char *words = subject_words(store);
    g_autofree char *quoted = cli_shell_word(found->path);
    g_autofree char *file = cli_printable(quoted);
    return g_strdup_printf("cachetest replay %s %s", words, file);
}

case_report *report_add_lone(report *r, const char *heading, const char *id, case_status status,
                             const char *message, finding *found)
{
    case_report *c = g_new(case_report, 1);
    *c = (case_report){
        .def = &c->lone,
        .place = SIZE_MAX,
        .promise = found ? found->cause.promise : heading,
        .status = status,
        .lone = {g_strdelimit(cli_printable(id), "\n", ' '), .claim = "", .needs = CT_ANY_METHOD},
    };
    CT_FORMAT(c->outcome.failure.message, "%s", message);
    if (found)
        c->outcome.failure = found->failure;
    insert(r, c);
    if (!found)
        return c;
    c->lone.claim = "these calls most likely break it";
    c->died = found->died;
    c->hung = found->hung;
    c->last_words = g_strdup(found->last_words);
    c->again = found->path && found->program ? command_to_replay(r->store, found) : NULL;
    c->found = found;
    c->leader = c;
    add_finding(r, c, &found->cause);
    c->outcome.failure = found->failure;
    return c;
}

void report_take_notes(report *r, const ct_outcome *outcome)
{
    for (ct_habit habit = 0; habit < CT_HABIT_COUNT; habit++) {
        if (!r->notes[habit][0])
            CT_FORMAT(r->notes[habit], "%s", outcome->notes[habit]);
    }
}

void report_restate(report *r, const case_report *added, case_status status)
{
    ((case_report *)added)->status = status;
    count_cases(r);
}

void report_excuse(report *r, const case_report *added, const char *cause)
{
    case_report *c = (case_report *)added;
    report_restate(r, c, UNDECIDED);
    ct_excuse(&c->outcome, cause);
    g_clear_pointer(&c->found, finding_free);
    g_clear_pointer(&c->again, g_free);
}

/* What any of several deviations would explain is put down to one that the store surely has. */
static void settle_doubtful_deviations(report *r)
{
    ct_deviations sure = 0;
    EACH_OUTCOME (r, c) {
        const ct_blame *blame = &c->outcome.failure.blame;
        sure |= blame->alternatives ? 0 : CT_JUST(blame->deviation);
    }
    for (guint i = 0; i < r->outcomes->len; i++) {
        case_report *c = r->outcomes->pdata[i];
        ct_blame *blame = &c->outcome.failure.blame;
        ct_deviations better = blame->alternatives & sure;
        if (!c->found || !better || sure & CT_JUST(blame->deviation))
            continue;
        blame->deviation = (ct_deviation)__builtin_ctz(better);
        c->found->cause.deviation = c->found->failure.blame.deviation = blame->deviation;
        if (c->status != KNOWN_FAILURE)
            report_restate(r, c, r->store->allowed & CT_JUST(blame->deviation) ? ALLOWED : FAILED);
    }
}

bool report_sort_findings(report *r, session *s, triage_effort effort, const char *folder)
{
    settle_doubtful_deviations(r);
    g_autofree casualty *casualties = g_new0(casualty, r->outcomes->len);
    case_report **reports = g_new0(case_report *, r->outcomes->len);
    size_t count = 0;
    EACH_OUTCOME (r, c) {
        if (!c->found)
            continue;
        reports[count] = (case_report *)c;
        casualties[count++] = (casualty){c->def, c->found, (int64_t)(c->seconds * G_USEC_PER_SEC)};
    }
    triage(s, casualties, count, effort);

    bool saved = true;
    for (size_t i = 0; i < count; i++) {
        case_report *c = reports[i];
        c->leader = reports[casualties[i].leader - casualties];
        if (c->leader == c && folder && !session_interrupted(s))
            saved &= finding_save(c->found, &r->facts.traits, folder);
    }
    for (size_t i = 0; i < count; i++) {
        case_report *c = reports[i];
        if (c->leader == c)
            add_finding(r, c, &casualties[i].symptom);
        /* Random calls say little, and bear on any use, until they are shrunk. */
        if (c->def->needs & CT_ANY_PROMISE && c->leader != c)
            choose_finding_hint(r->store, c, &casualties[i].symptom);
        if (c->def->needs & CT_ANY_PROMISE)
            c->outcome.failure = c->found->failure;
    }
    g_free(reports);
    return saved;
}

bool case_follows(const report *r, const case_report *c, const case_report *leader)
{
    EACH_OUTCOME (r, first) {
        if (first->leader == leader && first->def == c->def)
            return first == c && c->def != leader->def;
    }
    return false;
}

case_report finding_view(const case_report *leader)
{
    const finding *found = leader->found;
    case_report view = *leader;
    view.outcome.failure = found->failure;
    view.last_words = found->last_words;
    return view;
}

const char *case_status_name(case_status status)
{
    static const char *const names[] = {"pass",
                                        "fail",
                                        "skip",
                                        "undecided",
                                        "known-failure",
                                        "unexpected-pass",
                                        "unexpected-skip",
                                        "allowed"};
    return names[status];
}

bool case_broke(const case_report *c)
{
    return c->status == FAILED || c->status == KNOWN_FAILURE || c->status == ALLOWED;
}

bool case_was_stopped(const case_report *c)
{
    return case_broke(c) && !c->outcome.failure.blame.deviation;
}

bool case_fails_the_run(const case_report *c)
{
    return c->status == FAILED || c->status == UNEXPECTED_PASS || c->status == UNEXPECTED_SKIP;
}

const char *case_hint(const case_report *c)
{
    return case_broke(c) && c->outcome.failure.hint[0] ? c->outcome.failure.hint : NULL;
}
