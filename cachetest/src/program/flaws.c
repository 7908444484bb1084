/* What a program may not ask of any store. A shrunk or edited one must not fail a lawful store. */
#include "contract/keys.h"
#include "program/program.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_range(int64_t time)
{
    return time >= -CT_LAST_TIME && time <= CT_LAST_TIME;
}

static bool has_text(const ct_step *step, const char *text)
{
    ct_value value = ct_text(text);
    return ct_same_value(&step->value, &value);
}

static bool is_well_formed(const ct_step *step)
{
    const ct_point *point = &step->injection.point;
    bool owns_handle = step->handle == step->client;
    bool borrows_handle =
        !ct_is_process(step->client) && (step->handle == 0 || step->handle >= CT_SECOND_HANDLE);
    return step->op < CT_NOTE && step->op != CT_DESCRIBE && step->client < CT_CLIENTS &&
           step->handle < CT_HANDLES && (owns_handle || borrows_handle) &&
           step->value.head_size <= CT_MIN(step->value.size, CT_VALUE_HEAD) && !step->unscheduled &&
           step->injection.action < CT_ACTION_COUNT && point->kind < CT_AFTER_A_WHILE &&
           step->loss.kind < CT_LOSS_KIND_COUNT && step->disruption < CT_DISRUPTION_LIMIT &&
           memchr(point->name, 0, sizeof point->name) &&
           memchr(step->schedule, 0, sizeof step->schedule);
}

static const char *flaw_of_step(const ct_step *step)
{
    bool fails_a_close = step->op == CT_CLOSE && ct_effect_of(&step->injection) == CT_FAILS_IT;
    bool is_for_a_process =
        ct_step_kills(step) || fails_a_close || step->op == CT_SET_CLOCK || step->op == CT_SET_ZONE;
    if (!is_well_formed(step))
        return "it is not a step";
    if (step->again && !ct_is(step->op, CT_METHOD))
        return "only a call of a method can be repeated";
    if (step->value.size > CT_VALUE_LIMIT)
        return "a value has at most 48 MiB";
    if (step->value.flip > step->value.size)
        return "the byte to flip is past the value's end";
    if (!is_in_range(step->at) || (ct_has_expiry(step) && !is_in_range(step->expires)))
        return "a time is at most 230 years from T";
    if (ct_expires_ahead(step->op) && step->expires <= step->at)
        return step->op == CT_ADD ? "an add has to expire after the time at which it is made"
                                  : "the new expiry has to be after the time of the call";
    if (is_for_a_process && !ct_is_process(step->client))
        return "only a process can be killed, fail in close, or have a clock or a zone of its own";
    if (step->injection.hold_ms > CT_LONGEST_HOLD_MS)
        return "a call is held for at most 6 s";
    if (step->sleepless_ms > CT_MOST_SLEEPLESS_MS)
        return "a call is sleepless for at most 15 s";
    if (step->op == CT_NAME_SPACES && !has_text(step, CT_NAMES_ALIKE) &&
        !has_text(step, CT_NAME_IS_PREFIX))
        return "names are \"" CT_NAMES_ALIKE "\" or \"" CT_NAME_IS_PREFIX "\"";
    return NULL;
}

/* The clients of an overlap so far, each a bit. */
typedef struct overlap {
    unsigned clients;
    unsigned injected;
    unsigned users[CT_HANDLES];
    bool changes_hands[CT_HANDLES]; /* it is opened or closed */
    uint64_t calls;
} overlap;

static const char *flaw_in_overlap(overlap *so_far, const ct_step *step)
{
    unsigned client = 1U << step->client;
    bool goes_on = step->joins && step->client == step[-1].client;
    if (!ct_is(step->op, CT_WATCHABLE) || step->client == 0)
        return "only a call by a thread or a process can be joined with &, paused or failed";
    if (goes_on ? step->handle != step[-1].handle : so_far->clients & client)
        return "in an overlap, a client's calls stand together and go through one handle";
    if (goes_on && (step->op == CT_OPEN || step[-1].op == CT_CLOSE))
        return "in an overlap, a client may open only first and close only last";
    if (step->injection.action && so_far->injected & client)
        return "in an overlap, a client has one injection";

    so_far->clients |= client;
    so_far->injected |= step->injection.action ? client : 0;
    so_far->users[step->handle] |= client;
    so_far->changes_hands[step->handle] |= !ct_is(step->op, CT_METHOD);
    so_far->calls += 1 + (uint64_t)step->again;
    if (so_far->changes_hands[step->handle] && so_far->users[step->handle] != client)
        return "a handle cannot be opened or closed while another client uses it";
    if (__builtin_popcount(so_far->clients) > CT_SCHEDULED_CLIENTS)
        return "at most 4 calls run at once";
    return so_far->calls > CT_OVERLAP_LIMIT ? "an overlap has at most 10,000 calls" : NULL;
}

