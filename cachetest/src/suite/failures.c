/* Each system call of each method fails in turn, in each way that it can. */
#include "search/housekeeping.h"
#include "suite/leaks.h"
#include "suite/pairings.h"
#include "suite/races.h"

enum {
    CONVINCING_FAULTS = 16000,
    /* Enough to take each error path once. */
    OUTRIGHT_ERRORS = CT_ONLY(CT_FAULT_EIO) | CT_ONLY(CT_FAULT_REFUSED) | CT_ONLY(CT_FAULT_RESET) |
                      CT_ONLY(CT_FAULT_LOST_REPLY),
    PLAIN_FAULTS = OUTRIGHT_ERRORS | CT_ONLY(CT_FAULT_EMFILE) | CT_ONLY(CT_FAULT_ENOSPC) |
                   CT_ONLY(CT_FAULT_EINTR) | CT_ONLY(CT_FAULT_SHORT),
    SPOILS_A_WRITE = CT_ON(OPEN) | CT_ON(PATH) | CT_ON(FILE_WRITE) | CT_ON(FILE_SYNC)
};

#define NO_IO "it makes no file or socket call there"

/* Sketches of one move each, and what to do to them. */
typedef struct work_list {
    ct_case *t;
    ct_arrangement arrangement;
    ct_aim aim; /* for those that are added next */
    size_t count;
    ct_sketch sketches[CT_METHOD_COUNT + CT_TRIGGER_LIMIT];
    ct_aim aims[CT_METHOD_COUNT + CT_TRIGGER_LIMIT];
} work_list;

/* In a process where there can be one: the store's threads, or its command, are then seen too. */
static work_list new_list(ct_case *t, bool on_a_thread, unsigned faults, size_t usual_points)
{
    bool has_processes = t->host->site.peer_command;
    work_list list = {t,
                      on_a_thread || !has_processes ? CT_ON_OWN_HANDLES : CT_IN_PROCESSES,
                      {.most = ct_races(t, 2, usual_points, CT_CHOICE_LIMIT), faults}};
    unsigned client = ct_step_by(list.arrangement, 0).client;
    ct_need_client(t, client);
    ct_need(t, ct_sees_syscalls(t, client, CT_FAILING_IO), "its system calls cannot be seen");
    return list;
}

static void add(work_list *list, ct_sketch sketch)
{
    sketch.count = 1;
    sketch.moves[0].action = CT_FAULT_EIO; /* or any of the aim's */
    if (!ct_sketch_fits(list->t, &sketch))
        return;
    list->aims[list->count] = list->aim;
    list->aims[list->count].most = ct_points_after_wear(list->t, &sketch, list->aim.most);
    list->sketches[list->count++] = sketch;
}

/* Each method, from the start at which it has work to do. */
static void add_each_method(work_list *list, ct_sketch sketch)
{
    for (size_t i = 0; i < CT_METHOD_COUNT; i++) {
        sketch.moves[0] = i < CT_PLAIN_MOVES ? ct_moves[i] : ct_move_of((ct_operation)i);
        sketch.setup.start = sketch.moves[0].op == CT_ADD ? CT_ABSENT : CT_LIVE;
        add(list, sketch);
    }
}

static ct_program *draft(const work_list *list, size_t index)
{
    return ct_draft(list->t, &list->sketches[index], list->arrangement);
}

static size_t programs_of(const work_list *list)
{
    return ct_races(list->t, 2, 3 * list->count, list->count);
}

/* Whether a case is skipped must not depend on which of its programs fell to this shard. */
static bool another_shard_has_work(const work_list *list)
{
    ct_choices choices = {0};
    bool is_split = list->t->shared->outcome.programs.is_split;
    for (size_t i = 0; is_split && i < programs_of(list) && !choices.count; i++) {
        ct_program *program = draft(list, i);
        ct_find_choices(list->t, program, ct_unaimed_step(program), &list->aims[i], &choices);
    }
    return choices.count > 0;
}

static void work_through(const work_list *list, const char *if_none)
{
    size_t executions = 0;
    EACH_PROGRAM (list->t, i, programs_of(list))
        executions += ct_sweep(list->t, draft(list, i), &list->aims[i]);
    ct_need(list->t, executions || another_shard_has_work(list), if_none);
}

/* A good write after the bad one may be what a reopen loses. */
static ct_sketch then(ct_sketch sketch, ct_operation ending)
{
    sketch.sequel[sketch.sequel_count++] = (ct_move){CT_SET, .target = CT_NEW_KEY};
    sketch.sequel[sketch.sequel_count++] = (ct_move){ending};
    return sketch;
}

