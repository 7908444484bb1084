#include "finding/describe.h"

#include "contract/name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Short names for the keys of one counterexample, and what its lines have to tell apart. */
typedef struct cast {
    cache_key keys[CT_LINE_LIMIT];
    size_t key_count;
    bool several_clients;
    bool several_handles;
    bool several_spaces;
} cast;

void ct_digest_text(char *text, size_t capacity, const ct_digest *digest)
{
    if (digest->size <= CT_SHOWN_BYTES) {
        ct_quote(text, capacity, digest->head, digest->size);
        return;
    }
    ct_quote(text, CT_MIN(capacity, 18), digest->head, CT_SHOWN_BYTES);
    ct_append(text, capacity, " (%" PRIu64 " bytes)", digest->size);
}

static size_t key_number(cast *names, const cache_key *key)
{
    size_t i = 0;
    while (i < names->key_count && !ct_same_key(&names->keys[i], key))
        i++;
    if (i == names->key_count)
        names->keys[names->key_count++] = *key;
    return i + 1;
}

static void describe_caller(ct_line *line, const ct_step *step, const cast *names)
{
    if (names->several_spaces)
        CT_FORMAT(line->who, "space %u", ct_space_of(step->handle) + 1);
    else if (ct_is_process(step->client))
        CT_FORMAT(line->who, "process %d", step->client - CT_FIRST_PROCESS + 1);
    else if (step->client)
        CT_FORMAT(line->who, "%s %d", step->handle ? "handle" : "thread", step->client);
    else if (names->several_clients)
        CT_FORMAT(line->who, "main");
    else if (names->several_handles)
        CT_FORMAT(line->who, "handle %d", step->handle ? 2 : 1);
}

static void describe_arguments(ct_line *line, const ct_history *history, const ct_call *call)
{
    const ct_step *step = &call->step;
    char time[sizeof line->at - sizeof "at "];
    if (ct_is(step->op, CT_TAKES_VALUE)) {
        ct_digest_text(line->args, sizeof line->args, &call->seen);
        if (step->value.flip && step->value.size > CT_SHOWN_BYTES)
            CT_APPEND(line->args, ", byte %" PRIu32 " changed", step->value.flip - 1);
    }
    if (ct_is(step->op, CT_COUNTS))
        CT_FORMAT(line->args, "by %" PRId64, step->by);
    if (ct_is(step->op, CT_TAKES_EXPIRY)) {
        char expiry[64];
        ct_expiry_text(expiry, sizeof expiry, step->expires, history->origin);
        CT_APPEND(line->args, "%s%s", line->args[0] ? " " : "", expiry);
    }
    if (ct_is(step->op, CT_TAKES_NOW) || call->clock) {
        ct_time_text(time, sizeof time, call->clock ? call->clock : call->now, history->origin);
        CT_FORMAT(line->at, "at %s", time);
    }
}

static void describe_cut(ct_line *line, const ct_history *history, const ct_step *step)
{
    const ct_call *latest = &history->calls[history->count - 1];
    while (latest->step.op != CT_CUT_POWER)
        latest--;
    CT_FORMAT(line->args, "the power is cut");
    if (&latest->step == step && history->lost[0])
        CT_APPEND(line->args, ". Not synced, and lost: %.*s", (int)sizeof history->lost,
                  history->lost);
}

static void describe_event(ct_line *line, const ct_history *history, const ct_step *step)
{
    int process = step->client - CT_FIRST_PROCESS + 1;
    int length = CT_MIN(step->value.head_size, CT_VALUE_HEAD);
    char text[4 * CT_VALUE_HEAD];
    ct_quote(text, sizeof line->args / 2, step->value.head, (size_t)length);
    if (step->op == CT_KILL_PROCESS) {
        CT_FORMAT(line->args, "process %d is killed with SIGKILL", process);
    } else if (step->op == CT_CUT_POWER) {
        describe_cut(line, history, step);
    } else if (ct_is(step->op, CT_DISRUPTS)) {
        CT_FORMAT(line->args, "disruption %d %ss: %.*s %s", step->disruption + 1,
                  ct_operation_name(step->op), length, (const char *)step->value.head,
                  ct_operation_name(step->op));
    } else if (step->op == CT_SET_CLOCK) {
        ct_time_text(text, sizeof text, step->expires, history->origin);
        CT_FORMAT(line->args, "the clock of process %d's machine is set to %s", process, text);
    } else if (step->op == CT_SET_ZONE) {
        CT_FORMAT(line->args, "process %d starts with TZ=%s", process, text);
    } else if (step->op == CT_NAME_SPACES) {
        CT_FORMAT(line->args, strstr(text, CT_NAME_IS_PREFIX)
                                  ? "one space's name is the start of the other's"
                                  : "the spaces' names differ in their last letter");
    } else if (step->op == CT_DROP) {
        CT_FORMAT(line->args, step->handle ? "space 2 is dropped" : "in a new space");
    } else {
        CT_FORMAT(line->args, "%.*s", length, (const char *)step->value.head);
    }
}

