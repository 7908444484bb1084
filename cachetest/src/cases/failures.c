/* Each system call of each method fails in turn, in each way that it can. */
#include "cases/gauge.h"
#include "cases/races.h"
#include "crew/crew.h"
#include "points/faults.h"
#include "race/mishap.h"
#include "race/rare.h"
#include "race/wear.h"

#include <stdlib.h>

enum {
    MISHAP_LIMIT = 4000,
    CONVINCING_FAULTS = 16000,
    ESSENTIAL_MS = 2500 /* for the first and last call of each kind, even on a busy machine */
};

typedef struct entry {
    ct_mishap mishap;
    uint64_t rank; /* a slow store gets through only the first of them */
} entry;

typedef struct agenda {
    entry *entries;
    size_t count;
} agenda;

static bool is_plain_fault(ct_fault fault, const ct_point *point)
{
    return fault != CT_FAULT_STALL && fault != CT_FAULT_TORN && ct_fault_fits(fault, point->io);
}

static bool spoils_a_write(ct_fault fault, const ct_point *point)
{
    return is_plain_fault(fault, point) && point->io != CT_IO_FILE_READ &&
           point->io <= CT_IO_FILE_SYNC;
}

/* Enough to take each error path once. */
static bool is_outright_error(ct_fault fault, const ct_point *point)
{
    return is_plain_fault(fault, point) && fault != CT_FAULT_EINTR && fault != CT_FAULT_SHORT &&
           fault != CT_FAULT_EMFILE && fault != CT_FAULT_ENOSPC;
}

static bool is_stall(ct_fault fault, const ct_point *point)
{
    return fault == CT_FAULT_STALL && point->io == CT_IO_SEND;
}

/* Node's readFile takes a short read of a file for its end, and that is no fault of a store's. */
static bool misleads_a_runtime(const ct_case *t, ct_fault fault, const ct_point *point)
{
    return t->stage->settings.remote && fault == CT_FAULT_SHORT && point->io == CT_IO_FILE_READ;
}

static agenda new_agenda(ct_case *t)
{
    ct_mishap_seat(t);
    return (agenda){ct_scratch(t, MISHAP_LIMIT, sizeof(entry)), 0};
}

/* The first and the last call of each kind go before those between. */
static uint64_t rank_of(ct_case *t, const ct_survey *survey, size_t point)
{
    size_t before = 0;
    size_t after = 0;
    for (size_t i = 0; i < survey->count; i++) {
        before += i < point && survey->points[i].io == survey->points[point].io;
        after += i > point && survey->points[i].io == survey->points[point].io;
    }
    return (uint64_t)CT_MIN(before, after) << 32 | ct_random_next(&t->random) >> 32;
}

static void add_mishaps(ct_case *t, agenda *list, ct_scenario scenario,
                        bool (*wanted)(ct_fault, const ct_point *), bool reopens)
{
    scenario.count = 1;
    scenario.neighbour = !scenario.rows && !ct_is_first_open(&scenario);
    scenario.neighbour &= ct_scenario_fits(t, &scenario);
    if (!ct_scenario_fits(t, &scenario))
        return;
    const ct_survey *survey = ct_mishap_points(t, &scenario);
    for (size_t point = 0; point < survey->count; point++) {
        for (ct_fault fault = CT_FAULT_EIO; fault <= CT_FAULT_TORN; fault++) {
            if (!wanted(fault, &survey->points[point]) || list->count == MISHAP_LIMIT ||
                misleads_a_runtime(t, fault, &survey->points[point]))
                continue;
            entry *added = &list->entries[list->count++];
            *added =
                (entry){{scenario, ct_stop_at(survey, point), reopens}, rank_of(t, survey, point)};
            added->mishap.plan.fault = fault;
        }
    }
}

static void add_from_each_start(ct_case *t, agenda *list, ct_scenario scenario,
                                bool (*wanted)(ct_fault, const ct_point *), bool reopens)
{
    for (scenario.start = 0; scenario.start < CT_START_COUNT; scenario.start++)
        add_mishaps(t, list, scenario, wanted, reopens);
}

/* Each method, from the start at which it has work to do. */
static void add_each_method(ct_case *t, agenda *list, ct_scenario scenario,
                            bool (*wanted)(ct_fault, const ct_point *), bool reopens)
{
    for (size_t i = 0; i < CT_PLAIN_MOVES; i++) {
        scenario.start = ct_moves[i].method == CT_ADD ? CT_ABSENT : CT_LIVE;
        scenario.moves[0] = ct_moves[i];
        add_mishaps(t, list, scenario, wanted, reopens);
    }
}

static int by_rank(const void *left, const void *right)
{
    uint64_t first = ((const entry *)left)->rank;
    uint64_t second = ((const entry *)right)->rank;
    return (first > second) - (first < second);
}

