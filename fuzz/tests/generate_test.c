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

static void assert_same_step(const ct_step *a, const ct_step *b)
{
#define SAME(field) assert_int_equal(a->field, b->field)
    SAME(op), SAME(client), SAME(handle), SAME(joins), SAME(again), SAME(spread);
    SAME(tight), SAME(patient), SAME(restless), SAME(skew), SAME(expires), SAME(by);
    SAME(injection.action), SAME(injection.hold_ms);
    SAME(injection.point.nth), SAME(injection.point.kind);
    if (ct_is(a->op, CT_WATCHABLE))
        SAME(at);
    assert_true(ct_same_value(&a->value, &b->value));
    assert_true(ct_same_key(&a->key, &b->key));
    assert_string_equal(a->schedule, b->schedule);
    assert_string_equal(a->injection.point.name, b->injection.point.name);
}

static void assert_survives_being_saved(void)
{
    char *text = ct_replay_text(&program, "a comment");
    const ct_program *again = parsed(text);
    assert_int_equal(again->count, program.count);
    for (size_t i = 0; i < program.count; i++)
        assert_same_step(&again->steps[i], &program.steps[i]);
    free(text);
    text = ct_replay_text(&program, NULL);
    assert_reads(again, text);
    free(text);
}

TEST(every_program_is_valid_and_survives_being_saved)
{
    for (uint64_t number = 0; number < 250; number++) {
        generate(ample, number);
        assert_survives_being_saved();
    }
}

TEST(so_is_one_with_every_extra)
{
    fuzz_terms terms = ample;
    terms.flags |= CACHE_FOREVER;
    memset(terms.has, true, sizeof terms.has);
    unsigned made = 0, raced = 0, endless = 0;
    int64_t least = 0, most = 0;
    for (uint64_t number = 0; number < 150; number++) {
        generate(terms, number);
        assert_survives_being_saved();
        EACH_STEP (&program, step) {
            made |= 1U << step->op;
            raced |= (unsigned)step->joins << step->op;
            endless |= (unsigned)(step->expires == CACHE_NEVER) << step->op;
            least = CT_MIN(least, step->by);
            most = CT_MAX(most, step->by);
        }
    }
    for (ct_operation op = 0; op < CT_METHOD_COUNT; op++) {
        assert_true((made & raced) >> op & 1);
        assert_int_equal(endless >> op & 1, ct_is(op, CT_TAKES_EXPIRY));
    }
    assert_true(least < INT32_MIN && most > INT64_C(1) << 50);
}

TEST(so_does_every_injection_on_every_kind_of_client)
{
    fuzz_terms terms = ample;
    terms.processes = terms.instructions = true;
    for (ct_action action = 0; action < CT_ACTION_COUNT; action++)
        terms.thread_faults |= ct_actions[action].effect == CT_FAILS_IT ? CT_ONLY(action) : 0;
    terms.process_faults = terms.thread_faults;

    unsigned on_threads = 0, on_processes = 0;
    for (uint64_t number = 0; number < 250; number++) {
        terms.flags = number % 3 ? ample.flags : CACHE_DURABLE;
        generate(terms, number);
        assert_survives_being_saved();
        EACH_STEP (&program, step)
            *(ct_is_process(step->client) ? &on_processes : &on_threads) |=
                CT_ONLY(step->injection.action);
    }
    assert_int_equal(on_processes, CT_ONLY(CT_CUT) - 1);
    assert_int_equal(on_threads, on_processes & ~(CT_ONLY(CT_KILL) | CT_ONLY(CT_TEAR)));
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

TEST(every_file_of_the_corpus_opens_and_survives_being_saved)
{
    glob_t files;
    assert_int_equal(glob(CORPUS "/*.replay", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char text[4096] = "";
        FILE *in = fopen(files.gl_pathv[i], "re");
        assert_non_null(in);
        assert_in_range(fread(text, 1, sizeof text, in), 1, sizeof text - 1);
        fclose(in);
        ct_program_copy(&program, parsed(text));
        assert_true(program.count >= 2);
        assert_survives_being_saved();
    }
    globfree(&files);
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
        cmocka_unit_test(so_is_one_with_every_extra),
        cmocka_unit_test(so_does_every_injection_on_every_kind_of_client),
        cmocka_unit_test(the_dullest_bytes_make_a_program_too),
        cmocka_unit_test(a_program_asks_only_what_the_store_offers),
        cmocka_unit_test(a_seed_and_a_number_name_one_program),
        cmocka_unit_test(every_file_of_the_corpus_opens_and_survives_being_saved),
        cmocka_unit_test(each_seed_spells_out_a_key_and_values_for_cmplog_to_aim_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