static void describe_point(char *text, size_t capacity, const ct_injection *injection,
                           const ct_place *place)
{
    const ct_point *point = &injection->point;
    bool is_placed = place && place->frames[0];
    bool is_done_to_it = ct_actions[injection->action % CT_ACTION_COUNT].fits;
    const char *when = point->kind == CT_AFTER_UNLOCK ? "after"
                       : !is_placed                   ? "at"
                       : is_done_to_it                ? "in"
                                                      : "before";
    if (is_placed)
        ct_append(text, capacity, " at %.*s", (int)strcspn(place->frames, "\n"), place->frames);
    if (is_placed && (point->kind == CT_BEFORE_INSTRUCTION || point->kind == CT_IN_RUNTIME))
        return;
    const char *comma = is_placed ? "," : "";
    if (point->kind == CT_BEFORE_INSTRUCTION)
        ct_append(text, capacity, " at its instruction %" PRIu32 ", %s 0x%" PRIxPTR, point->nth,
                  point->steps ? "past" : "address", point->address);
    else if (point->kind == CT_INSIDE_SINK)
        ct_append(text, capacity, "%s in the sink", comma);
    else if (point->name[0])
        ct_append(text, capacity, "%s %s %.*s", comma, when, (int)sizeof point->name, point->name);

    char file[40];
    if (place && place->file[0]) {
        ct_quote(file, sizeof file, place->file, strnlen(place->file, sizeof place->file));
        ct_append(text, capacity, " on %s", file);
    }
}

/* With a place in the store's source, it gets lines of its own. */
static void describe_injection(ct_line *line, const ct_injection *injection, const ct_place *place)
{
    char text[sizeof line->remark];
    CT_FORMAT(text, "%s", ct_actions[injection->action % CT_ACTION_COUNT].deed);
    if (injection->action == CT_PAUSE && injection->hold_ms)
        CT_APPEND(text, " for %d ms", injection->hold_ms);
    describe_point(text, sizeof text, injection, place);
    if (!place || !place->frames[0]) {
        CT_FORMAT(line->remark, "%s", text);
        return;
    }
    CT_FORMAT(line->place, "%s", text);
    for (const char *end = place->frames; (end = strchr(end, '\n')) && *++end;)
        CT_APPEND(line->place, "\ncalled from %.*s", (int)strcspn(end, "\n"), end);
}

static void describe_answer(ct_line *line, const ct_history *history, const ct_call *call)
{
    const char *error = history->errors[call->step.client % CT_CLIENTS];
    if (call->progress != CT_RETURNED) {
        CT_FORMAT(line->answer, "never returned");
    } else if (call->result == CACHE_ERROR) {
        char quoted[sizeof line->answer - sizeof "error "];
        ct_quote(quoted, sizeof quoted, error, strnlen(error, CACHE_ERROR_SIZE));
        CT_FORMAT(line->answer, "error %s", quoted);
    } else if (ct_is(call->step.op, CT_DELIVERS) && call->result == CACHE_OK && call->seen.id) {
        ct_digest_text(line->answer, sizeof line->answer, &call->seen);
    } else if (ct_is(call->step.op, CT_DELIVERS) && call->result == CACHE_NO) {
        CT_FORMAT(line->answer, "miss");
    } else if (ct_is(call->step.op, CT_COUNTS) && call->result == CACHE_OK) {
        CT_FORMAT(line->answer, call->total == CT_NO_TOTAL ? "ok, with no total" : "%" PRId64,
                  call->total);
    } else if (ct_result_name(call->result)) {
        CT_FORMAT(line->answer, "%s", ct_result_name(call->result));
    } else {
        CT_FORMAT(line->answer, "%d", (int)call->result);
    }
}

static bool is_event(const ct_call *call)
{
    return !ct_is_call(call->step.op) || (call->step.op == CT_DROP && !call->implied);
}

static void describe_call(ct_line *line, const ct_history *history, const ct_call *call,
                          cast *names)
{
    const ct_step *step = &call->step;
    line->start = call->start;
    line->end = call->progress == CT_RETURNED ? call->end : INT64_MAX;
    if (is_event(call)) {
        describe_event(line, history, step);
        return;
    }
    CT_FORMAT(line->method, "%s", ct_operation_name(step->op));
    if (ct_is(step->op, CT_TAKES_KEY))
        CT_FORMAT(line->key, "k%zu", key_number(names, &step->key));
    describe_caller(line, step, names);
    describe_arguments(line, history, call);
    describe_answer(line, history, call);
    if (call->injected)
        describe_injection(line, &step->injection, ct_history_place(history, call));
    else if (step->again)
        CT_FORMAT(line->remark,
                  step->spread ? "the first of %" PRIu32 " such keys" : "made %" PRIu32 " times",
                  step->again + 1);
    const char *comma = line->remark[0] ? ", " : "";
    if (step->hasty)
        CT_APPEND(line->remark, "%swith a timeout of %d ms", comma, call->timeout_ms);
    else if (step->sleepless_ms)
        CT_APPEND(line->remark, "%swith up to %d ms of its sleep skipped", comma,
                  step->sleepless_ms);
    else if (step->newcomer)
        CT_APPEND(line->remark, "%s%son a new thread", comma, step->again ? "each " : "");
}

