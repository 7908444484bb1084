#include "search/sketch.h"

#include "execute/clock.h"
#include "execute/stand_ins.h"

enum {
    NEIGHBOUR = CT_NEIGHBOUR_KEY,
    MANY_KEYS = NEIGHBOUR - 1,
    NEW_KEY = NEIGHBOUR + 1,
    FIRST_TO_DIFFER = 17, /* of the bytes of a sketch's keys */
    BRIEF_STEP_MS = 30,
    TOLERABLE_GRAIN_MS = 4
};

/* The plain key that each crowd of rows begins with. */
enum {
    LIVE_SERIES = 1,
    MOVE_SERIES,
    EXPIRING_SERIES
};

typedef struct draft {
    const ct_case *t;
    const ct_sketch *sketch;
    ct_arrangement arrangement;
    ct_program *program;
    size_t key_count; /* but for the neighbour and the new key */
    bool has_neighbour, has_new_key, two_spaces;
    int64_t now;
    int64_t began; /* when the moves are made */
    ct_step next_to_wear;
} draft;

static bool own_clock(const ct_case *t)
{
    return ct_claims(t, CACHE_OWN_CLOCK);
}

static bool has_effect(const ct_sketch *sketch, ct_effect effect)
{
    bool any = false;
    for (size_t i = 0; i < sketch->count; i++)
        any |= ct_actions[sketch->moves[i].action].effect == effect;
    for (size_t i = 0; i < sketch->sequel_count; i++)
        any |= ct_actions[sketch->sequel[i].action].effect == effect ||
               (effect == CT_KILLS_IT && sketch->sequel[i].op == CT_KILL_PROCESS);
    return any;
}

static bool aims_at(const ct_sketch *sketch, ct_target target)
{
    bool any = false;
    for (size_t i = 0; i < sketch->count; i++)
        any |= sketch->moves[i].target == target;
    return any;
}

static bool is_worn(const ct_sketch *sketch)
{
    return sketch->setup.wear.script[0];
}

static size_t keys_of(const ct_sketch *sketch)
{
    if (is_worn(sketch))
        return CT_WITNESSES;
    size_t others = aims_at(sketch, CT_MANY_KEYS)
                        ? MANY_KEYS
                        : aims_at(sketch, CT_OTHER_KEY) || aims_at(sketch, CT_OTHER_SPACE);
    return 1 + CT_MAX(others, sketch->setup.spares);
}

static bool has_room_for(const ct_case *t, const ct_setup *setup, size_t keys)
{
    bool large = setup->sizing == CT_LARGE && ct_max_value(t) > CT_SMALL_VALUE;
    size_t rows = setup->rows + setup->expiring + keys;
    return large ? rows == 1 || ct_capacity(t) == UINT64_MAX : rows <= ct_capacity(t);
}

bool ct_sketch_counts(const ct_sketch *sketch)
{
    bool any = false;
    for (size_t i = 0; i < sketch->count; i++)
        any |= ct_is(sketch->moves[i].op, CT_COUNTS);
    return any;
}

void ct_step_become_counting(ct_step *step, ct_operation op)
{
    step->by = op == CT_GET ? 0 : step->value.head[0] - 'a' + 1;
    ct_step_become(step, op == CT_GET || ct_is(op, CT_STORES) ? CT_INCREMENT : op);
}

bool ct_sketch_fits(const ct_case *t, const ct_sketch *sketch)
{
    bool counts = ct_sketch_counts(sketch);
    for (const ct_move *move = sketch->moves; move < sketch->moves + sketch->count; move++) {
        if (!ct_has(t, move->op) || (move->late && own_clock(t)) ||
            (move->endless && !ct_claims(t, CACHE_FOREVER)) ||
            (counts && ct_is_on_a_value(move->op)))
            return false;
    }
    /* A counter cannot be started with an expiry that has passed. */
    if (counts && sketch->setup.start == CT_EXPIRED && ct_short_life(t) < 0)
        return false;
    size_t keys = keys_of(sketch) + aims_at(sketch, CT_NEIGHBOUR) -
                  (aims_at(sketch, CT_OTHER_SPACE) || sketch->setup.spares);
    return is_worn(sketch) || has_room_for(t, &sketch->setup, keys);
}

