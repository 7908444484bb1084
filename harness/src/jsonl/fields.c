#include "jsonl/fields.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define RULE "each line must be one JSON object"

enum {
    DEPTH_LIMIT = 2048
};

const char label_names[LABEL_COUNT][LABEL_SIZE] = {"client",  "op",  "key",   "value",
                                                   "expires", "now", "start", "end",
                                                   "result",  "by",  "total", "fault"};

typedef struct reading {
    fields *found;
    field *current; /* that the next value belongs to, or NULL */
    size_t depth;
    const char *objection; /* why a callback stopped the parser */
} reading;

static int object_to(reading *r, const char *objection)
{
    r->objection = objection;
    return false;
}

static int keep(void *state, field_kind kind, const void *text, size_t size)
{
    reading *r = state;
    if (r->depth == 0)
        return object_to(r, "this is not an object");
    field *kept = r->current;
    if (kept) {
        *kept =
            (field){kind, true, size < sizeof kept->room ? kept->room : g_malloc(size + 1), size};
        memcpy(kept->text, text, size);
        kept->text[size] = '\0';
    }
    r->current = NULL;
    return true;
}

static int keep_other(void *state, const char *words)
{
    return keep(state, OTHER, words, strlen(words));
}

static int on_null(void *state)
{
    return keep(state, ABSENT, "", 0);
}

static int on_boolean(void *state, int truth)
{
    return keep_other(state, truth ? "true" : "false");
}

static int on_number(void *state, const char *text, size_t size)
{
    return keep(state, NUMBER, text, size);
}

static int on_string(void *state, const unsigned char *text, size_t size)
{
    return keep(state, STRING, text, size);
}

static int descend(reading *r)
{
    return ++r->depth <= DEPTH_LIMIT || object_to(r, "it is nested too deeply");
}

static int on_object(void *state)
{
    return (((reading *)state)->depth == 0 || keep_other(state, "an object")) && descend(state);
}

static int on_array(void *state)
{
    return keep_other(state, "an array") && descend(state);
}

static int on_end(void *state)
{
    ((reading *)state)->depth--;
    return true;
}

static int on_label(void *state, const unsigned char *text, size_t size)
{
    reading *r = state;
    if (r->depth > 1 || size >= LABEL_SIZE || memchr(text, 0, size))
        return true;
    char padded[LABEL_SIZE] = "";
    memcpy(padded, text, size);
    for (label each = 0; each < LABEL_COUNT; each++) {
        if (memcmp(label_names[each], padded, LABEL_SIZE) == 0)
            r->current = &r->found->of[each];
    }
    return !r->current || !r->current->named || object_to(r, "a field is a duplicate");
}

char *fields_parse(fields *found, const char *text, size_t size)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_label,
                                             on_end,    on_array,   on_end};
    if (text[strspn(text, " \t")] == '[')
        return g_strdup(RULE ", with no array around them");
    reading r = {found};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &r);
    bool sound = yajl_parse(parser, (const unsigned char *)text, size) == yajl_status_ok;
    size_t column = sound ? size : yajl_get_bytes_consumed(parser);
    char *problem = NULL;
    if (!sound || yajl_complete_parse(parser) != yajl_status_ok) {
        unsigned char *error = yajl_get_error(parser, false, NULL, 0);
        problem = g_strdup_printf(RULE "%s; at column %zu, %s",
                                  r.depth || r.objection ? "" : ", and then LF or CRLF", column,
                                  r.objection ? r.objection : g_strchomp((char *)error));
        yajl_free_error(parser, error);
    }
    yajl_free(parser);
    return problem;
}

void fields_clear(fields *found)
{
    for (field *each = found->of; each < found->of + LABEL_COUNT; each++) {
        if (each->text != each->room)
            g_free(each->text);
    }
}