static void describe_keys(ct_counterexample *counterexample, const cast *names)
{
    for (size_t i = 0; i < names->key_count; i++) {
        if (i >= 4 && !ct_key_spells_name(&names->keys[i]))
            continue;
        const uint8_t *bytes = names->keys[i].bytes;
        size_t differing = 0;
        size_t where = 0;
        for (size_t at = 0; at < CACHE_KEY_SIZE; at++) {
            if (bytes[at] != names->keys[0].bytes[at] && differing++ == 0)
                where = at;
        }
        const char *gap = counterexample->legend[0] ? "; " : "";
        if (ct_key_spells_name(&names->keys[i])) {
            char text[sizeof counterexample->legend];
            ct_name name = ct_name_of(&names->keys[i]);
            ct_name_text(text, sizeof text, &name);
            CT_APPEND(counterexample->legend, "%sk%zu is named %s", gap, i + 1, text);
        } else if (differing == 1) {
            CT_APPEND(counterexample->legend, "%sk%zu = k1 with byte %zu changed from %02x to %02x",
                      gap, i + 1, where, names->keys[0].bytes[where], bytes[where]);
        } else if (!ct_key_is_plain(&names->keys[i])) {
            CT_APPEND(counterexample->legend, "%sk%zu = ", gap, i + 1);
            for (size_t at = 0; at < CACHE_KEY_SIZE; at++)
                CT_APPEND(counterexample->legend, "%02x", bytes[at]);
        }
    }
}

static cast cast_of(const ct_history *history, const ct_selection *selection, bool *overlapping)
{
    cast names = {0};
    for (size_t i = 0; i < selection->count; i++) {
        const ct_call *call = &history->calls[selection->calls[i]];
        names.several_clients |= call->step.client != 0;
        names.several_handles |= call->step.handle != 0;
        names.several_spaces |= ct_space_of(call->step.handle);
        for (size_t j = 0; j < i; j++)
            *overlapping |= ct_calls_overlap(call, &history->calls[selection->calls[j]]);
    }
    return names;
}

static ct_line *add_line(ct_counterexample *counterexample)
{
    ct_line *line = &counterexample->lines[CT_MIN(counterexample->count, CT_LINE_LIMIT - 1)];
    counterexample->count = CT_MIN(counterexample->count + 1, CT_LINE_LIMIT);
    *line = (ct_line){0};
    return line;
}

/* Reads that are left out change nothing, but writes may be what the failure is about. */
static void mention_gap(ct_counterexample *counterexample, const ct_history *history, uint32_t from,
                        uint32_t to)
{
    size_t counts[CT_METHOD_COUNT];
    if (ct_count_writes(history, from, to, counts) == 0)
        return;
    ct_line *line = add_line(counterexample);
    for (ct_operation op = 0; op < CT_METHOD_COUNT; op++) {
        if (counts[op])
            CT_APPEND(line->args, "%s %zu more of %s", line->args[0] ? "," : "...", counts[op],
                      ct_operation_name(op));
    }
}

static void summarise(ct_failure *failure, const ct_line *line, bool returned)
{
    const char *parts[] = {line->method, line->key, line->args, line->at};
    failure->message[0] = '\0';
    for (size_t i = 0; i < CT_COUNT(parts); i++)
        CT_APPEND(failure->message, "%s%s", i && *parts[i] ? " " : "", parts[i]);
    if (returned)
        CT_APPEND(failure->message, " -> %s", line->answer);
    CT_APPEND(failure->message, ": %.*s%s%s", (int)strcspn(line->place, "\n"), line->place,
              line->place[0] ? "; " : "", line->remark);
}

/* Of the handle of the call at the index. */
static uint32_t latest_open(const ct_history *history, uint32_t index)
{
    uint8_t handle = history->calls[index].step.handle;
    while (index > 0 && (history->calls[index].step.op != CT_OPEN ||
                         history->calls[index].step.handle != handle))
        index--;
    return index;
}

