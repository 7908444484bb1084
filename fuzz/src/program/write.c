#include "explain/exhibit.h"
#include "program/replay.h"

#include <inttypes.h>
#include <stdlib.h>

static void write_string(FILE *out, const void *bytes, size_t size)
{
    char text[4 * CT_VALUE_HEAD + 8];
    ct_quote(text, sizeof text, bytes, size);
    fprintf(out, " %s", text);
}

static void write_keys(FILE *out, const cache_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cache_key usual = fuzz_usual_key(i);
        if (ct_same_key(&keys[i], &usual))
            continue;
        size_t size = CACHE_KEY_SIZE;
        while (size > 0 && keys[i].bytes[size - 1] == 0)
            size--;
        fprintf(out, "key k%zu", i + 1);
        write_string(out, keys[i].bytes, size);
        fputc('\n', out);
    }
}

static void write_value(FILE *out, const ct_value *value)
{
    write_string(out, value->head, value->head_size);
    if (value->size > value->head_size)
        fprintf(out, " %s %" PRIu32, value->repeats ? "repeated" : "noise", value->size);
    if (value->flip)
        fprintf(out, " flip %" PRIu32, value->flip - 1);
}

static void write_time(FILE *out, const char *word, int64_t time)
{
    char text[48];
    ct_time_text(text, sizeof text, time, 0);
    fprintf(out, " %s %s", word, text);
}

static void write_manner(FILE *out, const fuzz_step *step)
{
    static const char *const routes[FUZZ_ROUTE_COUNT] = {"", " handle 2", " space 2"};
    if (step->calls > 1)
        fprintf(out, " %s %" PRIu32, step->spread ? "keys" : "times", step->calls);
    fprintf(out, "%s%s%s", routes[step->route], step->tight ? " tight" : "",
            step->patient ? " patient" : "");
    if (step->pause)
        fprintf(out, " pause %d", step->pause);
}

static void write_program(FILE *out, const fuzz_program *program, const char *comment)
{
    cache_key *keys = ct_alloc(FUZZ_STEP_LIMIT, sizeof *keys);
    size_t key_count = ct_fuzz_program_keys(program, keys);
    fprintf(out, FUZZ_REPLAY_HEADING " %d\n", FUZZ_REPLAY_VERSION);
    if (comment)
        fprintf(out, "# %s\n", comment);
    write_keys(out, keys, key_count);

    int64_t now = 0;
    EACH_STEP (program, step) {
        fprintf(out, "%s%s", step->joins ? "& " : "", ct_action_name(step->action));
        if (fuzz_step_has_key(step))
            fprintf(out, " k%zu", ct_fuzz_key_index(keys, key_count, &step->key) + 1);
        if (fuzz_step_has_value(step))
            write_value(out, &step->value);
        if (fuzz_step_writes(step))
            write_time(out, "until", step->expires);
        if (fuzz_step_is_call(step)) {
            if (step->at != now || ct_method_takes_now((ct_method)step->action))
                write_time(out, "at", step->at);
            now = step->at;
        }
        write_manner(out, step);
        fputc('\n', out);
    }
    free(keys);
}

char *ct_fuzz_replay_text(const fuzz_program *program, const char *comment)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        ct_out_of_memory();
    write_program(out, program, comment);
    fclose(out);
    return text;
}
