#include "jsonl/history.h"

#include "base/base.h"

#include <inttypes.h>
#include <string.h>

enum {
    VALUE_WIDTH = 28,
    KEY_WIDTH = 200
};

static const ct_event *event_at(const history *calls, size_t index)
{
    return &g_array_index(calls->events, ct_event, index);
}

/* Values that are cut short may look alike, so each gets its number as well. */
static void put_value(char *text, size_t capacity, const history *calls, ct_value_id id)
{
    name value = names_text(calls->values, (guint)(id - 1));
    ct_quote(text, VALUE_WIDTH, value.bytes, value.size);
    if (g_str_has_suffix(text, "..."))
        ct_append(text, capacity, " #%" PRIu64, id);
}

static bool reads_plainly(name key, size_t capacity)
{
    size_t plain = 0;
    while (plain < key.size && g_ascii_isgraph(key.bytes[plain]))
        plain++;
    return plain && plain == key.size && plain < capacity;
}

static void put_arguments(ct_line *line, const history *calls, const ct_op *op, cache_time origin)
{
    char time[sizeof line->at - sizeof "at"];
    if (ct_is(op->method, CT_TAKES_VALUE))
        put_value(line->args, sizeof line->args, calls, op->value);
    if (ct_is(op->method, CT_COUNTS))
        CT_FORMAT(line->args, "by %" PRId64, op->by);
    if (ct_is(op->method, CT_TAKES_EXPIRY)) {
        char expiry[64];
        ct_expiry_text(expiry, sizeof expiry, op->expires, origin);
        CT_APPEND(line->args, "%s%s", line->args[0] ? " " : "", expiry);
    }
    if (ct_is(op->method, CT_TAKES_NOW)) {
        ct_time_text(time, sizeof time, op->now, origin);
        CT_FORMAT(line->at, "at %s", time);
    }
}

static void put_answer(ct_line *line, const history *calls, const ct_event *event, int64_t total)
{
    const ct_op *op = &event->op;
    if (op->result == CACHE_ERROR && event->end == CT_NEVER_RETURNED)
        CT_FORMAT(line->answer, "never returned");
    else if (op->method == CT_GET && op->result == CACHE_OK)
        put_value(line->answer, sizeof line->answer, calls, op->value);
    else if (op->method == CT_GET && op->result == CACHE_NO)
        CT_FORMAT(line->answer, "miss");
    else if (ct_is(op->method, CT_COUNTS) && op->result == CACHE_OK)
        CT_FORMAT(line->answer, "%" PRId64, total);
    else
        CT_FORMAT(line->answer, "%s", ct_result_name(op->result));
}

static const char *complaint(const ct_op *op, const ct_witness *witness)
{
    if (!ct_may_return(op->method, op->result))
        return "not an answer that this method has";
    if (ct_is(op->method, CT_COUNTS))
        return "no order gives this total";
    return witness->count == 1 ? "no call had written such a row" : "no order allows this";
}

/* T is the earliest `now` shown, or failing that the earliest expiry; -1 if neither is shown. */
static cache_time origin_of(const history *calls, const ct_witness *witness)
{
    cache_time now = INT64_MAX;
    cache_time expires = INT64_MAX;
    for (size_t i = 0; i < witness->count; i++) {
        const ct_op *op = &event_at(calls, witness->events[i])->op;
        if (ct_is(op->method, CT_TAKES_NOW))
            now = MIN(now, op->now);
        if (ct_is(op->method, CT_TAKES_EXPIRY))
            expires = MIN(expires, op->expires);
    }
    return now < INT64_MAX ? now : expires < INT64_MAX ? expires : -1;
}

/* A witness has one key, which its prunes and clears lack. */
static void put_key(ct_counterexample *counterexample, ct_line *line, name key)
{
    if (reads_plainly(key, sizeof line->key)) {
        memcpy(line->key, key.bytes, key.size);
        return;
    }
    char quoted[KEY_WIDTH];
    ct_quote(quoted, sizeof quoted, key.bytes, key.size);
    CT_FORMAT(line->key, "K");
    CT_FORMAT(counterexample->legend, "K = %s", quoted);
}

void history_counterexample(const history *calls, const ct_witness *witness,
                            ct_counterexample *counterexample)
{
    *counterexample = (ct_counterexample){.timeline = true};
    if (witness->omitted) {
        CT_FORMAT(counterexample->lines[0].args, "... %zu earlier calls", witness->omitted);
        counterexample->count = 1;
    }
    cache_time origin = origin_of(calls, witness);
    for (size_t i = 0; i < witness->count; i++) {
        size_t index = witness->events[i];
        const ct_event *event = event_at(calls, index);
        const history_source *source = &g_array_index(calls->sources, history_source, index);
        ct_line *line = &counterexample->lines[counterexample->count++];
        *line = (ct_line){.number = source->line,
                          .failing = index == witness->failing,
                          .start = event->start,
                          .end = event->end};
        CT_FORMAT(line->who, "client %" G_GINT64_FORMAT, source->client);
        CT_FORMAT(line->method, "%s", ct_operation_name(event->op.method));
        if (ct_is(event->op.method, CT_TAKES_KEY))
            put_key(counterexample, line, names_text(calls->keys, event->key));
        put_arguments(line, calls, &event->op, origin);
        put_answer(line, calls, event, source->total);
        if (line->failing)
            CT_FORMAT(line->remark, "%s", complaint(&event->op, witness));
        else if (event->op.result == CACHE_ERROR)
            CT_FORMAT(line->remark, "may take effect later, or never");
    }
    if (origin >= 0)
        CT_APPEND(counterexample->legend, "%sT = %" PRId64, counterexample->legend[0] ? ", " : "",
                  origin);
}