ct_value ct_sketch_value(const ct_case *t, ct_sizing sizing, char letter)
{
    static const size_t uneven[] = {40, 9, 200, 90}; /* 'o' has the last */
    size_t size = sizing == CT_SMALL   ? 3
                  : sizing == CT_LARGE ? CT_LARGE_SIZE
                                       : uneven[CT_MIN((size_t)(letter - 'a'), 3)];
    ct_value piece = letter == CT_OLD_VALUE ? ct_text("old") : ct_bytes(&letter, 1);
    size = CT_MIN(size, ct_max_value(t));
    return sizing == CT_LARGE ? ct_with_noise(piece, size) : ct_repeated(piece, size);
}

ct_step ct_step_by(ct_arrangement arrangement, size_t nth)
{
    bool process = arrangement == CT_IN_PROCESSES || (arrangement == CT_MIXED && nth == 2);
    uint8_t client = (uint8_t)((process ? CT_FIRST_PROCESS : CT_FIRST_THREAD) + nth);
    return (ct_step){.client = client, .handle = arrangement == CT_ON_ONE_HANDLE ? 0 : client};
}

ct_program *ct_blank_program(ct_case *t)
{
    ct_program *program =
        (ct_program *)(&t->shared->payload + 1) - 1; /* a job's task comes first */
    program->origin = program->count = 0;
    return program;
}

/* Tables that hash only one end of a key put these side by side. */
cache_key ct_sketch_key(size_t nth)
{
    cache_key key = ct_plain_key(0);
    uint8_t *letter = &key.bytes[FIRST_TO_DIFFER + (nth >= NEIGHBOUR)];
    *letter = (uint8_t)('a' + (*letter - 'a' + (nth >= NEIGHBOUR ? nth - MANY_KEYS : nth)) % 26);
    return key;
}

/* The old row's is the first, and each move's is a step later. */
static int64_t nth_expiry(const draft *d, size_t nth)
{
    int64_t brief = BRIEF_STEP_MS + 2 * ct_may_die_early(d->t);
    int64_t step = !own_clock(d->t) ? CT_MINUTE : d->sketch->brief ? brief : CT_HOUR;
    return d->began + (int64_t)(nth + 1) * step;
}

static int64_t long_ago(const ct_case *t)
{
    return -2 * CT_SECOND - ct_clearance(t);
}

int64_t ct_short_life(const ct_case *t)
{
    bool can_wait = !own_clock(t) || ct_clearance(t) <= TOLERABLE_GRAIN_MS;
    return can_wait ? ct_shortest_life(t) : long_ago(t);
}

int64_t ct_time_to_outlive(const ct_case *t, int64_t life)
{
    return CT_MAX(life + ct_clearance(t), 0);
}

static ct_step *add(draft *d, ct_step by, ct_operation op, size_t key, ct_value value,
                    int64_t expires)
{
    by.at = d->now;
    by.key = ct_sketch_key(key);
    by.value = value;
    by.expires = expires;
    if (d->two_spaces && key == 1 && ct_is(op, CT_TAKES_KEY))
        by.handle = CT_OTHER_SPACE_HANDLE;
    bool is_a_counter = key < NEIGHBOUR && ct_sketch_counts(d->sketch);
    if (is_a_counter) /* apart from the keys of sketches before it in the space */
        by.key.bytes[CACHE_KEY_SIZE - 1] = by.key.bytes[CACHE_KEY_SIZE - 1] == 'c' ? 'd' : 'c';
    (is_a_counter ? ct_step_become_counting : ct_step_become)(&by, op);
    return ct_program_add(d->program, by);
}

static ct_step *add_plain(draft *d, ct_step by, ct_operation op, size_t key, char letter)
{
    return add(d, by, op, key, ct_sketch_value(d->t, CT_SMALL, letter), d->now + CT_DAY);
}

static void add_for_each_key(draft *d, ct_step by, ct_operation op, char letter)
{
    for (size_t key = 0; key < d->key_count; key++)
        add_plain(d, by, op, key, letter);
    if (d->has_neighbour)
        add_plain(d, by, op, NEIGHBOUR, letter);
    if (d->has_new_key)
        add_plain(d, by, op, NEW_KEY, letter);
}

/* On a series of keys that are not the sketch's. */
static void add_crowd(draft *d, ct_step by, ct_operation op, uint64_t series, uint32_t count,
                      int64_t expires)
{
    if (!count)
        return;
    ct_step *step = add(d, by, op, 0, ct_sketch_value(d->t, d->sketch->setup.sizing, 'r'), expires);
    step->key = ct_plain_key(series);
    step->again = count - 1;
    step->spread = step->again;
}