static void a_failure_is_never_an_answer(ct_case *t)
{
    ct_operation method = (ct_operation)detail_of(t);
    ct_need_method(t, method);
    work_list list = new_list(t, false, PLAIN_FAULTS, 48);
    for (ct_start start = CT_START_COUNT; start-- > 0;)
        add(&list, (ct_sketch){{start, .alone = true}, .moves = {ct_move_of(method)}});
    work_through(&list, NO_IO);
}

static void nor_with_a_large_value(ct_case *t)
{
    work_list list = new_list(t, false, PLAIN_FAULTS, 32);
    add(&list, (ct_sketch){{CT_LIVE, CT_LARGE, .alone = true}, .moves = {{CT_GET}}});
    add(&list, (ct_sketch){{CT_LIVE, CT_LARGE, .alone = true}, .moves = {{CT_SET}}});
    work_through(&list, NO_IO);
}

/* It may go on in another way, such as in smaller steps, once a large one has failed. */
static void nor_amid_many_rows(ct_case *t)
{
    ct_need(t, !ct_is_in_memory(t), NO_IO);
    ct_need(t, ct_has(t, CT_PRUNE) || ct_has(t, CT_CLEAR), "the store has no prune or clear");
    ct_sketch sketch = {{CT_LIVE, CT_UNEVEN, .new_space = true, .alone = true,
                         .expiring = (uint32_t)ct_calls(t, 10, 200, 200),
                         .reopened = ct_claims(t, CACHE_DURABLE)},
                        .moves = {{CT_PRUNE}}};
    work_list list = new_list(t, false, CT_ONLY(CT_FAULT_ENOSPC), 8);
    list.aim.at_random = true; /* the first and last points are like those of a small prune */
    add(&list, sketch);
    list.aim.actions = PLAIN_FAULTS;
    list.aim.most /= 2;
    add(&list, sketch);
    sketch.moves[0].op = CT_CLEAR;
    add(&list, sketch);
    work_through(&list, NO_IO);
}

/* A store with its own clock may write a row in one command, and its expiry in the next. */
static void a_failed_add_leaves_no_endless_lock(ct_case *t)
{
    ct_need_claim(t, CACHE_OWN_CLOCK);
    work_list list = new_list(t, false, OUTRIGHT_ERRORS, ct_can_be_brief(t) ? 12 : 3);
    add(&list, (ct_sketch){{.alone = true}, .moves = {{CT_ADD}}, .brief = true});
    add(&list, (ct_sketch){{.alone = true}, .moves = {{CT_INCREMENT}}, .brief = true});
    work_through(&list, NO_IO);
}

static void a_stalled_call_returns(ct_case *t)
{
    work_list list = new_list(t, false, CT_ONLY(CT_FAULT_STALL), 3);
    add_each_method(&list, (ct_sketch){{.alone = true}});
    work_through(&list, "it sends nothing over a socket");
}

static void a_failed_write_spoils_no_file(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    work_list list = new_list(t, false, PLAIN_FAULTS, 12);
    list.aim.io = SPOILS_A_WRITE;
    add_each_method(&list, then((ct_sketch){{.alone = true}}, CT_CLOSE));
    ct_sketch triggers[CT_TRIGGER_LIMIT];
    size_t count =
        ct_is_in_memory(t) ? 0 : ct_find_compaction_triggers(t, list.arrangement, triggers);
    for (size_t i = 0; i < count; i++)
        add(&list, then(triggers[i], CT_CLOSE));
    work_through(&list, NO_IO);
}

static void a_failure_harms_no_other_handle(ct_case *t)
{
    ct_need_claim(t, CACHE_SHARED);
    ct_need_client(t, CT_AT_HOME);
    work_list list = new_list(t, false, PLAIN_FAULTS, 24);
    add_each_method(&list, (ct_sketch){0});
    work_through(&list, NO_IO);
}

static void a_failed_open_loses_nothing(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    work_list list = new_list(t, false, PLAIN_FAULTS, 24);
    const ct_sketch worn = ct_find_housekeeping(t, list.arrangement, OPENING);
    add(&list, then(worn, CT_CLOSE));
    /* If it failed to remove the mark of a clean close, only a kill would show that. */
    list.aim.io = CT_ON(PATH);
    list.aim.most /= 4;
    if (list.arrangement == CT_IN_PROCESSES)
        add(&list, then(worn, CT_KILL_PROCESS));
    work_through(&list, NO_IO);
}

