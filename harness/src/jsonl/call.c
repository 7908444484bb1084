#include "jsonl/call.h"

#include "base/base.h"
#include "finding/counterexample.h"
#include "jsonl/fields.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_DOUBLES 9007199254740992.0 /* 2^53 */

typedef struct reader {
    const fields *found;
    guint64 line;
    GError **error;
    const char *subject; /* "call", or the method once it is known */
} reader;

bool history_refuse(GError **error, guint64 line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error(error, g_quark_from_static_string("history"), 0, "line %" G_GUINT64_FORMAT ": %s",
                line, cause);
    return false;
}

static bool has(const reader *r, label which)
{
    return r->found->of[which].kind != ABSENT;
}

static bool refuse_field(const reader *r, label which, const char *wanted)
{
    const field *value = &r->found->of[which];
    if (!has(r, which))
        return history_refuse(r->error, r->line, "this %s has no \"%s\", which must be %s",
                              r->subject, label_names[which], wanted);
    char found[44];
    if (value->kind == STRING)
        ct_quote(found, sizeof found, value->text, value->size);
    else
        CT_FORMAT(found, "%.40s%s", value->text, value->size > 40 ? "..." : "");
    return history_refuse(r->error, r->line, "\"%s\" must be %s, not %s", label_names[which],
                          wanted, found);
}

static bool whole_number(const field *value, int64_t *number)
{
    if (value->kind != NUMBER)
        return false;
    char *rest;
    errno = 0;
    *number = strtoll(value->text, &rest, 10);
    if (!*rest)
        return errno == 0;
    double real = g_ascii_strtod(value->text, NULL);
    if (ABS(real) >= EXACT_DOUBLES)
        return false;
    *number = (int64_t)real;
    return (double)*number == real;
}

static bool read_integer(const reader *r, label which, int64_t *number)
{
    return whole_number(&r->found->of[which], number) || refuse_field(r, which, "an integer");
}

static bool read_time(const reader *r, label which, cache_time *time)
{
    return (whole_number(&r->found->of[which], time) && *time >= 0 && *time <= CT_LAST_TIME) ||
           refuse_field(r, which, "whole milliseconds from 1970 to the year 2200");
}

static bool read_expiry(const reader *r, cache_time *expires)
{
    *expires = CACHE_NEVER;
    return !has(r, EXPIRES) ||
           (whole_number(&r->found->of[EXPIRES], expires) && *expires == CACHE_NEVER) ||
           read_time(r, EXPIRES, expires);
}

static bool read_count(const reader *r, ct_op *op, history_source *source)
{
    if (!whole_number(&r->found->of[BY], &op->by) || op->by < -CT_TOTAL_LIMIT ||
        op->by > CT_TOTAL_LIMIT)
        return refuse_field(r, BY, "an integer from -2^53 to 2^53");
    if (op->result != CACHE_OK)
        return true;
    if (!read_integer(r, TOTAL, &source->total))
        return false;
    op->value = ct_counter(source->total);
    return true;
}

static bool read_string(const reader *r, label which, names *all, guint *number)
{
    const field *value = &r->found->of[which];
    if (value->kind != STRING)
        return refuse_field(r, which, "a string");
    *number = names_number(all, (name){value->text, value->size});
    return true;
}

static bool is_word(const field *value, const char *word)
{
    return value->kind == STRING && value->size == strlen(word) &&
           g_ascii_strcasecmp(value->text, word) == 0;
}

static bool read_method(reader *r, ct_op *op)
{
    const field *value = &r->found->of[OP];
    for (op->method = 0; op->method < CT_METHOD_COUNT; op->method++) {
        if (is_word(value, ct_operation_name(op->method))) {
            r->subject = ct_operation_name(op->method);
            return true;
        }
    }
    return refuse_field(
        r, OP, "get, set, add, extend, touch, increment, clear, delete, delete_if or prune");
}

