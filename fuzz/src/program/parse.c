#include "program/replay.h"
#include "program/scanner.h"

#include <stdlib.h>

typedef struct parser {
    fuzz_scanner in;
    fuzz_program *program;
    int64_t now;
    cache_key keys[FUZZ_STEP_LIMIT];
    bool key_is_known[FUZZ_STEP_LIMIT];
    size_t lines[FUZZ_STEP_LIMIT]; /* of each step */
} parser;

static void read_heading(fuzz_scanner *in)
{
    ct_scan_mark(in, "\xef\xbb\xbf");
    if (!ct_scan_to_next_line(in) || !ct_scan_word(in, "cachetest") || !ct_scan_word(in, "replay"))
        ct_scan_fail(in, "a replay file begins with \"" FUZZ_REPLAY_HEADING " %d\"",
                     FUZZ_REPLAY_VERSION);
    unsigned version = (unsigned)ct_scan_number(in, 1, 1000000);
    if (version > FUZZ_REPLAY_VERSION)
        ct_scan_fail(in, "its format is the newer version %u, and this cachetest knows %d", version,
                     FUZZ_REPLAY_VERSION);
}

static size_t read_key_name(fuzz_scanner *in)
{
    if (!ct_scan_mark(in, "k"))
        ct_scan_fail_expecting(in, "a key such as k1");
    return ct_scan_number(in, 1, FUZZ_STEP_LIMIT) - 1;
}

static void read_key_line(parser *p)
{
    size_t index = read_key_name(&p->in);
    if (p->key_is_known[index])
        ct_scan_fail(&p->in, "k%zu is given its bytes once, before it is used", index + 1);
    p->key_is_known[index] = true;
    ct_scan_string(&p->in, p->keys[index].bytes, CACHE_KEY_SIZE);
}

static cache_key read_key(parser *p)
{
    size_t index = read_key_name(&p->in);
    if (!p->key_is_known[index])
        p->keys[index] = fuzz_usual_key(index);
    p->key_is_known[index] = true;
    return p->keys[index];
}

static ct_value read_value(fuzz_scanner *in)
{
    uint8_t head[CT_VALUE_HEAD];
    ct_value value = ct_bytes(head, ct_scan_string(in, head, sizeof head));
    if (ct_scan_word(in, "noise"))
        value = ct_with_noise(value, ct_scan_number(in, 0, CT_VALUE_LIMIT));
    else if (ct_scan_word(in, "repeated"))
        value = ct_repeated(value, ct_scan_number(in, 0, CT_VALUE_LIMIT));
    if (ct_scan_word(in, "flip"))
        value = ct_flipped(value, ct_scan_number(in, 0, CT_VALUE_LIMIT));
    return value;
}

static uint8_t read_action(fuzz_scanner *in)
{
    static const uint8_t actions[] = {CT_GET,       CT_SET,   CT_ADD,   CT_DELETE,
                                      CT_DELETE_IF, CT_PRUNE, CT_CLOSE, CT_DROP};
    for (size_t i = 0; i < CT_COUNT(actions); i++) {
        if (ct_scan_word(in, ct_action_name(actions[i])))
            return actions[i];
    }
    ct_scan_fail_expecting(in, "get, set, add, delete, delete_if, prune, close, drop or key");
}

static bool read_route(fuzz_scanner *in, fuzz_step *step)
{
    bool handle = ct_scan_word(in, "handle");
    if (!handle && !ct_scan_word(in, "space"))
        return false;
    if (ct_scan_number(in, 1, 2) == 2) {
        if (step->route != FUZZ_FIRST_HANDLE)
            ct_scan_fail(in, "space 2 has one handle");
        step->route = handle ? FUZZ_SECOND_HANDLE : FUZZ_OTHER_SPACE;
    }
    return true;
}

static bool read_manner(fuzz_scanner *in, fuzz_step *step)
{
    bool spread = fuzz_step_has_key(step) && ct_scan_word(in, "keys");
    if (spread || ct_scan_word(in, "times")) {
        if (step->calls > 1)
            ct_scan_fail(in, "a step has one count, of keys or of times");
        step->spread = spread;
        step->calls = (uint32_t)ct_scan_number(in, 1, FUZZ_CALL_LIMIT);
    } else if (ct_scan_word(in, "at")) {
        step->at = ct_scan_time(in);
    } else if (ct_scan_word(in, "tight")) {
        step->tight = true;
    } else if (ct_scan_word(in, "patient")) {
        step->patient = true;
    } else if (ct_scan_word(in, "pause")) {
        step->pause = (uint16_t)ct_scan_number(in, 0, UINT16_MAX);
    } else {
        return false;
    }
    return true;
}

static void read_step(parser *p)
{
    fuzz_scanner *in = &p->in;
    if (p->program->count == FUZZ_STEP_LIMIT)
        ct_scan_fail(in, "a program has at most %d steps", FUZZ_STEP_LIMIT);
    fuzz_step step = {.joins = ct_scan_mark(in, "&"), .calls = 1, .at = p->now};
    step.action = read_action(in);
    if (fuzz_step_has_key(&step))
        step.key = read_key(p);
    if (fuzz_step_has_value(&step))
        step.value = read_value(in);
    if (fuzz_step_writes(&step)) {
        if (!ct_scan_word(in, "until"))
            ct_scan_fail_expecting(in, "until and a time");
        step.expires = ct_scan_time(in);
    }
    while ((step.action != CT_DROP && read_route(in, &step)) ||
           (fuzz_step_is_call(&step) && read_manner(in, &step)))
        continue;

    p->now = step.at;
    p->lines[p->program->count] = in->line;
    p->program->steps[p->program->count++] = step;
}

static bool read_program(parser *p)
{
    fuzz_scanner *in = &p->in;
    if (setjmp(in->exit))
        return false;
    read_heading(in);
    for (;;) {
        if (!ct_scan_at_line_end(in))
            ct_scan_fail_expecting(in, "the end of the line");
        if (!ct_scan_to_next_line(in))
            break;
        if (ct_scan_word(in, "key"))
            read_key_line(p);
        else
            read_step(p);
    }

    size_t step;
    const char *flaw = ct_fuzz_program_flaw(p->program, &step);
    if (!flaw)
        return true;
    in->line = p->lines[step];
    ct_scan_fail(in, "%s", flaw);
}

bool ct_fuzz_replay_parse(const char *text, size_t size, fuzz_program *program, char *problem,
                          size_t capacity)
{
    if (size > FUZZ_REPLAY_SIZE_LIMIT) {
        ct_format(problem, capacity, "it is over %u MiB", FUZZ_REPLAY_SIZE_LIMIT / CT_MIB);
        return false;
    }
    parser *p = ct_alloc(1, sizeof *p);
    p->in = (fuzz_scanner){text, text + size, 1, problem, capacity};
    p->program = program;
    program->count = 0;
    bool parsed = read_program(p);
    free(p);
    return parsed;
}