/* Without the open, a later call would seem to be made on a closed handle. */
static void select_reopenings(ct_selection *selection, const ct_history *history)
{
    const ct_selection chosen = *selection;
    bool closed[CT_HANDLES] = {0};
    for (size_t i = 0; i < chosen.count; i++) {
        const ct_call *call = &history->calls[chosen.calls[i]];
        if (!ct_is(call->step.op, CT_WATCHABLE) || call->step.handle >= CT_HANDLES)
            continue;
        if (closed[call->step.handle])
            ct_select(selection, latest_open(history, chosen.calls[i]));
        closed[call->step.handle] =
            call->step.op == CT_CLOSE || (call->step.op == CT_OPEN && call->result != CACHE_OK);
    }
}

/* A finding is about these, wherever they stand before its last call. */
static void select_outages(ct_selection *selection, const ct_history *history)
{
    uint32_t end = selection->count ? selection->calls[selection->count - 1] : 0;
    for (uint32_t i = history->begin; i < end; i++) {
        const ct_step *step = &history->calls[i].step;
        if (step->op == CT_CUT_POWER || ct_is(step->op, CT_DISRUPTS))
            ct_select(selection, i);
    }
}

static int by_start(const void *left, const void *right, void *calls)
{
    int64_t first = ((const ct_call *)calls)[*(const uint32_t *)left].start;
    int64_t second = ((const ct_call *)calls)[*(const uint32_t *)right].start;
    return (first > second) - (first < second);
}

void ct_describe(ct_failure *failure, const ct_history *history, ct_selection selection,
                 const ct_call *failing, const char *remark)
{
    if (!cast_of(history, &selection, &(bool){false}).several_clients)
        ct_select_rare_writes(&selection, history);
    select_outages(&selection, history);
    select_reopenings(&selection, history);
    qsort_r(selection.calls, selection.count, sizeof *selection.calls, by_start,
            (void *)history->calls);
    ct_counterexample *shown = &failure->counterexample;
    memset(shown, 0, sizeof *shown);
    cast names = cast_of(history, &selection, &shown->timeline);
    failure->shown = selection;
    failure->needs_locks = false;
    failure->op = failing ? failing->step.op : CT_NOTE;
    failure->failing = failing ? (uint32_t)(failing - history->calls) : 0;
    CT_FORMAT(failure->remark, "%s", remark);

    uint64_t number = 0;
    for (size_t i = 0; i < selection.count; i++) {
        const ct_call *call = &history->calls[selection.calls[i]];
        uint32_t from = i ? selection.calls[i - 1] + 1 : history->scene;
        /* Each call that is still to come needs a line. */
        if (!names.several_clients && shown->count + selection.count - i < CT_LINE_LIMIT)
            mention_gap(shown, history, from, selection.calls[i]);
        ct_line *line = add_line(shown);
        describe_call(line, history, call, &names);
        line->number = is_event(call) ? 0 : ++number;
        failure->needs_locks |= ct_is(call->step.op, CT_FOR_LOCKS);
        if (call == failing) {
            line->failing = true;
            CT_APPEND(line->remark, "%s%s", line->remark[0] ? "; " : "", remark);
            summarise(failure, line, call->progress == CT_RETURNED);
        }
    }
    describe_keys(shown, &names);
}

void ct_describe_again(ct_failure *failure, const ct_history *history)
{
    ct_selection shown = {0};
    for (size_t i = 0; i < CT_MIN(failure->shown.count, CT_LINE_LIMIT); i++)
        ct_select(&shown, failure->shown.calls[i] % CT_HISTORY_LIMIT);
    char remark[sizeof failure->remark];
    CT_FORMAT(remark, "%.*s", (int)sizeof remark - 1, failure->remark);
    ct_describe(failure, history, shown,
                failure->op == CT_NOTE ? NULL
                                       : &history->calls[failure->failing % CT_HISTORY_LIMIT],
                remark);
}

void ct_append_call(char *text, size_t capacity, const ct_history *history, const ct_call *call)
{
    ct_line line = {0};
    cast names = {.several_clients = true, .several_spaces = ct_space_of(call->step.handle)};
    ct_call once = *call;
    once.step.again = 0;
    describe_call(&line, history, &once, &names);
    if (line.key[0])
        CT_FORMAT(line.key, "k%06" PRIx64, ct_hash(&call->step.key, CACHE_KEY_SIZE) >> 40);
    if (call->step.handle == CT_SECOND_HANDLE)
        CT_FORMAT(line.who, "handle 2");
    line.place[strcspn(line.place, "\n")] = '\0';
    const char *parts[] = {line.method, line.key,    line.args, line.at, line.answer[0] ? "->" : "",
                           line.answer, line.remark, line.place};
    ct_append(text, capacity, "%-9s", line.who);
    for (size_t i = 0; i < CT_COUNT(parts); i++)
        ct_append(text, capacity, "%s%s", *parts[i] ? " " : "", parts[i]);
}
