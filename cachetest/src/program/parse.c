#include "contract/name.h"
#include "program/replay.h"
#include "program/scanner.h"

#include <stdlib.h>

enum {
    VERSION_1_STEP_LIMIT = 4096
};

typedef struct parser {
    ct_scanner in;
    ct_program *program;
    unsigned version;
    int64_t now;
    cache_key keys[CT_STEP_LIMIT];
    bool key_is_known[CT_STEP_LIMIT];
    size_t lines[CT_STEP_LIMIT]; /* of each step */
} parser;

static unsigned read_heading(ct_scanner *in)
{
    ct_scan_mark(in, "\xef\xbb\xbf");
    if (!ct_scan_to_next_line(in) || !ct_scan_word(in, "cachetest") || !ct_scan_word(in, "replay"))
        ct_scan_fail(in, "a replay file begins with \"" CT_REPLAY_HEADING " %d\"",
                     CT_REPLAY_VERSION);
    unsigned version = (unsigned)ct_scan_number(in, 1, 1000000);
    if (version > CT_REPLAY_VERSION)
        ct_scan_fail(in, "its format is the newer version %u, and this cachetest knows %d", version,
                     CT_REPLAY_VERSION);
    return version;
}

static size_t read_key_name(ct_scanner *in)
{
    if (!ct_scan_mark(in, "k"))
        ct_scan_fail_expecting(in, "a key such as k1");
    return ct_scan_number(in, 1, CT_STEP_LIMIT) - 1;
}

static void read_key_line(parser *p)
{
    size_t index = read_key_name(&p->in);
    if (p->key_is_known[index])
        ct_scan_fail(&p->in, "k%zu is given its bytes once, before it is used", index + 1);
    p->key_is_known[index] = true;
    if (!ct_scan_word(&p->in, "named")) {
        ct_scan_string(&p->in, p->keys[index].bytes, CACHE_KEY_SIZE);
        return;
    }
    ct_name name;
    name.size = ct_scan_string(&p->in, (uint8_t *)name.text, CT_NAME_LIMIT);
    if (!ct_key_for_name(&name, &p->keys[index]))
        ct_scan_fail(&p->in, "a name is 1 to 30 bytes of UTF-8, counting a run of one character "
                             "as that character and two bytes");
}

static cache_key read_key(parser *p)
{
    size_t index = read_key_name(&p->in);
    if (!p->key_is_known[index])
        p->keys[index] = ct_plain_key(index);
    p->key_is_known[index] = true;
    return p->keys[index];
}

static ct_value read_text(ct_scanner *in)
{
    uint8_t head[CT_VALUE_HEAD];
    return ct_bytes(head, ct_scan_string(in, head, sizeof head));
}

static ct_value read_value(ct_scanner *in)
{
    ct_value value = read_text(in);
    if (ct_scan_word(in, "noise"))
        value = ct_with_noise(value, ct_scan_number(in, 0, CT_VALUE_LIMIT));
    else if (ct_scan_word(in, "repeated"))
        value = ct_repeated(value, ct_scan_number(in, 0, CT_VALUE_LIMIT));
    if (ct_scan_word(in, "flip"))
        value = ct_flipped(value, ct_scan_number(in, 0, CT_VALUE_LIMIT));
    return value;
}

static uint8_t read_operation(ct_scanner *in)
{
    char wanted[160] = "";
    for (ct_operation op = 0; op < CT_NOTE; op++) {
        if (op != CT_DESCRIBE && ct_scan_word(in, ct_operation_name(op)))
            return (uint8_t)op;
    }
    for (ct_operation op = 0; op < CT_METHOD_COUNT; op++)
        CT_APPEND(wanted, "%s, ", ct_operation_name(op));
    CT_APPEND(wanted, "or another step");
    ct_scan_fail_expecting(in, wanted);
}

static int64_t read_amount(ct_scanner *in)
{
    if (!ct_scan_word(in, "by"))
        ct_scan_fail_expecting(in, "by and a number");
    int sign = ct_scan_mark(in, "-") ? -1 : 1;
    return sign * (int64_t)ct_scan_number(in, 0, CT_TOTAL_LIMIT);
}

static int64_t read_expiry(ct_scanner *in)
{
    if (ct_scan_word(in, "forever"))
        return CACHE_NEVER;
    if (!ct_scan_word(in, "until"))
        ct_scan_fail_expecting(in, "until and a time, or forever");
    return ct_scan_time(in);
}

static void read_arguments(parser *p, ct_step *step)
{
    ct_scanner *in = &p->in;
    if (ct_is(step->op, CT_TAKES_KEY))
        step->key = read_key(p);
    if (ct_is(step->op, CT_TAKES_VALUE))
        step->value = read_value(in);
    if (ct_is(step->op, CT_TAKES_TEXT))
        step->value = read_text(in);
    if (ct_is(step->op, CT_COUNTS))
        step->by = read_amount(in);
    if (ct_is(step->op, CT_TAKES_EXPIRY))
        step->expires = read_expiry(in);
    if (step->op == CT_SET_CLOCK)
        step->expires = ct_scan_time(in);
    if (ct_is(step->op, CT_DISRUPTS) && ct_scan_word(in, "disruption"))
        step->disruption = (uint8_t)(ct_scan_number(in, 1, CT_DISRUPTION_LIMIT) - 1);
}

