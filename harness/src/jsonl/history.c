#include "jsonl/call.h"
#include "jsonl/clients.h"

#include <errno.h>
#include <string.h>

typedef struct splitter {
    history *calls;
    GString *partial; /* the line so far */
    guint64 line;
} splitter;

static bool end_line(splitter *s, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *text = s->partial->str;
    const char *end = text + s->partial->len;
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
        return history_refuse(error, s->line, "this is UTF-16 or UTF-32; save it as UTF-8");
    if (g_str_has_prefix(text, byte_order_mark))
        text += strlen(byte_order_mark);
    if (text + strspn(text, " \t\r") == end)
        return true;
    if (s->calls->events->len == HISTORY_CALL_LIMIT)
        return history_refuse(error, s->line, "a history may hold at most %d calls",
                              HISTORY_CALL_LIMIT);
    return history_add_call(s->calls, s->line, text, (size_t)(end - text), error);
}

static bool split(splitter *s, const char *bytes, size_t size, GError **error)
{
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        gssize length = (newline ? newline : end) - bytes;
        if (s->partial->len + (gsize)length > HISTORY_LINE_LIMIT)
            return history_refuse(error, s->line, "a line may be at most %d MiB long",
                                  HISTORY_LINE_LIMIT >> 20);
        g_string_append_len(s->partial, bytes, length);
        if (!newline)
            break;
        if (!end_line(s, error))
            return false;
        g_string_truncate(s->partial, 0);
        s->line++;
        bytes = newline + 1;
    }
    return true;
}

static splitter begin(void)
{
    history *calls = g_new(history, 1);
    *calls = (history){.events = g_array_new(FALSE, FALSE, sizeof(ct_event)),
                       .sources = g_array_new(FALSE, FALSE, sizeof(history_source)),
                       .faults = g_array_new(FALSE, FALSE, sizeof(bool)),
                       .keys = names_new(),
                       .values = names_new(),
                       .first_uses = g_array_new(FALSE, TRUE, sizeof(guint))};
    return (splitter){calls, g_string_new(NULL), 1};
}

static history *finish(splitter *s, bool good, GError **error)
{
    history *calls = s->calls;
    good = good && end_line(s, error);
    g_string_free(s->partial, TRUE);
    if (good && !calls->events->len)
        good = history_refuse(error, 1, "the history is empty, so there is nothing to judge");
    if (good && history_count_clients(calls, error))
        return calls;
    history_free(calls);
    return NULL;
}

history *history_parse(const void *data, size_t size, GError **error)
{
    splitter s = begin();
    return finish(&s, split(&s, data, size, error), error);
}

history *history_read(FILE *in, GError **error)
{
    splitter s = begin();
    bool good = true;
    while (good && !feof(in)) {
        char block[64 * 1024];
        size_t size = fread(block, 1, sizeof block, in);
        good = ferror(in) ? history_refuse(error, s.line, "cannot read it: %s", g_strerror(errno))
                          : split(&s, block, size, error);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
    return finish(&s, good, error);
}

void history_free(history *calls)
{
    g_array_unref(calls->events);
    g_array_unref(calls->sources);
    g_array_unref(calls->first_uses);
    g_array_unref(calls->faults);
    names_free(calls->keys);
    names_free(calls->values);
    g_free(calls);
}