/* What has been asked of one key. */
typedef struct usage {
    uint64_t bytes; /* of its largest value */
    bool as_a_value, as_a_counter;
    uint64_t moved[2]; /* the most that its total can be above 0, and below */
} usage;

/* Upper bounds on the rows, since each space began. */
typedef struct load {
    ct_keys keys[CT_SPACES];
    usage *usages[CT_SPACES]; /* by key; a series goes by its first */
    uint64_t bytes[CT_SPACES];
} load;

/* Any of the increments may be the ones that count, since a counter can be lost or deleted. */
static bool total_stays_in_range(usage *key, const ct_step *step)
{
    uint64_t *moved = &key->moved[step->by < 0];
    uint64_t amount = step->by < 0 ? -(uint64_t)step->by : (uint64_t)step->by;
    uint64_t calls = step->spread ? 1 : 1 + (uint64_t)step->again;
    if (amount > (CT_TOTAL_LIMIT - *moved) / calls)
        return false;
    *moved += amount * calls;
    return true;
}

static const char *flaw_in_rows(load *rows, const ct_step *step)
{
    unsigned space = ct_space_of(step->handle);
    for (unsigned each = space; step->op == CT_DROP && each < CT_SPACES; each++) {
        memset(rows->usages[each], 0, rows->keys[each].count * sizeof(usage));
        ct_keys_free(&rows->keys[each]);
        rows->bytes[each] = 0;
    }
    if (!ct_is(step->op, CT_TAKES_KEY))
        return NULL;
    usage *key = &rows->usages[space][ct_key_number(&rows->keys[space], &step->key)];
    key->as_a_value |= ct_is_on_a_value(step->op);
    key->as_a_counter |= ct_is(step->op, CT_COUNTS);
    if (key->as_a_value && key->as_a_counter)
        return "a counter's key is never given a value, nor read by get";
    if (!total_stays_in_range(key, step))
        return "a key's increments come to at most 2^53 up, and as much down";
    if (!ct_is(step->op, CT_STORES))
        return NULL;
    uint64_t size = step->value.size * (step->spread ? 1 + (uint64_t)step->again : 1);
    rows->bytes[space] += CT_MAX(size, key->bytes) - key->bytes;
    key->bytes = CT_MAX(size, key->bytes);
    return rows->bytes[space] > CT_BYTE_LIMIT ? "a program's values come to at most 64 MiB" : NULL;
}

/* The folder is recorded through the system calls of processes, and only those can be killed. */
static const char *flaw_of_a_cut(bool *has_others, const ct_step *step)
{
    *has_others |= ct_is(step->op, CT_WATCHABLE) && !ct_is_process(step->client);
    if (ct_step_cuts(step) && *has_others)
        return "in a space whose power is to be cut, only processes make calls";
    *has_others &= step->op != CT_DROP || ct_space_of(step->handle);
    return NULL;
}

static const char *first_flaw(const ct_program *program, size_t *at, load *rows)
{
    uint64_t calls = 0;
    overlap so_far = {0};
    bool has_others = false;
    for (*at = 0; *at < program->count; ++*at) {
        const ct_step *step = &program->steps[*at];
        if (step->joins && *at == 0)
            return "& joins one call to another";
        if (!step->joins)
            so_far = (overlap){0};
        const char *flaw = flaw_of_step(step);
        flaw = flaw ? flaw : flaw_of_a_cut(&has_others, step);
        if (!flaw && (ct_is_in_an_overlap(program, step) || step->injection.action))
            flaw = flaw_in_overlap(&so_far, step);
        if (flaw)
            return flaw;
        if ((calls += 1 + (uint64_t)step->again) > CT_CALL_LIMIT)
            return "a program makes at most a million calls";
        flaw = flaw_in_rows(rows, step);
        if (flaw)
            return flaw;
    }
    return NULL;
}

const char *ct_program_flaw(const ct_program *program, size_t *at)
{
    load rows = {0};
    for (unsigned space = 0; space < CT_SPACES; space++)
        rows.usages[space] = ct_alloc(program->count, sizeof(usage));
    const char *flaw = first_flaw(program, at, &rows);
    for (unsigned space = 0; space < CT_SPACES; space++) {
        ct_keys_free(&rows.keys[space]);
        free(rows.usages[space]);
    }
    return flaw;
}