static void use_handle(ct_scanner *in, ct_step *step, unsigned handle)
{
    if (step->handle && handle)
        ct_scan_fail(in, "a step has one handle; so has space 2, and so has a process");
    step->handle |= (uint8_t)handle;
}

static bool read_client(ct_scanner *in, ct_step *step)
{
    if (ct_scan_word(in, "handle")) {
        use_handle(in, step, ct_scan_number(in, 1, 2) == 2 ? CT_SECOND_HANDLE : 0);
    } else if (ct_scan_word(in, "space")) {
        use_handle(in, step, ct_scan_number(in, 1, 2) == 2 ? CT_OTHER_SPACE_HANDLE : 0);
    } else if (!step->client && ct_scan_word(in, "thread")) {
        step->client = (uint8_t)(CT_FIRST_THREAD - 1 + ct_scan_number(in, 1, CT_THREAD_COUNT));
        use_handle(in, step, ct_scan_word(in, "apart") ? step->client : 0);
    } else if (!step->client && ct_scan_word(in, "process")) {
        step->client = (uint8_t)(CT_FIRST_PROCESS - 1 + ct_scan_number(in, 1, CT_PROCESS_COUNT));
        use_handle(in, step, step->client);
    } else {
        return false;
    }
    return true;
}

static bool read_manner(ct_scanner *in, ct_step *step)
{
    bool spread = ct_is(step->op, CT_TAKES_KEY) && ct_scan_word(in, "keys");
    if (spread || ct_scan_word(in, "times")) {
        if (step->again)
            ct_scan_fail(in, "a step has one count, of keys or of times");
        step->spread = spread;
        step->again = (uint32_t)ct_scan_number(in, 1, CT_CALL_LIMIT) - 1;
    } else if (ct_scan_word(in, "at")) {
        step->at = ct_scan_time(in);
    } else if (ct_scan_word(in, "skewed")) {
        int64_t skew = ct_scan_offset(in);
        step->skew = (int32_t)CT_CLAMP(skew, INT32_MIN, INT32_MAX);
    } else if (ct_scan_word(in, "tight")) {
        step->tight = true;
    } else if (ct_scan_word(in, "patient")) {
        step->patient = true;
    } else if (ct_scan_word(in, "hasty")) {
        step->hasty = true;
    } else if (ct_scan_word(in, "newcomer")) {
        step->newcomer = true;
    } else if (ct_scan_word(in, "restless")) {
        step->restless = true;
    } else if (ct_scan_word(in, "binding")) {
        step->binding = true;
    } else if (ct_scan_word(in, "sleepless")) {
        int64_t length_ms = ct_scan_length(in);
        step->sleepless_ms = (uint16_t)CT_MIN(length_ms, UINT16_MAX);
    } else if (!step->joins && ct_scan_word(in, "schedule")) {
        ct_scan_letters(in, step->schedule, sizeof step->schedule, "ABCD");
    } else {
        return false;
    }
    return true;
}

static bool read_injection(parser *p, ct_injection *injection)
{
    ct_scanner *in = &p->in;
    ct_action action = CT_NO_ACTION + 1;
    while (action < CT_ACTION_COUNT && !ct_scan_word(in, ct_actions[action].name))
        action++;
    if (action == CT_ACTION_COUNT)
        return false;
    if (p->version == 1 && action != CT_PAUSE)
        ct_scan_fail(in, "%s needs the heading \"cachetest replay 2\"", ct_actions[action].name);
    if (injection->action && p->version > 1) /* version 1 let a later pause replace an earlier */
        ct_scan_fail(in, "a step has one injection");

    *injection = (ct_injection){(uint8_t)action};
    ct_point *point = &injection->point;
    if (ct_scan_sees(in, "\""))
        ct_scan_string(in, (uint8_t *)point->name, sizeof point->name - 1);
    point->kind = strcmp(point->name, CT_INSTRUCTION) == 0 ? CT_BEFORE_INSTRUCTION : 0;
    point->nth = ct_scan_sees(in, "0123456789") ? (uint32_t)ct_scan_number(in, 0, UINT16_MAX) : 1;
    if (ct_scan_word(in, "for")) {
        int64_t hold_ms = ct_scan_length(in);
        injection->hold_ms = (uint16_t)CT_MIN(hold_ms, UINT16_MAX);
    }
    return true;
}

static bool read_loss(ct_scanner *in, ct_step *step)
{
    ct_loss loss = {0};
    if (!ct_step_cuts(step) || !ct_scan_word(in, "losing"))
        return false;
    while (loss.kind < CT_LOSS_KIND_COUNT && !ct_scan_word(in, ct_loss_names[loss.kind]))
        loss.kind++;
    if (loss.kind == CT_LOSS_KIND_COUNT)
        ct_scan_fail_expecting(in, "all, data, names, contents, name, file, sector, tail or mix");
    if (ct_loss_is_numbered(loss))
        loss.nth = (uint16_t)(ct_scan_number(in, 1, UINT16_MAX + 1) - 1);
    step->loss = loss;
    return true;
}

