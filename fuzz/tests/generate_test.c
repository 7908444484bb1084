#include "generate/generate.h"
#include "programs.h"

#include <glob.h>

static ct_program program;

static const fuzz_terms ample = {.flags = CACHE_SHARED | CACHE_DURABLE,
                                 .has = {true, true, true, true, true, true},
                                 .max_value = CT_MIB,
                                 .capacity = UINT64_MAX,
                                 .origin = 1800000000437,
                                 .calls = 200,
                                 .bytes = 80 * CT_KIB,
                                 .overlaps = true};

static void generate(fuzz_terms terms, uint64_t number)
{
    size_t step;
    ct_fuzz_generate(terms, 1, number, &program);
    const char *flaw = ct_program_flaw(&program, &step);
    assert_string_equal(flaw ? flaw : "", "");
}

TEST(every_program_is_valid_and_survives_being_saved)
{
    for (uint64_t number = 0; number < 250; number++) {
        generate(ample, number);
        char *text = ct_replay_text(&program, NULL);
        const ct_program *again = parsed(text);
        assert_int_equal(again->count, program.count);
        for (size_t i = 0; i < program.count; i++) {
            assert_true(ct_same_value(&again->steps[i].value, &program.steps[i].value));
            assert_true(ct_same_key(&again->steps[i].key, &program.steps[i].key));
            assert_int_equal(again->steps[i].expires, program.steps[i].expires);
            if (ct_is(program.steps[i].op, CT_METHOD))
                assert_int_equal(again->steps[i].at, program.steps[i].at);
        }
        assert_reads(again, text);
        free(text);
    }
}

TEST(the_dullest_bytes_make_a_program_too)
{
    uint8_t bytes[300];
    size_t step;
    for (size_t filler = 0; filler < 256; filler++) {
        memset(bytes, (int)filler, sizeof bytes);
        ct_fuzz_decode(&ample, bytes, filler % 2 ? sizeof bytes : filler / 16, &program);
        assert_null(ct_program_flaw(&program, &step));
        assert_true(program.count > 0);
    }
}

TEST(a_program_asks_only_what_the_store_offers)
{
    fuzz_terms meagre = {.has = {[CT_GET] = true, [CT_SET] = true, [CT_DELETE] = true},
                         .max_value = 16,
                         .capacity = 1,
                         .clock = FUZZ_AWAITED,
                         .origin = ample.origin};
    for (uint64_t number = 0; number < 600; number++) {
        generate(meagre, number);
        int64_t now = 0;
        EACH_STEP (&program, step) {
            if (step->op == CT_NAME_SPACES)
                continue;
            assert_true(ct_is(step->op, CT_METHOD) && meagre.has[step->op] && !step->joins);
            assert_int_equal(step->client + step->injection.action, 0);
            assert_int_not_equal(step->handle, CT_SECOND_HANDLE);
            assert_in_range(step->at, now, CT_SECOND);
            now = step->at;
        }
    }
}

TEST(a_seed_and_a_number_name_one_program)
{
    generate(ample, 40);
    char *first = ct_replay_text(&program, NULL);
    ct_fuzz_generate(ample, 2, 40, &program);
    char *other = ct_replay_text(&program, NULL);
    assert_string_not_equal(first, other);
    generate(ample, 40);
    assert_reads(&program, first);
    free(first);
    free(other);
}

/* The seeds are bytes, and a change to the decoder could leave them meaning nothing. */
TEST(each_seed_spells_out_a_key_and_values_for_cmplog_to_aim_at)
{
    glob_t seeds;
    assert_int_equal(glob(SEEDS "/*", 0, NULL, &seeds), 0);
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        uint8_t bytes[512];
        FILE *in = fopen(seeds.gl_pathv[i], "re");
        assert_non_null(in);
        ct_fuzz_decode(&ample, bytes, fread(bytes, 1, sizeof bytes, in), &program);
        fclose(in);
        char *text = ct_replay_text(&program, NULL);
        assert_non_null(strstr(text, "key k1 \"session:ABC"));
        assert_non_null(strstr(text, "add k1 \"owner-0123456789\""));
        assert_non_null(strstr(text, "delete_if k1 \"owner-0123456789\""));
        assert_non_null(strstr(text, "set k1 \"abcdefghijklmnopqrstuvwxyz\""));
        free(text);
    }
    globfree(&seeds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_program_is_valid_and_survives_being_saved),
        cmocka_unit_test(the_dullest_bytes_make_a_program_too),
        cmocka_unit_test(a_program_asks_only_what_the_store_offers),
        cmocka_unit_test(a_seed_and_a_number_name_one_program),
        cmocka_unit_test(each_seed_spells_out_a_key_and_values_for_cmplog_to_aim_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