static void put_in_order(ct_case *t, agenda *list, const char *if_none)
{
    ct_need(t, list->count > 0, if_none);
    qsort(list->entries, list->count, sizeof *list->entries, by_rank);
}

static bool has_time_for(ct_case *t, const agenda *list, size_t i, int64_t budget_ms)
{
    return i < list->count &&
           (i == 0 || ct_within(t, list->entries[i].rank >> 32 ? budget_ms : ESSENTIAL_MS));
}

static void work_through(ct_case *t, agenda *list, int64_t budget_ms, const char *if_none)
{
    put_in_order(t, list, if_none);
    for (size_t i = 0; has_time_for(t, list, i, budget_ms); i++)
        ct_suffer(t, &list->entries[i].mishap);
}

#define NO_IO "it makes no file or socket call there"

static void a_failure_is_never_an_answer(ct_case *t)
{
    ct_method method = (ct_method)detail_of(t);
    ct_move move = {method, method == CT_DELETE_IF ? CT_OLD_VALUE : 0};
    ct_need_method(t, method);
    agenda list = new_agenda(t);
    add_from_each_start(t, &list, (ct_scenario){.moves = {move}}, is_plain_fault, false);
    work_through(t, &list, 150, NO_IO);
}

static void nor_with_a_large_value(ct_case *t)
{
    agenda list = new_agenda(t);
    add_mishaps(t, &list, (ct_scenario){CT_LIVE, CT_LARGE, .moves = {{CT_GET}}}, is_plain_fault,
                false);
    add_mishaps(t, &list, (ct_scenario){CT_LIVE, CT_LARGE, .moves = {{CT_SET}}}, is_plain_fault,
                false);
    work_through(t, &list, 150, NO_IO);
}

/* A store with its own clock may write a row in one command, and its expiry in the next. */
static void a_failed_add_leaves_no_endless_lock(ct_case *t)
{
    ct_need_claim(t, CACHE_OWN_CLOCK);
    agenda list = new_agenda(t);
    add_mishaps(t, &list, (ct_scenario){.moves = {{CT_ADD}}, .brief = true}, is_plain_fault, false);
    work_through(t, &list, 300, NO_IO);
}

static void a_stalled_call_returns(ct_case *t)
{
    agenda list = new_agenda(t);
    add_each_method(t, &list, (ct_scenario){0}, is_stall, false);
    work_through(t, &list, 400, "it sends nothing over a socket");
}

static void a_failed_write_spoils_no_file(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    agenda list = new_agenda(t);
    add_each_method(t, &list, (ct_scenario){0}, spoils_a_write, true);
    ct_scenario rare[CT_RARE_LIMIT];
    size_t count = ct_find_rare_writes(t, ct_mishap_seat(t), CT_WATCH_SYSCALLS, rare);
    for (size_t i = 0; i < count && ct_within(t, ESSENTIAL_MS); i++)
        add_mishaps(t, &list, rare[i], spoils_a_write, true);
    work_through(t, &list, 200, NO_IO);
}

static void a_failure_harms_no_other_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_SHARED);
    agenda list = new_agenda(t);
    add_each_method(t, &list, (ct_scenario){.by_another = true}, is_plain_fault, false);
    work_through(t, &list, 150, NO_IO);
}

static void a_failed_open_loses_nothing(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    agenda list = new_agenda(t);
    ct_scenario worn = ct_find_wear(t, ct_mishap_seat(t), OPENING);
    add_mishaps(t, &list, worn, is_plain_fault, true);
    if (!worn.neighbour && worn.sizing == CT_LARGE)
        add_mishaps(t, &list, (ct_scenario){CT_LIVE, .moves = {OPENING}, .new_space = true},
                    is_plain_fault, true);
    work_through(t, &list, 100, NO_IO);
}

static void a_failed_first_open_spoils_nothing(ct_case *t)
{
    ct_need(t, ct_claims(t, CACHE_SHARED | CACHE_DURABLE),
            "the store is neither shared nor durable");
    agenda list = new_agenda(t);
    add_mishaps(t, &list, (ct_scenario){.moves = {OPENING}, .new_space = true}, is_plain_fault,
                false);
    work_through(t, &list, 100, NO_IO);
}

static void a_failed_close_loses_nothing(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    ct_crew_hire(t, CT_AT_HOME); /* a thread would not do, since it is ended afterwards */
    agenda list = new_agenda(t);
    add_mishaps(t, &list, ct_find_wear(t, ct_mishap_seat(t), CLOSING), is_plain_fault, true);
    work_through(t, &list, 100, NO_IO);
}

static void suffer_again(ct_case *t, void *mishap)
{
    ct_suffer(t, mishap);
}

