#include "history/call.h"

#include <jansson.h>

#define EXACT_DOUBLES 9007199254740992.0 /* 2^53 */

typedef struct reader {
    json_t *object;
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

/* Many encoders write null for a field that they have nothing for. */
static json_t *field(const reader *r, const char *label)
{
    json_t *value = json_object_get(r->object, label);
    return json_is_null(value) ? NULL : value;
}

static bool refuse_field(const reader *r, const char *label, const char *wanted)
{
    json_t *value = field(r, label);
    if (!value)
        return history_refuse(r->error, r->line, "this %s has no \"%s\", which must be %s",
                              r->subject, label, wanted);
    char *found = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    history_refuse(r->error, r->line, "\"%s\" must be %s, not %.40s%s", label, wanted, found,
                   strlen(found) > 40 ? "..." : "");
    free(found);
    return false;
}

static bool whole_number(const json_t *value, int64_t *number)
{
    if (json_is_integer(value)) {
        *number = json_integer_value(value);
        return true;
    }
    double real = json_real_value(value);
    if (!json_is_real(value) || ABS(real) >= EXACT_DOUBLES)
        return false;
    *number = (int64_t)real;
    return (double)*number == real;
}

static bool read_integer(const reader *r, const char *label, int64_t *number)
{
    return whole_number(field(r, label), number) || refuse_field(r, label, "an integer");
}

static bool read_time(const reader *r, const char *label, cache_time *time)
{
    return (whole_number(field(r, label), time) && *time >= 0 && *time <= CT_LAST_TIME) ||
           refuse_field(r, label, "whole milliseconds from 1970 to the year 2200");
}

static bool read_string(const reader *r, const char *label, names *all, guint *number)
{
    json_t *value = field(r, label);
    if (!json_is_string(value))
        return refuse_field(r, label, "a string");
    *number = names_number(all, (name){json_string_value(value), json_string_length(value)});
    return true;
}

static bool is_word(const json_t *value, const char *word)
{
    return json_string_length(value) == strlen(word) &&
           g_ascii_strcasecmp(json_string_value(value), word) == 0;
}

static bool read_method(reader *r, ct_op *op)
{
    json_t *value = field(r, "op");
    for (op->method = 0; op->method < CT_METHOD_COUNT; op->method++) {
        if (is_word(value, ct_method_name(op->method))) {
            r->subject = ct_method_name(op->method);
            return true;
        }
    }
    return refuse_field(r, "op", "get, set, add, delete, delete_if or prune");
}

static bool read_result(const reader *r, ct_op *op)
{
    json_t *value = field(r, "result");
    for (op->result = CACHE_ERROR; op->result <= CACHE_FULL; op->result++) {
        if (is_word(value, ct_result_name(op->result)))
            return true;
    }
    return refuse_field(r, "result", "ok, no, full or error");
}

static bool read_outcome(const reader *r, ct_event *event)
{
    if (field(r, "end")) {
        if (!read_integer(r, "end", &event->end) || !read_result(r, &event->op))
            return false;
        return event->end >= event->start ||
               history_refuse(r->error, r->line, "\"end\" is before \"start\"");
    }
    event->end = CT_NEVER_RETURNED;
    event->op.result = CACHE_ERROR;
    if (field(r, "result") && !read_result(r, &event->op))
        return false;
    return event->op.result == CACHE_ERROR ||
           history_refuse(r->error, r->line,
                          "a call with no \"end\" never returned, so its result cannot be %s",
                          ct_result_name(event->op.result));
}

static bool read_arguments(const reader *r, history *calls, ct_event *event)
{
    ct_op *op = &event->op;
    if (op->method != CT_PRUNE && !read_string(r, "key", calls->keys, &event->key))
        return false;
    if (ct_method_takes_value(op->method) || (op->method == CT_GET && op->result == CACHE_OK)) {
        guint value = 0;
        if (!read_string(r, "value", calls->values, &value))
            return false;
        op->value = (ct_value_id)value + 1;
    }
    if (ct_method_takes_expiry(op->method) && !read_time(r, "expires", &op->expires))
        return false;
    if (ct_method_takes_now(op->method) && !read_time(r, "now", &op->now))
        return false;
    return op->method != CT_ADD || op->expires > op->now ||
           history_refuse(r->error, r->line,
                          "a store may count on an add's \"expires\" being later than its \"now\"");
}

static bool read_call(reader *r, history *calls)
{
    ct_event event = {0};
    history_source source = {.line = r->line};
    if (!read_method(r, &event.op) || !read_integer(r, "client", &source.client) ||
        !read_integer(r, "start", &event.start) || !read_outcome(r, &event) ||
        !read_arguments(r, calls, &event))
        return false;
    g_array_append_val(calls->events, event);
    g_array_append_val(calls->sources, source);
    return true;
}

bool history_add_call(history *calls, guint64 line, const char *text, size_t size, GError **error)
{
    static const char rule[] = "each line must be one JSON object";
    if (text[strspn(text, " \t")] == '[')
        return history_refuse(error, line, "%s, with no array around them", rule);
    json_error_t fault;
    json_t *object = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (!object && json_error_code(&fault) == json_error_end_of_input_expected)
        return history_refuse(error, line, "%s, and then LF or CRLF; at column %d, %s", rule,
                              fault.column, fault.text);
    if (!object)
        return history_refuse(error, line, "%s; at column %d, %s", rule, fault.column, fault.text);
    bool good = read_call(&(reader){object, line, error, "call"}, calls);
    json_decref(object);
    return good;
}