static void set_up(draft *d, ct_step writer)
{
    const ct_case *t = d->t;
    const ct_setup *setup = &d->sketch->setup;
    if (setup->cleared)
        add_plain(d, writer, CT_CLEAR, 0, 'n');
    int64_t outlived = ct_time_to_outlive(t, ct_short_life(t));
    add_crowd(d, writer, CT_SET, LIVE_SERIES, setup->rows, CT_DAY);
    add_crowd(d, writer, CT_SET, EXPIRING_SERIES, setup->expiring, ct_short_life(t));
    if (setup->expiring && !own_clock(t)) /* the first, at the very moment of the moves */
        add_crowd(d, writer, CT_SET, EXPIRING_SERIES, 1, outlived);
    if (d->has_neighbour)
        add_plain(d, writer, CT_SET, NEIGHBOUR, 'n');
    if (setup->reopened)
        add_plain(d, ct_step_by(d->arrangement, setup->alone ? 0 : d->sketch->count - 1), CT_CLOSE,
                  0, 'n');

    for (size_t key = 0; key < d->key_count; key++) {
        ct_start start = key > 0 && setup->spares ? CT_EXPIRED : setup->start;
        if (start == CT_ABSENT || (setup->spares && key > setup->spares))
            continue;
        add(d, writer, CT_SET, key, ct_sketch_value(t, setup->sizing, key ? 'n' : CT_OLD_VALUE),
            start == CT_EXPIRED ? ct_short_life(t) : nth_expiry(d, 0));
    }
    if (setup->reads)
        add_plain(d, writer, CT_GET, 0, 'a')->again = setup->reads - 1;
    if (setup->start == CT_EXPIRED || setup->spares || setup->expiring)
        d->now = d->began = outlived;
}

static void wear_in(draft *d, ct_step writer)
{
    const ct_wear *wear = &d->sketch->setup.wear;
    ct_step steps[CT_WEAR_STEP_LIMIT];
    size_t count = ct_wear_steps(d->t, wear, writer, steps);
    uint32_t left = wear->stop ? wear->stop : UINT32_MAX;
    for (const ct_step *step = steps; step < steps + count; left -= step++->again + 1) {
        d->now = d->began = CT_MAX(d->now, step->at);
        if (left > 0) {
            ct_step *made = ct_program_add(d->program, *step);
            made->again = CT_MIN(step->again, left - 1);
            made->spread &= made->again > 0;
        }
        if (left <= step->again) {
            d->next_to_wear = *step;
            d->next_to_wear.key = ct_step_key(step, left);
            return;
        }
    }
}

/* Returns its first step. */
static ct_step *add_move(draft *d, const ct_move *move, size_t nth, ct_step by)
{
    d->has_new_key |=
        move->target == CT_NEW_KEY && has_room_for(d->t, &d->sketch->setup, d->key_count + 2);
    size_t key = move->target == CT_NEW_KEY && d->has_new_key ? NEW_KEY
                 : move->target >= CT_NEIGHBOUR               ? NEIGHBOUR
                                                              : move->target != CT_THE_KEY;
    char letter = (char)(move->value ? move->value : 'a' + (int)nth);
    if (letter == CT_OLD_VALUE && move->target != CT_THE_KEY)
        letter = 'n';
    bool is_sequel = nth >= d->sketch->count;
    ct_value value = ct_sketch_value(d->t, is_sequel ? CT_SMALL : d->sketch->setup.sizing, letter);
    int64_t expires = move->past      ? d->now + long_ago(d->t)
                      : move->endless ? CACHE_NEVER
                      : is_sequel     ? CT_DAY
                                      : nth_expiry(d, nth + 1);

    ct_step *first = &d->program->steps[d->program->count];
    if (move->opens)
        add_plain(d, by, CT_OPEN, 0, letter);
    size_t keys = move->target == CT_MANY_KEYS           ? MANY_KEYS
                  : move->target == CT_WITNESSES_TO_WEAR ? CT_WITNESSES - 1
                                                         : 1;
    for (size_t i = 0; i < keys; i++)
        add(d, by, move->op, key + i, value, expires)->again = move->again;
    if (move->target == CT_NEXT_TO_WEAR) {
        first->key = d->next_to_wear.key;
        first->value = d->next_to_wear.value;
        first->value.head[0] ^= first->value.size > 0;
        first->expires = d->next_to_wear.expires;
    }
    if (move->crowd || move->target == CT_EVERY_ROW) {
        first->key = ct_plain_key(move->crowd ? MOVE_SERIES : LIVE_SERIES);
        first->again = (move->crowd ? move->crowd : d->sketch->setup.rows) - 1U;
        first->spread = first->again;
    }
    first->hasty = move->hasty;
    /* SQLite falls back to read-only under any store, so only a deep search holds that against it.
     */
    first->binding = move->opens && ct_actions[move->action].effect == CT_FAILS_IT &&
                     ct_depth_of(d->t) == CT_DEEP;
    first->sleepless_ms = move->sleepless_ms;
    if (move->closes)
        add_plain(d, by, CT_CLOSE, 0, letter);
    first->injection.action = (uint8_t)move->action;
    return first;
}

