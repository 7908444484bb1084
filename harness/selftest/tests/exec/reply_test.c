#include "base/base.h"
#include "exec/reply.h"
#include "testing.h"

#include <string.h>

static exec_reply parsed(const char *line)
{
    exec_reply reply;
    char *problem = NULL;
    if (!exec_reply_parse(line, strlen(line), &reply, &problem))
        fail_msg("%s: %s", line, problem);
    return reply;
}

TEST(a_greeting_is_read)
{
    exec_reply reply = parsed("{\"id\":0,\"result\":\"ok\",\"protocol\":1,\"name\":\"mine\","
                              "\"methods\":[\"get\",\"delete_if\"],\"concurrent\":true}");
    assert_int_equal(reply.greeting.protocol, 1);
    assert_string_equal(reply.greeting.name, "mine");
    assert_int_equal(reply.greeting.methods, EXEC_GET | EXEC_DELETE_IF);
    assert_true(reply.greeting.concurrent);
}

TEST(traits_are_read)
{
    cache_traits traits =
        parsed("{\"id\":1,\"result\":\"ok\",\"traits\":{\"shared\":true,\"durable\":false,"
               "\"evicts\":null,\"own_clock\":true,\"clock_grain_ms\":1e3,\"capacity\":300.0,"
               "\"max_value_size\":5000000000}}")
            .traits;
    assert_int_equal(traits.flags, CACHE_SHARED | CACHE_OWN_CLOCK);
    assert_int_equal(traits.clock_grain_ms, 1000);
    assert_int_equal(traits.capacity, 300);
    assert_int_equal(traits.max_value_size, 5000000000);
}

TEST(other_languages_habits_are_accepted)
{
    exec_reply reply = parsed("{ \"id\": 7.0, \"result\": \"ok\", \"error\": null, \"traits\": [],"
                              " \"value\": \"\\/wA=\", \"took_us\": 12 }\r");
    assert_int_equal(reply.id, 7);
    assert_int_equal(g_bytes_get_size(reply.value), 2);
    assert_memory_equal(g_bytes_get_data(reply.value, NULL), "\xff\0", 2);
    g_bytes_unref(reply.value);
}

TEST(a_bad_reply_is_refused_by_name)
{
    static const struct {
        const char *line;
        const char *problem;
    } examples[] = {
        {"{\"id\":1,", "not JSON"},
        {"[1]", "not a JSON object"},
        {"{\"id\":1,\"result\":\"ok\"}{}", "not JSON"},
        {"{\"id\":1,\"id\":2,\"result\":\"ok\"}", "duplicate"},
        {"{\"result\":\"ok\"}", "\"id\" must"},
        {"{\"id\":\"1\",\"result\":\"ok\"}", "\"id\" must be a whole number"},
        {"{\"id\":-1,\"result\":\"ok\"}", "\"id\" must be a whole number"},
        {"{\"id\":1.5,\"result\":\"ok\"}", "\"id\" must be a whole number"},
        {"{\"id\":1e300,\"result\":\"ok\"}", "\"id\" must be a whole number"},
        {"{\"id\":1,\"result\":true}", "\"result\" must"},
        {"{\"id\":1,\"result\":\"error\",\"error\":5}", "\"error\" must be a string"},
        {"{\"id\":1,\"result\":\"ok\",\"value\":5}", "base64"},
        {"{\"id\":1,\"result\":\"ok\",\"value\":\"YQ\"}", "base64"},
        {"{\"id\":1,\"result\":\"ok\",\"value\":\"-_-_\"}", "base64"},
        {"{\"id\":1,\"result\":\"ok\",\"value\":\"YQ==YQ==\"}", "base64"},
        {"{\"id\":1,\"result\":\"ok\",\"value\":\"YWJj\\u0000WJj\"}", "base64"},
        {"{\"id\":1,\"result\":\"ok\",\"total\":\"1\"}", "\"total\" must be a whole number"},
        {"{\"id\":1,\"result\":\"ok\",\"total\":0.5}", "\"total\" must be a whole number"},
        {"{\"id\":1,\"result\":\"ok\",\"methods\":[\"deleteIf\"]}", "\"methods\" must"},
        {"{\"id\":1,\"result\":\"ok\",\"concurrent\":1}", "true or false"},
        {"{\"id\":1,\"result\":\"ok\",\"traits\":[\"shared\"]}", "\"traits\" must"},
        {"{\"id\":1,\"result\":\"ok\",\"traits\":{\"evict\":true}}", "no trait called `evict`"},
        {"{\"id\":1,\"result\":\"ok\",\"traits\":{\"clock_grain_ms\":5e9}}", "to 4294967295"},
    };
    for (size_t i = 0; i < CT_COUNT(examples); i++) {
        exec_reply reply;
        g_autofree char *problem = NULL;
        if (exec_reply_parse(examples[i].line, strlen(examples[i].line), &reply, &problem) ||
            !strstr(problem, examples[i].problem))
            fail_msg("%s: %s", examples[i].line, problem ? problem : "accepted");
    }
}