static void a_failed_first_open_spoils_nothing(ct_case *t)
{
    ct_need(t, ct_claims(t, CACHE_SHARED | CACHE_DURABLE),
            "the store is neither shared nor durable");
    work_list list = new_list(t, false, PLAIN_FAULTS, 24);
    add(&list, then((ct_sketch){{.new_space = true, .alone = true}, .moves = {OPENING}}, CT_CLOSE));
    work_through(&list, NO_IO);
}

static void a_failed_close_loses_nothing(ct_case *t)
{
    ct_need_claim(t, CACHE_DURABLE);
    ct_need_client(t, CT_AT_HOME); /* a thread would not do, since it is ended afterwards */
    work_list list = new_list(t, false, PLAIN_FAULTS, 20);
    add(&list, ct_find_housekeeping(t, list.arrangement, CLOSING));
    work_through(&list, NO_IO);
}

static void run_again(ct_case *t, void *program)
{
    ct_try(t, program);
}

static void watch_failures(ct_case *t, void *unused)
{
    (void)unused;
    bool with_memory = detail_of(t);
    work_list list =
        new_list(t, with_memory, with_memory ? OUTRIGHT_ERRORS : PLAIN_FAULTS, with_memory ? 4 : 8);
    add_each_method(&list, (ct_sketch){{.alone = true}});
    if (with_memory && ct_claims(t, CACHE_DURABLE))
        add(&list, then((ct_sketch){{CT_LIVE, .alone = true}, .moves = {OPENING}}, CT_CLOSE));

    size_t watched = 0;
    EACH_PROGRAM (t, i, programs_of(&list)) {
        ct_program *program = draft(&list, i);
        ct_step *failing = ct_unaimed_step(program);
        ct_choices choices;
        ct_find_choices(t, program, failing, &list.aim, &choices);
        /* The heap wavers by a few blocks, so it takes more rounds. */
        const ct_routine routine = {run_again, program, failing->client, with_memory ? 8 : 0,
                                    CONVINCING_FAULTS};
        for (size_t j = 0; j < choices.count && ct_in_time(t); j++, watched++) {
            failing->injection = choices.at[j];
            ct_expect_flat(t, &routine);
        }
    }
    ct_need(t, watched || another_shard_has_work(&list), NO_IO);
}

static void a_failure_leaks_nothing(ct_case *t)
{
    ct_need(t, !detail_of(t) || !t->shared->settings.out_of_process, "its heap cannot be measured");
    t->oracle.tolerance.tolerated = CT_ALL_DEVIATIONS; /* they are for other cases to find */
    ct_status status = ct_attempt(t, watch_failures, NULL);
    ct_need(t, status != CT_FAIL || t->shared->outcome.failure.violation == CT_LEAK,
            "it does not bear failures well enough to be watched for leaks; see honest/*");
    if (status != CT_PASS)
        ct_conclude(t, status);
}

#define FAILING(id, run, claim, hint, detail) \
    ARRANGED(id, run, claim, hint, CT_IN_PROCESSES, detail, CT_BUSY_WORK)

#define RIGHT_OR_ERROR(name, method, hint)                                                  \
    FAILING("honest/failing-" name, a_failure_is_never_an_answer,                           \
            "when I/O fails, " name " is right or an error, and the handle recovers", hint, \
            method)

#define EXTRA_RIGHT_OR_ERROR(name, method, hint)                                             \
    ARRANGED("honest/failing-" name, a_failure_is_never_an_answer,                           \
             "when I/O fails, " name " is right or an error, and the handle recovers", hint, \
             CT_IN_PROCESSES, method, CT_BUSY_WORK | CT_WITH(method))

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
    EXTRA_RIGHT_OR_ERROR("extend", CT_EXTEND, "an error is taken for an answer"),
    EXTRA_RIGHT_OR_ERROR("touch", CT_TOUCH, "an error is taken for an answer"),
    EXTRA_RIGHT_OR_ERROR("increment", CT_INCREMENT,
                         "the call is sent twice, or an unreadable counter is taken for none"),
    EXTRA_RIGHT_OR_ERROR("clear", CT_CLEAR,
                         "a row that cannot be listed or removed is passed over"),
    FAILING("honest/failing-large-value", nor_with_a_large_value,
            "when I/O fails, a large value is whole or an error",
            "a read or write that moves fewer bytes than asked is not carried on", 0),
    FAILING("honest/failing-amid-many-rows", nor_amid_many_rows,
            "when I/O fails, a prune or a clear of many rows is right or an error",
            "a later batch goes unchecked, or what is done on a full disk takes the wrong rows", 0),
    FAILING("honest/failing-lock-expires", a_failed_add_leaves_no_endless_lock,
            "a lock or a counter whose making failed is absent, or expires",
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
