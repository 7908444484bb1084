#include "programs.h"
#include "shrink/shrink.h"

#define CLUTTERED                                                    \
    HEADING "key k1 \"\\xff/\\x01\"\n"                               \
            "get k2 at T+7s handle 2\n"                              \
            "add k1 \"\\x00x\" noise 900 until T+3d keys 40 tight\n" \
            "prune at T+9s\n"                                        \
            "set k2 \"zz\" until T-5ms times 70\n"                   \
            "close\n"                                                \
            "delete_if k1 \"zz\" at T+4d patient\n"

typedef bool fault(const ct_step *step);

static bool has_such_a_step(void *user, ct_program *candidate)
{
    size_t flawed_step;
    assert_null(ct_program_flaw(candidate, &flawed_step));
    EACH_STEP (candidate, step) {
        if ((*(fault **)user)(step))
            return true;
    }
    return false;
}

static void assert_shrinks(fault *shows, int64_t deadline_us, const char *expected)
{
    ct_program *program = parsed(CLUTTERED);
    assert_int_equal(ct_shrink(program, &(ct_shrinking){has_such_a_step, &shows, deadline_us}),
                     deadline_us > 0);
    assert_reads(program, expected);
}

static bool writes_over_255_bytes(const ct_step *step)
{
    return ct_is(step->op, CT_TAKES_EXPIRY) && step->value.size > 255;
}

static bool has_a_slash(const ct_step *step)
{
    return memchr(step->key.bytes, '/', CACHE_KEY_SIZE);
}

static bool fills_33_rows(const ct_step *step)
{
    return ct_is(step->op, CT_TAKES_EXPIRY) && step->spread && step->again + 1 >= 33;
}

static bool locks_for_over_an_hour(const ct_step *step)
{
    return step->op == CT_ADD && step->expires - step->at > CT_HOUR;
}

TEST(only_what_the_fault_needs_is_left)
{
    assert_shrinks(writes_over_255_bytes, INT64_MAX,
                   HEADING "set k1 \"a\" repeated 256 until T+1s\n");
    assert_shrinks(has_a_slash, INT64_MAX,
                   HEADING "key k1 \"a/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\"\nget k1 at T\n");
    assert_shrinks(fills_33_rows, INT64_MAX, HEADING "set k1 \"a\" until T+1s keys 33\n");
    assert_shrinks(locks_for_over_an_hour, INT64_MAX, HEADING "add k1 \"a\" until T+1d at T\n");
}

TEST(past_the_deadline_the_program_is_left_whole)
{
    char *whole = ct_replay_text(parsed(CLUTTERED), NULL);
    assert_shrinks(has_a_slash, 0, whole);
    free(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_the_fault_needs_is_left),
        cmocka_unit_test(past_the_deadline_the_program_is_left_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
