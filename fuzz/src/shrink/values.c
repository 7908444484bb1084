/* Makes values short and plain, so that whatever is left odd about one is the cause. */
#include "shrink/passes.h"

/* Wherever the step's value stands, since an owner has to go on matching its row. */
static void replace_value(fuzz_shrinker *s, size_t at, ct_value new)
{
    const ct_value *old = &s->best->steps[at].value;
    if (ct_fuzz_same_value(old, &new))
        return;
    EACH_STEP (s->candidate, step) {
        if (fuzz_step_has_value(step) && ct_fuzz_same_value(&step->value, old))
            step->value = new;
    }
}

static bool offer_value(fuzz_shrinker *s, size_t at, ct_value new)
{
    replace_value(s, at, new);
    return ct_shrink_offer(s);
}

static bool make_a_letter(fuzz_shrinker *s, size_t at)
{
    for (const char *letter = "abc"; *letter; letter++) {
        ct_value plain = ct_bytes(letter, 1);
        if (ct_fuzz_same_value(&s->best->steps[at].value, &plain) || offer_value(s, at, plain))
            return true;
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

static void set_size(fuzz_shrinker *s, size_t at, uint32_t size)
{
    ct_value value = s->best->steps[at].value;
    replace_value(s, at, cut_by(value, value.size - size));
}

/* For a value and its look-alike, which have to shrink in step. */
static void set_size_of_all_alike(fuzz_shrinker *s, size_t at, uint32_t size)
{
    uint32_t old_size = s->best->steps[at].value.size;
    EACH_STEP (s->candidate, step) {
        if (step->value.size + 2 >= old_size && step->value.size <= old_size + 2)
            step->value = cut_by(step->value, old_size - size);
    }
}

static void drop_from_the_start(fuzz_shrinker *s, size_t at, uint32_t size)
{
    ct_value value = s->best->steps[at].value;
    replace_value(s, at, ct_bytes(value.head + value.size - size, size));
}

static void simplify_value(fuzz_shrinker *s, size_t at)
{
    const ct_value *value = &s->best->steps[at].value;
    ct_value unflipped = *value;
    unflipped.flip = 0;
    if (value->flip && value->flip <= value->head_size && value->size == value->head_size)
        unflipped.head[value->flip - 1] ^= 1;
    offer_value(s, at, unflipped);
    if (value->size > 1)
        offer_value(s, at, ct_repeated(ct_text("a"), value->size));
    ct_shrink_number(s, 1, value->size, at, set_size_of_all_alike);
    ct_shrink_number(s, 1, value->size, at, set_size);
    if (value->size == value->head_size && !value->flip)
        ct_shrink_number(s, 1, value->size, at, drop_from_the_start);
}

void ct_shrink_values(fuzz_shrinker *s)
{
    for (size_t at = 0; at < s->best->count; at++) {
        if (fuzz_step_has_value(&s->best->steps[at]) && !make_a_letter(s, at))
            simplify_value(s, at);
    }
}
