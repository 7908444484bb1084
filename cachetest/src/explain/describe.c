#include "explain/describe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Short names for the keys of one exhibit, and what its lines have to tell apart. */
typedef struct cast {
    cache_key keys[CT_EXHIBIT_LIMIT];
    size_t key_count;
    bool several_seats;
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

static void describe_caller(ct_exhibit_line *line, const ct_call *call, const cast *names)
{
    if (names->several_spaces)
        CT_FORMAT(line->who, "space %d", call->space + 1);
    else if (call->seat >= CT_FIRST_PROCESS)
        CT_FORMAT(line->who, "process %d", call->seat - CT_FIRST_PROCESS + 1);
    else if (call->seat >= CT_FIRST_THREAD)
        CT_FORMAT(line->who, "%s %d", call->handle ? "handle" : "thread", call->seat);
    else if (names->several_seats)
        CT_FORMAT(line->who, "main");
    else if (names->several_handles)
        CT_FORMAT(line->who, "handle %d", call->handle ? 2 : 1);
}

static void describe_arguments(ct_exhibit_line *line, const ct_stage *stage, const ct_call *call)
{
    ct_method method = (ct_method)call->action;
    char time[sizeof line->at - sizeof "at "];
    if (ct_method_takes_value(method)) {
        ct_digest_text(line->args, sizeof line->args, &call->seen);
        if (call->value.flip && call->value.size > CT_SHOWN_BYTES)
            CT_APPEND(line->args, ", byte %" PRIu32 " changed", call->value.flip - 1);
    }
    if (ct_method_takes_expiry(method)) {
        ct_time_text(time, sizeof time, call->expires, stage->origin);
        CT_APPEND(line->args, " until %s", time);
    }
    if (ct_method_takes_now(method) || call->clock) {
        ct_time_text(time, sizeof time, call->clock ? call->clock : call->now, stage->origin);
        CT_FORMAT(line->at, "at %s", time);
    }
}

static void describe_answer(ct_exhibit_line *line, const ct_stage *stage, const ct_call *call)
{
    const char *error = stage->seats[call->seat % CT_SEATS].error;
    if (call->progress != CT_RETURNED) {
        CT_FORMAT(line->answer, "never returned");
    } else if (call->result == CACHE_ERROR) {
        char quoted[sizeof line->answer - sizeof "error "];
        ct_quote(quoted, sizeof quoted, error, strnlen(error, CACHE_ERROR_SIZE));
        CT_FORMAT(line->answer, "error %s", quoted);
    } else if (call->action == CT_GET && call->result == CACHE_OK && call->seen.id) {
        ct_digest_text(line->answer, sizeof line->answer, &call->seen);
    } else if (call->action == CT_GET && call->result == CACHE_NO) {
        CT_FORMAT(line->answer, "miss");
    } else if (ct_result_name(call->result)) {
        CT_FORMAT(line->answer, "%s", ct_result_name(call->result));
    } else {
        CT_FORMAT(line->answer, "%d", (int)call->result);
    }
}

static void describe_call(ct_exhibit_line *line, const ct_stage *stage, const ct_call *call,
                          cast *names)
{
    line->start = call->start;
    line->end = call->progress == CT_RETURNED ? call->end : INT64_MAX;
    if (call->action >= CT_NOTE) {
        CT_FORMAT(line->args, "%.*s", CT_MIN(call->value.head_size, CT_VALUE_HEAD),
                  (const char *)call->value.head);
        return;
    }
    CT_FORMAT(line->method, "%s", ct_action_name(call->action));
    if (ct_call_has_key(call))
        CT_FORMAT(line->key, "k%zu", key_number(names, &call->key));
    describe_caller(line, call, names);
    describe_arguments(line, stage, call);
    describe_answer(line, stage, call);
    const ct_seat *seat = &stage->seats[call->seat % CT_SEATS];
    if (call->meddled)
        CT_FORMAT(line->remark, "%.*s", (int)sizeof seat->meddling, seat->meddling);
}

static void describe_keys(ct_exhibit *exhibit, const cast *names)
{
    for (size_t i = 0; i < CT_MIN(names->key_count, 4); i++) {
        const uint8_t *bytes = names->keys[i].bytes;
        size_t differing = 0;
        size_t where = 0;
        for (size_t at = 0; at < CACHE_KEY_SIZE; at++) {
            if (bytes[at] != names->keys[0].bytes[at] && differing++ == 0)
                where = at;
        }
        const char *gap = exhibit->legend[0] ? "; " : "";
        if (differing == 1) {
            CT_APPEND(exhibit->legend, "%sk%zu = k1 with byte %zu changed from %02x to %02x", gap,
                      i + 1, where, names->keys[0].bytes[where], bytes[where]);
        } else if (!ct_key_is_plain(&names->keys[i])) {
            CT_APPEND(exhibit->legend, "%sk%zu = ", gap, i + 1);
            for (size_t at = 0; at < CACHE_KEY_SIZE; at++)
                CT_APPEND(exhibit->legend, "%02x", bytes[at]);
        }
    }
}

static cast cast_of(const ct_stage *stage, const ct_selection *selection, bool *overlapping)
{
    cast names = {0};
    for (size_t i = 0; i < selection->count; i++) {
        const ct_call *call = &stage->calls[selection->calls[i]];
        names.several_seats |= call->seat != 0;
        names.several_handles |= call->handle != 0;
        names.several_spaces |= call->space != 0;
        for (size_t j = 0; j < i; j++)
            *overlapping |= ct_calls_overlap(call, &stage->calls[selection->calls[j]]);
    }
    return names;
}

static ct_exhibit_line *add_line(ct_exhibit *exhibit)
{
    ct_exhibit_line *line = &exhibit->lines[CT_MIN(exhibit->count, CT_EXHIBIT_LIMIT - 1)];
    exhibit->count = CT_MIN(exhibit->count + 1, CT_EXHIBIT_LIMIT);
    *line = (ct_exhibit_line){0};
    return line;
}

/* Reads that are left out change nothing, but writes may be what the failure is about. */
static void mention_gap(ct_exhibit *exhibit, const ct_stage *stage, uint32_t from, uint32_t to)
{
    size_t writes = 0;
    for (uint32_t i = from; i < to; i++)
        writes += stage->calls[i].action != CT_GET && stage->calls[i].action < CT_METHOD_COUNT;
    if (writes > 0 && !exhibit->timeline) {
        ct_exhibit_line *line = add_line(exhibit);
        CT_FORMAT(line->args, "... %zu other write%s", writes, writes == 1 ? "" : "s");
    }
}

static void summarise(ct_outcome *outcome, const ct_exhibit_line *line, bool returned)
{
    const char *parts[] = {line->method, line->key, line->args, line->at};
    outcome->message[0] = '\0';
    for (size_t i = 0; i < CT_COUNT(parts); i++)
        CT_APPEND(outcome->message, "%s%s", i && *parts[i] ? " " : "", parts[i]);
    if (returned)
        CT_APPEND(outcome->message, " -> %s", line->answer);
    CT_APPEND(outcome->message, ": %s", line->remark);
}

/* Of the handle of the call at the index. */
static uint32_t latest_open(const ct_stage *stage, uint32_t index)
{
    uint8_t handle = stage->calls[index].handle;
    while (index > 0 &&
           (stage->calls[index].action != CT_OPEN || stage->calls[index].handle != handle))
        index--;
    return index;
}

/* Without the open, a later call would seem to be made on a closed handle. */
static void select_reopenings(ct_selection *selection, const ct_stage *stage)
{
    const ct_selection chosen = *selection;
    bool closed[CT_HANDLES] = {0};
    for (size_t i = 0; i < chosen.count; i++) {
        const ct_call *call = &stage->calls[chosen.calls[i]];
        if (call->action > CT_CLOSE || call->handle >= CT_HANDLES)
            continue;
        if (closed[call->handle])
            ct_select(selection, latest_open(stage, chosen.calls[i]));
        closed[call->handle] =
            call->action == CT_CLOSE || (call->action == CT_OPEN && call->result != CACHE_OK);
    }
}

static int by_start(const void *left, const void *right, void *calls)
{
    int64_t first = ((const ct_call *)calls)[*(const uint32_t *)left].start;
    int64_t second = ((const ct_call *)calls)[*(const uint32_t *)right].start;
    return (first > second) - (first < second);
}

void ct_describe(ct_stage *stage, ct_selection *selection, const ct_call *culprit,
                 const char *remark)
{
    select_reopenings(selection, stage);
    qsort_r(selection->calls, selection->count, sizeof *selection->calls, by_start, stage->calls);
    ct_outcome *outcome = &stage->outcome;
    ct_exhibit *exhibit = &outcome->exhibit;
    memset(exhibit, 0, sizeof *exhibit);
    cast names = cast_of(stage, selection, &exhibit->timeline);
    outcome->needs_locks = false;

    uint64_t number = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const ct_call *call = &stage->calls[selection->calls[i]];
        if (!names.several_seats)
            mention_gap(exhibit, stage, i ? selection->calls[i - 1] + 1 : stage->scene,
                        selection->calls[i]);
        ct_exhibit_line *line = add_line(exhibit);
        describe_call(line, stage, call, &names);
        line->number = call->action < CT_NOTE ? ++number : 0;
        outcome->needs_locks |= call->action == CT_ADD || call->action == CT_DELETE_IF;
        if (call == culprit) {
            line->culprit = true;
            CT_APPEND(line->remark, "%s%s", line->remark[0] ? "; " : "", remark);
            summarise(outcome, line, call->progress == CT_RETURNED);
        }
    }
    describe_keys(exhibit, &names);
}
