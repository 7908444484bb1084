/* Feeds libFuzzer's inputs to the parser that $PARSER names. Each must explain what it refuses. */
#include "exec/reply.h"
#include "jsonl/history.h"
#include "program/replay.h"
#include "report/patterns.h"
#include "target/target.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void parse_replay(const char *text, size_t size)
{
    static ct_program program;
    char problem[256] = "";
    if (!ct_replay_parse(text, size, &program, problem, sizeof problem)) {
        assert(g_str_has_prefix(problem, "line ") && g_str_is_ascii(problem));
        return;
    }
    g_autofree char *written = ct_replay_text(&program, NULL);
    bool reads_back = ct_replay_parse(written, strlen(written), &program, problem, sizeof problem);
    g_autofree char *rewritten = ct_replay_text(&program, NULL);
    assert(reads_back && g_str_equal(written, rewritten));
}

static void parse_history(const char *text, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(history) calls = history_parse(text, size, &error);
    assert(!calls != !error);
    ct_witness witness;
    static ct_counterexample counterexample;
    if (calls && ct_check_history((ct_event *)calls->events->data, calls->events->len, 100000,
                                  &witness) == CT_UNLAWFUL) {
        history_counterexample(calls, &witness, &counterexample);
        assert(counterexample.count > 0);
    }
}

static void parse_known_failing(const char *text, size_t size)
{
    g_autofree char *problem = NULL;
    g_autoptr(GHashTable) known = known_failing_parse(text, size, &problem);
    assert(!known != !problem);
}

static void parse_reply(const char *text, size_t size)
{
    g_autofree char *problem = NULL;
    exec_reply reply;
    if (exec_reply_parse(text, size, &reply, &problem)) {
        assert(memchr(reply.error, 0, sizeof reply.error));
        g_bytes_unref(reply.value);
    } else {
        assert(problem);
    }
}

static void (*parse)(const char *text, size_t size);

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    const char *name = g_getenv("PARSER");
    parse = !g_strcmp0(name, "replay")          ? parse_replay
            : !g_strcmp0(name, "history")       ? parse_history
            : !g_strcmp0(name, "known-failing") ? parse_known_failing
            : !g_strcmp0(name, "reply")         ? parse_reply
                                                : NULL;
    if (!parse)
        g_error("set PARSER to replay, history, known-failing or reply");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    parse((const char *)bytes, size);
    return 0;
}