static void add_overlap(draft *d)
{
    const ct_sketch *sketch = d->sketch;
    ct_step *first = &d->program->steps[d->program->count];
    for (size_t i = 0; i < sketch->count; i++) {
        ct_step by = ct_step_by(d->arrangement, i);
        /* A store may wait for a lock in quite another way when it has no limit. */
        by.patient = d->t->program % 2 && !has_effect(sketch, CT_KILLS_IT) &&
                     !has_effect(sketch, CT_FAILS_IT);
        by.restless = d->t->program % 3 == 0 && i > 0;
        by.joins = true;
        d->now = sketch->moves[i].late ? nth_expiry(d, 0) : d->began;
        add_move(d, &sketch->moves[i], i, by);
    }
    d->now = d->began;
    first->joins = false;
    CT_FORMAT(first->schedule, "%s", sketch->schedule ? sketch->schedule : "");
}

/* Only a look back in time can tell a pruned row from one that has merely expired. */
static void look_back(draft *d, ct_step reader)
{
    bool prunes = false;
    for (size_t i = 0; i < d->sketch->count; i++)
        prunes |= d->sketch->moves[i].op == CT_PRUNE;
    if (!prunes || d->began == 0 || own_clock(d->t))
        return;
    d->now = d->began - ct_clearance(d->t) - 1;
    add_for_each_key(d, reader, CT_GET, 'a');
    add_crowd(d, reader, CT_GET, EXPIRING_SERIES, d->sketch->setup.expiring, 0);
    d->now = d->began;
}

/* A value may have been left with another's expiry. */
static void read_at_each_expiry(draft *d, ct_step reader)
{
    const ct_sketch *sketch = d->sketch;
    for (size_t nth = 0; nth <= sketch->count && (!own_clock(d->t) || sketch->brief); nth++) {
        if (nth ? !ct_is(sketch->moves[nth - 1].op, CT_TAKES_EXPIRY)
                : sketch->setup.start != CT_LIVE)
            continue;
        d->now = nth_expiry(d, nth) + ct_clearance(d->t);
        for (size_t key = 0; key < d->key_count; key++)
            add_plain(d, reader, CT_GET, key, 'a');
    }
}

/* What was left half done may spoil only later writes, and show only at the next open. */
static void write_again(draft *d, ct_step survivor, ct_operation op, bool reopens)
{
    /* Each method may have a statement or a script of its own to make ready again. */
    if (ct_is(op, CT_METHOD))
        add_plain(d, survivor, op, 0, 'y');
    add_for_each_key(d, survivor, CT_SET, 'z');
    if (reopens)
        add_plain(d, survivor, CT_CLOSE, 0, 'z');
    add_for_each_key(d, survivor, CT_GET, 'z');
}

/* The rows that were written on keys that are not the sketch's. */
static void read_the_crowd(draft *d, ct_step reader)
{
    const ct_step *end = d->program->steps + d->program->count;
    for (const ct_step *write = d->program->steps; write < end; write++) {
        const cache_key first = ct_sketch_key(0);
        if (!ct_is(write->op, CT_STORES) || memcmp(&write->key, &first, FIRST_TO_DIFFER) == 0)
            continue;
        ct_step *read = add_plain(d, reader, CT_GET, 0, 'a');
        read->key = write->key;
        read->spread = write->spread;
        read->again = write->spread ? write->again : 0;
    }
}

/* A row that an index of deadlines has lost is never pruned. */
static void audit(draft *d, ct_step reader)
{
    if (!ct_has(d->t, CT_PRUNE) || own_clock(d->t))
        return;
    const int64_t past_every_expiry = 2 * CT_DAY;
    d->now = past_every_expiry;
    add_plain(d, reader, CT_PRUNE, 0, 'a');
    d->now = d->began;
    add_for_each_key(d, reader, CT_GET, 'a');
    read_the_crowd(d, reader);
    d->now = past_every_expiry; /* or the next program's rows would have lapsed from the start */
}

