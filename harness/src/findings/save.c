/* A finding's file: its program, or else its history as cachetest check reads it. */
#include "finding/describe.h"
#include "findings/finding.h"
#include "program/replay.h"
#include "terminal/cli.h"

#include <errno.h>
#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder is made only for a finding, but it is too late then to learn that it cannot be. */
bool can_save_in(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    struct stat entry; /* a link to nowhere is in the way too */
    while (lstat(path, &entry) != 0 && errno == ENOENT) {
        g_autofree char *child = path;
        path = g_path_get_dirname(child);
    }
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    return (*folder && is_folder && access(path, W_OK) == 0) ||
           cli_reject("--out: cannot write in \"%s\": %s", folder,
                      g_strerror(is_folder && *folder ? errno : ENOTDIR));
}

static json_t *key_json(const ct_step *step)
{
    char text[4 * CACHE_KEY_SIZE + 16];
    ct_quote(text, sizeof text, step->key.bytes, CACHE_KEY_SIZE);
    return json_sprintf("%s%.*s", ct_space_of(step->handle) ? "space 2: " : "",
                        (int)strlen(text) - 2, text + 1);
}

/* Values are compared for equality, so one that is not shown whole has its hash. */
static json_t *value_json(const ct_digest *value)
{
    char text[4 * CT_SHOWN_BYTES + 48];
    ct_digest_text(text, sizeof text, value);
    if (value->size > CT_SHOWN_BYTES)
        return json_sprintf("%s %016" G_GINT64_MODIFIER "x", text, value->id);
    return json_stringn(text + 1, strlen(text) - 2);
}

static json_t *number_json(bool is_given, int64_t number)
{
    return is_given ? json_integer(number) : NULL;
}

static void add_line(GString *text, const ct_call *call, const cache_traits *traits)
{
    const ct_step *step = &call->step;
    if (!ct_is(step->op, CT_METHOD) || call->progress == CT_PLANNED)
        return;
    ct_op op = ct_call_op(call, traits);
    bool ended = ct_call_ended(call);
    bool has_value =
        ct_is(step->op, CT_TAKES_VALUE) || (ct_is(step->op, CT_DELIVERS) && op.result == CACHE_OK);
    int64_t now = ct_expires_ahead(step->op) ? MIN(op.now, op.expires - 1) : op.now;
    bool counts = ct_is(step->op, CT_COUNTS);
    json_t *line = json_pack(
        "{s:i, s:s, s:o*, s:o*, s:o*, s:o*, s:o*, s:I, s:o*, s:s*, s:o*}", "client", step->client,
        "op", ct_operation_name(step->op), "key",
        ct_is(step->op, CT_TAKES_KEY) ? key_json(step) : NULL, "value",
        has_value ? value_json(&call->seen) : NULL, "by", number_json(counts, step->by), "expires",
        number_json(ct_has_expiry(step), op.expires), "now",
        number_json(ct_is(step->op, CT_TAKES_NOW), now), "start", (json_int_t)call->start, "end",
        number_json(ended, call->end), "result", ended ? ct_result_name(op.result) : NULL, "total",
        number_json(counts && op.result == CACHE_OK, call->total));
    if (call->io_failed)
        json_object_set_new(line, "fault", json_true());
    g_autofree char *dumped = json_dumps(line, JSON_COMPACT);
    g_string_append_printf(text, "%s\n", dumped);
    json_decref(line);
}

/* A leak takes thousands of rounds that are all alike, and one stands for them. */
static char *history_text(const finding *found, const cache_traits *traits)
{
    const ct_history *history = found->history;
    GString *text = g_string_new(NULL);
    uint32_t first = found->failure.violation == CT_LEAK ? history->scene : history->begin;
    ct_selection writers = found->failure.shown;
    ct_select_writers(&writers, history, first);
    for (size_t i = 0; i < writers.count; i++) {
        if (writers.calls[i] < first)
            add_line(text, &history->calls[writers.calls[i]], traits);
    }
    for (uint32_t i = first; i < history->count; i++)
        add_line(text, &history->calls[i], traits);
    return g_string_free(text, FALSE);
}

/* A file that is there already may have been edited, so it is never written over. */
static bool create_or_find(const char *path, const char *text)
{
    FILE *out = fopen(path, "wxe");
    if (out) {
        bool written = fputs(text, out) >= 0;
        return fclose(out) == 0 && written;
    }
    int error = errno;
    g_autofree char *held = NULL;
    bool same = g_file_get_contents(path, &held, NULL, NULL) && g_str_equal(held, text);
    errno = error;
    return same;
}

bool finding_save(finding *found, const cache_traits *traits, const char *folder)
{
    g_autofree char *text = found->program ? ct_replay_text(found->program, found->failure.message)
                                           : history_text(found, traits);
    if (!*text) /* such as a missing method, which takes no call */
        return true;
    bool can_go_on = g_mkdir_with_parents(folder, 0777) == 0;
    for (unsigned number = 1; can_go_on; number++) {
        g_autofree char *name = g_strdup_printf("%s-%u.%s", found->cause.promise, number,
                                                found->program ? "replay" : "jsonl");
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (create_or_find(path, text)) {
            found->path = g_steal_pointer(&path);
            return true;
        }
        can_go_on = errno == EEXIST;
    }
    return cli_reject("cannot save this finding in %s: %s\n%s", folder, g_strerror(errno),
                      found->program ? text : "");
}
