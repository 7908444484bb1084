#include "search/wear.h"

#include "search/budget.h"
#include "search/sketch.h"

#include <ctype.h>

enum {
    REWRITTEN,
    EXPIRING,
    LONG_EXPIRED, /* by the machine's clock too, which a set may go by */
    DELETED,
    CUT_SHORT,

    SMALL_SIZE = 3,
    CALLS_TO_A_LARGE_ONE = 4
};

typedef struct speller {
    const ct_case *t;
    const ct_wear *wear;
    ct_step *next;
    ct_step by;      /* with the time */
    uint64_t series; /* of the latest new keys */
    uint64_t room;   /* for more of them */
} speller;

static ct_step *add(speller *s, ct_operation op, cache_key key, char letter, int64_t life)
{
    ct_step *step = s->next++;
    *step = s->by;
    step->key = key;
    step->value = ct_sketch_value(s->t, CT_SMALL, letter);
    step->expires = step->at + life;
    ct_step_become(step, op);
    return step;
}

/* For a row that is to be dead once time has passed. */
static int64_t short_life(const speller *s)
{
    return ct_claims(s->t, CACHE_OWN_CLOCK) ? ct_short_life(s->t) : CT_HOUR;
}

static void add_witnesses(speller *s)
{
    /* Without this one, of another size, the other rows no longer lie where they did. */
    add(s, CT_SET, ct_sketch_key(CT_NEIGHBOUR_KEY), 'n', CT_DAY)->value =
        ct_sketch_value(s->t, CT_UNEVEN, 'n');
    add(s, CT_SET, ct_sketch_key(REWRITTEN), CT_OLD_VALUE, CT_DAY);
    add(s, CT_SET, ct_sketch_key(DELETED), 'n', CT_DAY);
    add(s, CT_SET, ct_sketch_key(CUT_SHORT), 'n', CT_DAY);
    add(s, CT_SET, ct_sketch_key(EXPIRING), 'n', short_life(s));
    add(s, CT_SET, ct_sketch_key(LONG_EXPIRED), 'n', -2 * CT_YEAR);
}

static void add_event(speller *s, char letter)
{
    if (letter == 't') {
        s->by.at += ct_time_to_outlive(s->t, short_life(s));
        add(s, CT_GET, ct_sketch_key(CT_NEIGHBOUR_KEY), 'n', 0);
    }
    if (letter == 'x') {
        add(s, CT_DELETE, ct_sketch_key(DELETED), 'n', 0);
        add(s, CT_SET, ct_sketch_key(CUT_SHORT), 'x', short_life(s));
    }
    if (letter == 'o' && ct_claims(s->t, CACHE_DURABLE))
        add(s, CT_CLOSE, ct_sketch_key(0), 'n', 0);
    for (size_t key = 0; letter == 'w' && key < CT_WITNESSES; key++)
        add(s, CT_GET, ct_sketch_key(key), 'n', 0);
}

/* Its rows outlast the witnesses by far, so a sweep that mistakes the time takes only those. */
static void add_run(speller *s, char letter, uint64_t count)
{
    if (strchr("FAE", letter)) {
        count = CT_MIN(count, s->room);
        s->room -= count;
        s->series++;
    }
    if (count == 0)
        return;
    ct_operation op = letter == 'G'                           ? CT_GET
                      : letter == 'D'                         ? CT_DELETE
                      : letter == 'A' && ct_has(s->t, CT_ADD) ? CT_ADD
                                                              : CT_SET;
    ct_step *step = add(s, op, letter == 'R' ? ct_sketch_key(REWRITTEN) : ct_plain_key(s->series),
                        'r', letter == 'E' ? short_life(s) : CT_YEAR);
    if (ct_is(op, CT_TAKES_VALUE) && s->wear->size > SMALL_SIZE)
        step->value = ct_with_noise(ct_text("r"), s->wear->size);
    step->again = (uint32_t)count - 1;
    step->spread = step->again && letter != 'R';
}

size_t ct_wear_steps(const ct_case *t, const ct_wear *wear, ct_step by,
                     ct_step steps[static CT_WEAR_STEP_LIMIT])
{
    speller s = {t, wear, steps, by, .room = CT_MAX(ct_capacity(t), CT_WITNESSES + 1)};
    s.room -= CT_WITNESSES + 1;
    uint32_t runs = 0;
    for (const char *letter = wear->script; *letter; letter++)
        runs += !!isupper(*letter);
    add_witnesses(&s);
    for (const char *letter = wear->script; *letter; letter++) {
        if (isupper(*letter))
            add_run(&s, *letter, wear->length / runs);
        else
            add_event(&s, *letter);
    }
    return (size_t)(s.next - steps);
}

/* Old rows are buried under new ones or left to an earlier open, some are deleted, and more
 * follows. */
static void draw_script(ct_case *t, char *script, bool reopens)
{
    script = stpcpy(script, reopens ? "oxR" : "Fxt");
    for (size_t runs = 1 + ct_pick(t, 3); runs > 0; runs--) {
        *script++ = "RRRFFAEDG"[ct_pick(t, 9)];
        *script++ = "otx"[ct_pick(t, 3)];
        *script++ = 'w';
    }
}

ct_wear ct_draw_wear(ct_case *t, size_t nth, size_t calls)
{
    static const struct {
        const char *script;
        uint32_t size, eighths; /* of the calls */
    } plain[CT_PLAIN_WEARS] = {
        {"tR", SMALL_SIZE, 8},       {"tR", CT_LARGE_SIZE, 4}, {"EtAG", SMALL_SIZE, 4},
        {"FxtRR", CT_LARGE_SIZE, 8}, {"tF", SMALL_SIZE, 8},    {"FxtD", SMALL_SIZE, 4},
    };
    ct_wear wear = {0};
    if (nth < CT_PLAIN_WEARS) {
        CT_FORMAT(wear.script, "%s", plain[nth].script);
        calls = calls * plain[nth].eighths / 8;
        wear.size = plain[nth].size;
    } else {
        draw_script(t, wear.script, nth % 2 == 0 && ct_claims(t, CACHE_DURABLE));
        wear.size = (uint32_t)(SMALL_SIZE + ct_pick(t, 200)) << 5 * (nth % 3);
    }
    /* Beside large rows, a store that evicts need keep no witness. */
    uint64_t largest = ct_claims(t, CACHE_EVICTS) ? CT_SMALL_VALUE : CT_VALUE_LIMIT;
    wear.size = (uint32_t)CT_MIN(wear.size, CT_MIN(largest, ct_max_value(t)));
    size_t most_bytes = (ct_depth_of(t) == CT_QUICK ? 1 : 12) * CT_MIB;
    if (wear.size > 8 * CT_KIB)
        calls = CT_MIN(calls / CALLS_TO_A_LARGE_ONE, most_bytes / wear.size);
    wear.length = (uint32_t)calls;
    return wear;
}
