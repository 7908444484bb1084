#include "base/text.h"
#include "contract/keys.h"
#include "contract/name.h"
#include "program/replay.h"

#include <inttypes.h>
#include <stdlib.h>

static void write_string(FILE *out, const void *bytes, size_t size)
{
    char text[4 * CT_NAME_LIMIT + 8];
    ct_quote(text, sizeof text, bytes, size);
    fprintf(out, " %s", text);
}

static void write_key(FILE *out, const cache_key *key)
{
    if (ct_key_spells_name(key)) {
        ct_name name = ct_name_of(key);
        fputs(" named", out);
        write_string(out, name.text, name.size);
        return;
    }
    size_t size = CACHE_KEY_SIZE;
    while (size > 0 && key->bytes[size - 1] == 0)
        size--;
    write_string(out, key->bytes, size);
}

static void write_keys(FILE *out, const cache_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cache_key usual = ct_plain_key(i);
        if (ct_same_key(&keys[i], &usual))
            continue;
        fprintf(out, "key k%zu", i + 1);
        write_key(out, &keys[i]);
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
    fprintf(out, "%s %s", word, text);
}

static void write_client(FILE *out, const ct_step *step)
{
    if (ct_is_process(step->client))
        fprintf(out, " process %d", step->client - CT_FIRST_PROCESS + 1);
    else if (step->client)
        fprintf(out, " thread %d%s", step->client, step->handle == step->client ? " apart" : "");
    if (step->handle >= CT_SECOND_HANDLE)
        fputs(step->handle == CT_SECOND_HANDLE ? " handle 2" : " space 2", out);
}

static void write_manner(FILE *out, const ct_step *step)
{
    char skew[48];
    ct_time_text(skew, sizeof skew, step->skew, 0);
    fprintf(out, "%s%s%s%s%s%s%s%s", step->skew ? " skewed " : "", skew + strlen("T"),
            step->tight ? " tight" : "", step->patient ? " patient" : "",
            step->hasty ? " hasty" : "", step->newcomer ? " newcomer" : "",
            step->restless ? " restless" : "", step->binding ? " binding" : "");
    if (step->sleepless_ms)
        fprintf(out, " sleepless %dms", step->sleepless_ms);
    if (step->schedule[0] && !step->joins)
        fprintf(out, " schedule %s", step->schedule);
}

static void write_injection(FILE *out, const ct_injection *injection)
{
    const ct_point *point = &injection->point;
    fprintf(out, " %s", ct_actions[injection->action].name);
    if (point->name[0])
        write_string(out, point->name, strlen(point->name));
    if (point->nth != 1 || !point->name[0])
        fprintf(out, " %" PRIu32, CT_MIN(point->nth, UINT16_MAX));
    if (injection->hold_ms)
        fprintf(out, " for %dms", injection->hold_ms);
}

static void write_loss(FILE *out, ct_loss loss)
{
    fprintf(out, " losing %s", ct_loss_names[loss.kind]);
    if (ct_loss_is_numbered(loss))
        fprintf(out, " %d", loss.nth + 1);
}

static void write_step(FILE *out, const ct_step *step, ct_keys *keys, int64_t *now)
{
    fprintf(out, "%s%s", step->joins ? "& " : "", ct_operation_name(step->op));
    if (ct_is(step->op, CT_TAKES_KEY))
        fprintf(out, " k%zu", ct_key_number(keys, &step->key) + 1);
    if (ct_is(step->op, CT_TAKES_VALUE | CT_TAKES_TEXT))
        write_value(out, &step->value);
    if (ct_is(step->op, CT_COUNTS))
        fprintf(out, " by %" PRId64, step->by);
    if (ct_is(step->op, CT_DISRUPTS))
        fprintf(out, " disruption %d", step->disruption + 1);
    if (step->expires == CACHE_NEVER)
        fputs(" forever", out);
    else if (ct_has_expiry(step))
        write_time(out, step->op == CT_SET_CLOCK ? "" : " until", step->expires);
    if (ct_is(step->op, CT_WATCHABLE) && (step->at != *now || ct_is(step->op, CT_TAKES_NOW))) {
        write_time(out, " at", step->at);
        *now = step->at;
    }
    if (step->again)
        fprintf(out, " %s %" PRIu32, step->spread ? "keys" : "times", step->again + 1);
    write_client(out, step);
    if (ct_is(step->op, CT_WATCHABLE))
        write_manner(out, step);
    if (step->injection.action)
        write_injection(out, &step->injection);
    if (ct_step_cuts(step))
        write_loss(out, step->loss);
    fputc('\n', out);
}

static void write_program(FILE *out, const ct_program *program, const char *comment)
{
    ct_keys keys = {0};
    EACH_STEP (program, step) {
        if (ct_is(step->op, CT_TAKES_KEY))
            ct_key_number(&keys, &step->key);
    }
    fprintf(out, CT_REPLAY_HEADING " %d\n", CT_REPLAY_VERSION);
    if (comment)
        fprintf(out, "# %s\n", comment);
    if (program->origin)
        fprintf(out, "origin %" PRId64 "\n", program->origin);
    write_keys(out, keys.at, keys.count);
    int64_t now = 0;
    EACH_STEP (program, step)
        write_step(out, step, &keys, &now);
    ct_keys_free(&keys);
}

char *ct_replay_text(const ct_program *program, const char *comment)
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