static bool read_result(const reader *r, ct_op *op)
{
    const field *value = &r->found->of[RESULT];
    for (op->result = CACHE_ERROR; op->result <= CACHE_FULL; op->result++) {
        if (is_word(value, ct_result_name(op->result)))
            return true;
    }
    return refuse_field(r, RESULT, "ok, no, full or error");
}

static bool read_outcome(const reader *r, ct_event *event)
{
    if (has(r, END)) {
        if (!read_integer(r, END, &event->end) || !read_result(r, &event->op))
            return false;
        return event->end >= event->start ||
               history_refuse(r->error, r->line, "\"end\" is before \"start\"");
    }
    event->end = CT_NEVER_RETURNED;
    event->op.result = CACHE_ERROR;
    if (has(r, RESULT) && !read_result(r, &event->op))
        return false;
    return event->op.result == CACHE_ERROR ||
           history_refuse(r->error, r->line,
                          "a call with no \"end\" never returned, so its result cannot be %s",
                          ct_result_name(event->op.result));
}

static bool read_arguments(const reader *r, history *calls, ct_event *event)
{
    ct_op *op = &event->op;
    if (ct_is(op->method, CT_TAKES_KEY) && !read_string(r, KEY, calls->keys, &event->key))
        return false;
    if (ct_is(op->method, CT_TAKES_VALUE) || (op->method == CT_GET && op->result == CACHE_OK)) {
        guint value = 0;
        if (!read_string(r, VALUE, calls->values, &value))
            return false;
        op->value = (ct_value_id)value + 1;
    }
    if (ct_is(op->method, CT_TAKES_EXPIRY) && !read_expiry(r, &op->expires))
        return false;
    if (ct_is(op->method, CT_TAKES_NOW) && !read_time(r, NOW, &op->now))
        return false;
    return !ct_expires_ahead(op->method) || op->expires > op->now ||
           history_refuse(r->error, r->line,
                          "a store may count on this %s's \"expires\" being later than its \"now\"",
                          r->subject);
}

/* A key holds values or a counter, and never both. */
static bool keep_kinds_apart(const reader *r, history *calls, const ct_event *event)
{
    bool counts = ct_is(event->op.method, CT_COUNTS);
    if (!counts && !ct_is_on_a_value(event->op.method))
        return true;
    if (event->key >= calls->first_uses->len)
        g_array_set_size(calls->first_uses, event->key + 1);
    guint *first = &g_array_index(calls->first_uses, guint, event->key);
    if (!*first) {
        *first = calls->events->len + 1;
        return true;
    }
    ct_operation other = g_array_index(calls->events, ct_event, *first - 1).op.method;
    return ct_is(other, CT_COUNTS) == counts ||
           history_refuse(r->error, r->line,
                          "this %s has the key of the %s on line %" G_GUINT64_FORMAT
                          ", but a counter's key is never given a value, nor read by get",
                          r->subject, ct_operation_name(other),
                          g_array_index(calls->sources, history_source, *first - 1).line);
}

static bool read_call(reader *r, history *calls)
{
    ct_event event = {0};
    history_source source = {.line = r->line};
    if (!read_method(r, &event.op) || !read_integer(r, CLIENT, &source.client) ||
        !read_integer(r, START, &event.start) || !read_outcome(r, &event) ||
        !read_arguments(r, calls, &event) ||
        (ct_is(event.op.method, CT_COUNTS) && !read_count(r, &event.op, &source)) ||
        !keep_kinds_apart(r, calls, &event))
        return false;
    g_array_append_val(calls->events, event);
    g_array_append_val(calls->sources, source);
    const field *fault = &r->found->of[FAULT];
    g_array_append_vals(calls->faults,
                        &(bool){fault->kind == OTHER && g_str_equal(fault->text, "true")}, 1);
    return true;
}

bool history_add_call(history *calls, guint64 line, const char *text, size_t size, GError **error)
{
    g_auto(fields) found = {0};
    g_autofree char *problem = fields_parse(&found, text, size);
    if (problem)
        return history_refuse(error, line, "%s", problem);
    return read_call(&(reader){&found, line, error, "call"}, calls);
}