static void watch_failures(ct_case *t, void *unused)
{
    (void)unused;
    agenda list = new_agenda(t);
    add_each_method(t, &list, (ct_scenario){.same_keys = true},
                    t->faults_a_thread ? is_outright_error : is_plain_fault, false);
    if (t->faults_a_thread && ct_claims(t, CACHE_DURABLE))
        add_mishaps(t, &list, (ct_scenario){CT_LIVE, .moves = {OPENING}, .same_keys = true},
                    is_outright_error, false);
    put_in_order(t, &list, NO_IO);
    /* The heap wavers by a few blocks, so it takes more rounds. */
    ct_routine routine = {suffer_again, NULL, ct_mishap_seat(t), t->faults_a_thread ? 1 : 0,
                          CONVINCING_FAULTS};
    for (size_t i = 0; has_time_for(t, &list, i, 200); i++) {
        routine.argument = &list.entries[i].mishap;
        ct_expect_flat(t, &routine);
    }
}

static void a_failure_leaks_nothing(ct_case *t)
{
    t->faults_a_thread = detail_of(t);
    ct_need(t, !t->faults_a_thread || !t->stage->settings.remote, "its heap cannot be gauged");
    ct_status status = ct_attempt(t, watch_failures, NULL);
    ct_need(t, status != CT_FAIL || t->has_leaked,
            "it does not bear failures well enough to be gauged; see honest/*");
    if (status != CT_PASS)
        ct_conclude(t, status);
}

#define FAILING(id, run, claim, often, detail) \
    ARRANGED(id, run, claim, often, CT_IN_PROCESSES, detail, CT_BUSY_WORK)

#define RIGHT_OR_ERROR(name, method, often)                                                  \
    FAILING("honest/failing-" name, a_failure_is_never_an_answer,                            \
            "when I/O fails, " name " is right or an error, and the handle recovers", often, \
            method)

const ct_case_def ct_failures_cases[] = {
    /* The longest goes first, so that the others run beside it. */
    FAILING("tidy/failing-calls-memory", a_failure_leaks_nothing,
            "a call or an open that fails leaks nothing", "an error path returns without freeing",
            true),
    RIGHT_OR_ERROR(
        "add", CT_ADD,
        "a result goes unchecked, an error is taken for an answer, or the add is sent twice"),
    RIGHT_OR_ERROR(
        "set", CT_SET,
        "a result goes unchecked, an error is taken for an answer, or a short write for the whole"),
    RIGHT_OR_ERROR("get", CT_GET, "any error is taken for a miss, or a short read for the whole"),
    RIGHT_OR_ERROR("delete-if", CT_DELETE_IF,
                   "an error is taken for an answer, or the call is sent twice"),
    RIGHT_OR_ERROR("delete", CT_DELETE, "the result of the delete goes unchecked"),
    RIGHT_OR_ERROR("prune", CT_PRUNE, "an error is passed over, or an unreadable row is removed"),
    FAILING("honest/failing-large-value", nor_with_a_large_value,
            "when I/O fails, a large value is whole or an error",
            "a read or write that moves fewer bytes than asked is not carried on", 0),
    FAILING("honest/failing-lock-expires", a_failed_add_leaves_no_endless_lock,
            "a lock whose add failed is absent, or expires",
            "the row and its expiry are two commands", 0),
    FAILING("honest/stalled-call", a_stalled_call_returns,
            "a call that gets no reply returns in time, and the late reply answers no other",
            "timeout_ms is not applied, or the connection is used again after a timeout", 0),
    FAILING("honest/failing-write-then-reopen", a_failed_write_spoils_no_file,
            "a write that failed spoils nothing that a reopen reads",
            "a write's result goes unchecked, or half a record is left in a log", 0),
    FAILING("honest/failing-beside-another", a_failure_harms_no_other_handle,
            "a call that fails neither overlooks another handle's writes nor blocks it",
            "an error in catching up is taken for the end, or an error path keeps a lock", 0),
    FAILING("honest/failing-open", a_failed_open_loses_nothing,
            "when I/O fails, open fails or finds every row",
            "a file that cannot be read is taken for an empty one, or a rewrite goes unchecked", 0),
    FAILING("honest/failing-first-open", a_failed_first_open_spoils_nothing,
            "a space whose first open met a fault can be opened",
            "a file that exists is taken to have been filled in", 0),
    FAILING(
        "honest/failing-close", a_failed_close_loses_nothing,
        "when I/O fails within close, no row is lost",
        "close rewrites a file, and does not look whether that worked; or its draft blocks open",
        0),
    FAILING("tidy/failing-calls", a_failure_leaks_nothing, "a call that fails leaks no descriptor",
            "an error path returns without closing", false),
    {0},
};