static void add_step(parser *p, ct_step step)
{
    if (p->program->count == CT_STEP_LIMIT)
        ct_scan_fail(&p->in, "a program has at most %d steps", CT_STEP_LIMIT);
    p->lines[p->program->count] = p->in.line;
    ct_program_add(p->program, step);
}

static void read_step(parser *p)
{
    ct_scanner *in = &p->in;
    if (p->version == 1 && p->program->count == VERSION_1_STEP_LIMIT)
        ct_scan_fail(in, "a program of version 1 has at most %d steps", VERSION_1_STEP_LIMIT);
    ct_step step = {.joins = ct_scan_mark(in, "&"), .at = p->now};
    step.op = read_operation(in);
    read_arguments(p, &step);
    while (read_client(in, &step) || read_loss(in, &step) ||
           (ct_is(step.op, CT_WATCHABLE) &&
            (read_manner(in, &step) || read_injection(p, &step.injection))))
        continue;
    p->now = step.at;
    add_step(p, step);
}

/* A call that has to be on a thread, and names no client, gets the first that is free. */
static void assign_threads(ct_step *steps, size_t count)
{
    unsigned taken = 1;
    for (size_t i = 0; i < count; i++)
        taken |= 1U << steps[i].client;
    for (size_t i = 0; i < count && (count > 1 || steps->injection.action); i++) {
        if (steps[i].client == 0)
            steps[i].client = (uint8_t)CT_MIN(__builtin_ctz(~taken), CT_THREAD_COUNT);
        taken |= 1U << steps[i].client;
    }
}

/* Version 1 began each space by opening its first handle, under a name like the other's. */
static void begin_as_version_1(parser *p, const ct_step *first, bool two_spaces)
{
    if (two_spaces)
        add_step(p, (ct_step){CT_NAME_SPACES, .value = ct_text(CT_NAMES_ALIKE)});
    if (first->handle || !ct_is(first->op, CT_METHOD))
        add_step(p, (ct_step){CT_OPEN});
}

/* It paused only the first of several calls, and then read and deleted their keys. */
static void add_as_version_1(parser *p, const ct_step *steps, const size_t *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ct_step step = steps[i];
        if (count == 1 || i > 0 || !step.injection.point.nth)
            step.injection = (ct_injection){0};
        p->in.line = lines[i];
        add_step(p, step);
    }
    for (size_t i = 0; count > 1 && i < 2 * count; i++)
        add_step(p, (ct_step){i < count ? CT_GET : CT_DELETE, .at = steps->at,
                              .key = steps[i % count].key});
}

static void migrate_from_version_1(parser *p)
{
    ct_program *old = ct_program_new();
    size_t lines[VERSION_1_STEP_LIMIT];
    ct_program_copy(old, p->program);
    memcpy(lines, p->lines, sizeof lines);
    bool two_spaces = false;
    EACH_STEP (old, step)
        two_spaces |= ct_space_of(step->handle);

    p->program->count = 0;
    for (size_t first = 0, size; first < old->count; first += size) {
        const ct_step *steps = &old->steps[first];
        size = ct_overlap_size(old, steps);
        if (first == 0 || steps[-1].op == CT_DROP)
            begin_as_version_1(p, steps, two_spaces);
        add_as_version_1(p, steps, &lines[first], size);
    }
    free(old);
}

static bool read_program(parser *p)
{
    ct_scanner *in = &p->in;
    ct_program *program = p->program;
    if (setjmp(in->exit))
        return false;
    p->version = read_heading(in);
    for (;;) {
        if (!ct_scan_at_line_end(in))
            ct_scan_fail_expecting(in, "the end of the line");
        if (!ct_scan_to_next_line(in))
            break;
        if (ct_scan_word(in, "key"))
            read_key_line(p);
        else if (ct_scan_word(in, "origin"))
            program->origin = (cache_time)ct_scan_number(in, CT_FIRST_TIME, CT_LAST_TIME);
        else
            read_step(p);
    }
    if (p->version == 1)
        migrate_from_version_1(p);
    for (size_t first = 0, size; first < program->count; first += size) {
        size = ct_overlap_size(program, &program->steps[first]);
        assign_threads(&program->steps[first], size);
    }

    size_t step;
    const char *flaw = ct_program_flaw(program, &step);
    if (!flaw)
        return true;
    in->line = p->lines[step];
    ct_scan_fail(in, "%s", flaw);
}

bool ct_replay_parse(const char *text, size_t size, ct_program *program, char *problem,
                     size_t capacity)
{
    if (size > CT_REPLAY_SIZE_LIMIT) {
        ct_format(problem, capacity, "it is over %u MiB", CT_REPLAY_SIZE_LIMIT / CT_MIB);
        return false;
    }
    parser *p = ct_alloc(1, sizeof *p);
    p->in = (ct_scanner){text, text + size, 1, problem, capacity};
    p->program = program;
    program->origin = program->count = 0;
    bool parsed = read_program(p);
    free(p);
    return parsed;
}