TEST(deep_nesting_is_refused)
{
    g_autofree char *line = g_strnfill(CT_MIB, '[');
    exec_reply reply;
    g_autofree char *problem = NULL;
    assert_false(exec_reply_parse(line, CT_MIB, &reply, &problem));
}

TEST(any_value_comes_back)
{
    ct_random random = {1};
    uint8_t bytes[200];
    for (size_t size = 0; size < sizeof bytes; size++) {
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)ct_random_next(&random);
        g_autofree char *encoded = g_base64_encode(bytes, size);
        g_autofree char *line =
            g_strdup_printf("{\"id\":1,\"result\":\"ok\",\"value\":\"%s\"}", encoded);
        g_autoptr(GBytes) value = parsed(line).value;
        g_autoptr(GBytes) expected = g_bytes_new(bytes, size);
        assert_true(g_bytes_equal(value, expected));
    }
}

static void mutate(GString *line, ct_random *random)
{
    static const char *const pieces[] = {
        "\"", "\\", "{",    "}",    "[",       "]",       ",", ":",
        "=",  "-",  "null", "1e99", "\\u0000", "\\ud800", "9",
    };
    gssize at = (gssize)ct_random_below(random, line->len);
    switch (ct_random_below(random, 3)) {
    case 0:
        line->str[at] = (char)ct_random_next(random);
        break;
    case 1:
        g_string_erase(line, at, 1);
        break;
    default:
        g_string_insert(line, at, pieces[ct_random_below(random, CT_COUNT(pieces))]);
    }
}

TEST(a_mangled_line_gives_a_sound_reply_or_a_reason)
{
    static const char *const lines[] = {
        "{\"id\":0,\"result\":\"ok\",\"protocol\":1,\"name\":\"n\",\"methods\":[\"get\",\"set\"]}",
        "{\"id\":1,\"result\":\"ok\",\"traits\":{\"shared\":true,\"clock_grain_ms\":1000}}",
        "{\"id\":2,\"result\":\"ok\",\"value\":\"aGVsbG8gd29ybGQ=\"}",
        "{\"id\":3,\"result\":\"error\",\"error\":\"no route\"}",
    };
    ct_random random = {2};
    int accepted = 0;
    for (int round = 0; round < 10000; round++) {
        g_autoptr(GString) line = g_string_new(lines[round % CT_COUNT(lines)]);
        for (uint64_t changes = 1 + ct_random_below(&random, 3); changes > 0; changes--)
            mutate(line, &random);

        /* An exact copy, so that a read past the end is seen. */
        g_autofree char *exact = g_memdup2(line->str, line->len);
        exec_reply reply;
        g_autofree char *problem = NULL;
        if (exec_reply_parse(exact, line->len, &reply, &problem)) {
            accepted++;
            assert_null(problem);
            assert_in_range(reply.result + 1, CACHE_ERROR + 1, CACHE_FULL + 1);
            g_bytes_unref(reply.value);
        } else {
            assert_true(problem && *problem);
            assert_null(reply.value);
        }
    }
    assert_in_range(accepted, 100, 9000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_greeting_is_read),
        cmocka_unit_test(traits_are_read),
        cmocka_unit_test(other_languages_habits_are_accepted),
        cmocka_unit_test(a_bad_reply_is_refused_by_name),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(any_value_comes_back),
        cmocka_unit_test(a_mangled_line_gives_a_sound_reply_or_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