static void read_back(draft *d)
{
    const ct_sketch *sketch = d->sketch;
    const ct_step mover = ct_step_by(d->arrangement, 0);
    bool failed = has_effect(sketch, CT_FAILS_IT);
    bool killed = has_effect(sketch, CT_KILLS_IT) || (failed && sketch->moves[0].op == CT_CLOSE);
    const ct_step reader =
        sketch->setup.alone && sketch->count == 1 && !killed ? mover : (ct_step){0};

    look_back(d, reader);
    /* The reader goes first, since the handle that failed would get past a lock that it kept. */
    if (failed && !killed && d->has_neighbour && reader.handle != mover.handle) {
        add_plain(d, reader, CT_GET, NEIGHBOUR, 'w');
        add_plain(d, reader, CT_SET, NEIGHBOUR, 'w');
    }
    /* Whoever was paused, or came in meanwhile, may have kept a copy that has gone stale. */
    for (size_t i = 0; i < sketch->count && reader.client != mover.client; i++) {
        const ct_move *move = &sketch->moves[i];
        ct_effect effect = ct_actions[move->action].effect;
        bool is_gone = move->closes || move->op == CT_CLOSE || effect == CT_KILLS_IT ||
                       (i == 0 && sketch->sequel_count);
        if ((effect || move->opens) && !is_gone)
            add_for_each_key(d, ct_step_by(d->arrangement, i), CT_GET, 'a');
    }
    add_for_each_key(d, reader, CT_GET, 'a');
    /* A lock shows its owner only as it is let go, so by turns that is seen, or its expiry. */
    if (!ct_uses_stand_ins(d->t) || d->t->program % 3 != 2)
        read_at_each_expiry(d, reader);

    if (killed || failed)
        write_again(d, killed ? reader : mover, sketch->moves[0].op,
                    killed && sketch->setup.alone && ct_claims(d->t, CACHE_DURABLE));
    for (size_t i = 0; i < sketch->count; i++) {
        const ct_step by = ct_step_by(d->arrangement, i);
        if (sketch->moves[i].hasty)
            write_again(d, by, sketch->moves[i].op, false);
        /* It may have left a transaction open, in which later writes show to nobody else. */
        if ((sketch->moves[i].hasty || (i == 0 && failed && !killed)) && reader.handle != by.handle)
            add_for_each_key(d, reader, CT_GET, 'z');
    }
    /* The race may have cost a full store a place. */
    for (size_t key = 0; key < sketch->setup.spares; key++)
        add_plain(d, reader, CT_SET, key, 'z');
    read_the_crowd(d, reader);
    if (sketch->setup.audited)
        audit(d, reader);
    add_for_each_key(d, reader, CT_DELETE, 'a');
}

ct_program *ct_draft(ct_case *t, const ct_sketch *sketch, ct_arrangement arrangement)
{
    const ct_setup *setup = &sketch->setup;
    draft d = {t, sketch, arrangement, ct_blank_program(t), keys_of(sketch)};
    bool is_first_open = sketch->moves[0].opens && setup->start == CT_ABSENT;
    bool may_do_damage =
        setup->reopened || has_effect(sketch, CT_KILLS_IT) || has_effect(sketch, CT_FAILS_IT);
    d.two_spaces = aims_at(sketch, CT_OTHER_SPACE);
    d.has_neighbour = is_worn(sketch) || (may_do_damage && !is_first_open && !setup->rows &&
                                          has_room_for(t, setup, d.key_count + 1));

    if (setup->new_space)
        ct_program_add(d.program, (ct_step){CT_DROP});
    if (!setup->alone && !is_first_open)
        add_plain(&d, (ct_step){0}, CT_OPEN, 0, 'a');
    /* As they would be in a space that earlier executions have used. */
    for (size_t i = 0; i < sketch->count && !setup->new_space && arrangement != CT_ON_ONE_HANDLE;
         i++) {
        if (!sketch->moves[i].opens)
            add_plain(&d, ct_step_by(arrangement, i), CT_OPEN, 0, 'a');
    }
    (is_worn(sketch) ? wear_in : set_up)(&d,
                                         setup->alone ? ct_step_by(arrangement, 0) : (ct_step){0});
    add_overlap(&d);
    for (size_t i = 0; i < sketch->sequel_count; i++) {
        if (sketch->sequel[i].target < CT_NEIGHBOUR || d.has_neighbour)
            add_move(&d, &sketch->sequel[i], sketch->count + i, ct_step_by(arrangement, 0));
    }
    read_back(&d);
    return d.program;
}
