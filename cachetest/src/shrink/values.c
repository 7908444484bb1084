/* Makes values short and plain, so that whatever is left odd about one is the cause. */
#include "shrink/passes.h"

/* Wherever the step's value stands, since an owner has to go on matching its row. */
static void replace_value(ct_shrinker *s, size_t at, ct_value new)
{
    const ct_value *old = &s->best->steps[at].value;
    if (ct_same_value(old, &new))
        return;
    EACH_STEP (s->candidate, step) {
        if (ct_is(step->op, CT_TAKES_VALUE) && ct_same_value(&step->value, old))
            step->value = new;
    }
}

static bool offer_value(ct_shrinker *s, size_t at, ct_value new)
{
    replace_value(s, at, new);
    return ct_shrink_offer(s);
}

static bool is_in_use(const ct_program *program, const ct_value *value)
{
    EACH_STEP (program, step) {
        if (ct_same_value(&step->value, value))
            return true;
    }
    return false;
}

/* Values in a race stay apart: made alike, they might show some other fault. */
static bool make_a_letter(ct_shrinker *s, size_t at)
{
    bool keeps_apart = ct_program_is_concurrent(s->best);
    const ct_value *value = &s->best->steps[at].value;
    if (keeps_apart && value->size == 1 && value->head[0] >= 'a' && value->head[0] <= 'z')
        return true;
    for (const char *letter = keeps_apart ? "abcdefgh" : "abc"; *letter; letter++) {
        ct_value plain = ct_bytes(letter, 1);
        if (keeps_apart && is_in_use(s->best, &plain))
            continue;
        if (ct_same_value(value, &plain) || offer_value(s, at, plain))
            return true;
        if (keeps_apart)
            break;
        s->candidate->steps[at].value = plain;
        if (ct_shrink_offer(s))
            return true;
    }
    return false;
}

static ct_value cut_by(ct_value value, uint32_t loss)
{
    value.size -= CT_MIN(loss, value.size);
    value.head_size = (uint8_t)CT_MIN(value.head_size, value.size);
    value.flip = CT_MIN(value.flip, value.size);
    return value;
}

static void set_size(ct_shrinker *s, size_t at, uint32_t size)
{
    ct_value value = s->best->steps[at].value;
    replace_value(s, at, cut_by(value, value.size - size));
}

/* For a value and its look-alike, which have to shrink in step. */
static void set_size_of_all_alike(ct_shrinker *s, size_t at, uint32_t size)
{
    uint32_t old_size = s->best->steps[at].value.size;
    EACH_STEP (s->candidate, step) {
        if (ct_is(step->op, CT_TAKES_VALUE) && step->value.size + 2 >= old_size &&
            step->value.size <= old_size + 2)
            step->value = cut_by(step->value, old_size - size);
    }
}

static void drop_from_the_start(ct_shrinker *s, size_t at, uint32_t size)
{
    ct_value value = s->best->steps[at].value;
    replace_value(s, at, ct_bytes(value.head + value.size - size, size));
}

static void simplify_value(ct_shrinker *s, size_t at)
{
    const ct_value *value = &s->best->steps[at].value;
    ct_value unflipped = *value;
    unflipped.flip = 0;
    if (value->flip && value->flip <= value->head_size && value->size == value->head_size)
        unflipped.head[value->flip - 1] ^= 1;
    offer_value(s, at, unflipped);
    if (value->size > 1 && !ct_program_is_concurrent(s->best))
        offer_value(s, at, ct_repeated(ct_text("a"), value->size));
    ct_shrink_number(s, 1, value->size, at, set_size_of_all_alike);
    ct_shrink_number(s, 1, value->size, at, set_size);
    if (value->size == value->head_size && !value->flip)
        ct_shrink_number(s, 1, value->size, at, drop_from_the_start);
}

void ct_shrink_values(ct_shrinker *s)
{
    for (size_t at = 0; at < s->best->count; at++) {
        if (ct_is(s->best->steps[at].op, CT_TAKES_VALUE) && !make_a_letter(s, at))
            simplify_value(s, at);
    }
}
