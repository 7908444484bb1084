/* cachetest check, as a user runs it. */
#include "shell.h"

/* Lines are written with ' for ". */
#define SET                                                                                        \
    "{'client':1,'op':'set','key':'k','value':'a','expires':2000,'start':1,'end':2,'result':'ok'}" \
    "\n"
#define GET(rest) "{'client':2,'op':'get','key':'k','now':1000," rest "}\n"
#define HIT GET("'start':3,'end':4,'result':'ok','value':'a'")
#define MISS GET("'start':3,'end':4,'result':'no'")

static const shell_result *check(int status, const char *lines, const char *flags)
{
    g_autofree char *text = g_strdelimit(g_strdup(lines), "'", '"');
    write_file("calls", text);
    return expect_exit(status, "cachetest check calls %s", flags);
}

TEST(a_lawful_history_passes_in_any_order)
{
    assert_contains(check(0, HIT SET, "")->out, "2 calls by 2 clients on 1 key");
    assert_contains(expect_exit(0, "cachetest check - < calls")->out, "PASS standard input");
}

TEST(a_failure_is_a_timeline_numbered_by_line)
{
    assert_string_equal(
        check(1, MISS "\n" SET, "")->out,
        "FAIL calls   promise \"atomic\": no order explains these calls, whatever the others did\n"
        "  3  client 1  |-|      set  k \"a\" until T+1s        -> ok\n"
        "  1  client 2      |-|  get  k                 at T  -> miss    no order allows this\n"
        "  T = 1000\n"
        "  Deviation: the store lets a row die a little early.\n"
        "  To accept it: --allow early-expiry\n"
        "  2 calls by 2 clients on 1 key; those above are numbered by line\n");
}

TEST(calls_that_touch_overlap)
{
    check(0, SET GET("'start':2,'end':4,'result':'no'"), "");
}

TEST(an_unreturned_write_may_land_but_a_full_one_may_not)
{
#define SET_B(rest) \
    "{'client':3,'op':'set','key':'k','value':'b','expires':2000,'start':0" rest "}\n"
#define HIT_B GET("'start':5,'end':6,'result':'ok','value':'b'")
    check(0, SET SET_B("") HIT HIT_B, "");
    check(0, SET SET_B(",'end':null,'result':'error'") HIT HIT_B, "");
    check(0, SET SET_B(",'end':0,'result':'error'") HIT HIT_B, "");
    check(1, SET SET_B(",'end':9,'result':'full'") HIT HIT_B, "");
}

#define ON_K(op, start, rest) \
    "{'client':4,'op':'" op "','key':'k','start':" #start ",'end':" #start "," rest "}\n"
#define COUNT(start, total) \
    ON_K("increment", start, "'by':-2,'expires':9000,'now':1000,'result':'ok','total':" #total)
#define EXTEND(owner) \
    ON_K("extend", 3, "'value':'" owner "','expires':6000,'now':1000,'result':'ok'")
#define TOUCH_FOREVER ON_K("touch", 3, "'now':1000,'result':'ok'")
#define GET_AT_5000(result) ON_K("get", 9, "'now':5000,'value':'a','result':'" result "'")

TEST(rows_are_renewed_counted_and_cleared)
{
    check(0, SET EXTEND("a") GET_AT_5000("ok"), "");
    check(1, SET EXTEND("b"), "");
    assert_contains(check(1, SET TOUCH_FOREVER GET_AT_5000("no"), "")->out, "touch  k forever");
    check(0, COUNT(1, -2) ON_K("clear", 2, "'result':'ok'") COUNT(3, -2), "");
    assert_contains(check(1, COUNT(1, -2) COUNT(3, -2), "")->out,
                    "increment  k by -2 until T+8s  at T  -> -2    no order gives this total");
}

TEST(strings_are_compared_whole_and_decoded)
{
    check(0, SET GET("'start':3,'end':4,'result':'ok','value':'\\u0061'"), "");
    check(1, SET GET("'start':3,'end':4,'result':'ok','value':'a\\u0000'"), "");
}

TEST(json_names_the_lines)
{
    check(1, MISS SET, "--format json");
    const char *verdict = NULL;
    int first = 0;
    int second = 0;
    int failing = 0;
    assert_int_equal(json_unpack(shell_json(), "{s:s, s:{s:[ii!], s:i}}", "verdict", &verdict,
                                 "witness", "lines", &first, &second, "culprit", &failing),
                     0);
    assert_string_equal(verdict, "fail");
    assert_true(first == 2 && second == 1 && failing == 1);
}

TEST(a_spent_budget_is_undecided)
{
    assert_contains(check(3, SET HIT, "--budget 1")->out, "raise --budget");
}

TEST(files_as_people_save_them_read_the_same)
{
    check(1,
          "\xef\xbb\xbf" SET " \t\r\n"
          "  {'client':2.0,'op':'GET','key':'k','now':1e3,'start':3,'end':4,'result':'No',"
          "'value':null,'note':[]} \r",
          "");
}

TEST(bad_input_names_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"\n \n", "the history is empty"},
        {SET "{'client':1", "line 2: each line must be one JSON object; at column 11"},
        {"[\n" SET, "no array around them"},
        {"{}\r{}", "and then LF or CRLF"},
        {"{'op':'get','op':'set'}", "duplicate"},
        {"\xff\xfe{", "save it as UTF-8"},
        {"{'op':'put\\u001b'}", "delete_if or prune, not \"put\\x1b\""},
        {"7", "this is not an object"},
        {"{'op':{'op':'get'}}", "or prune, not an object"},
        {"{'op':'get','other':{'client':1}}", "this get has no \"client\""},
        {GET("'start':99999999999999999999"), "must be an integer"},
        {"{'op':'get'}", "this get has no \"client\""},
        {GET("'start':1.5"), "\"start\" must be an integer, not 1.5"},
        {GET("'start':3,'end':2,'result':'no'"), "\"end\" is before \"start\""},
        {GET("'start':3,'end':4"), "has no \"result\""},
        {GET("'start':3,'result':'ok'"), "never returned, so its result cannot be ok"},
        {GET("'start':3,'end':4,'result':'ok'"), "has no \"value\""},
        {GET("'start':3,'end':4,'result':'ok','value':7"), "must be a string, not 7"},
        {"{'client':1,'op':'prune','start':1,'now':1900000000000000}", "whole milliseconds"},
        {"{'client':1,'op':'add','key':'k','value':'','expires':5,'now':5,'start':1}",
         "later than"},
        {ON_K("increment", 1, "'now':1,'result':'ok','by':1"), "has no \"total\""},
        {ON_K("increment", 1, "'now':1,'result':'ok','by':9007199254740993"), "from -2^53 to 2^53"},
        {SET COUNT(3, -2), "line 2: this increment has the key of the set on line 1"},
        {HIT SET HIT, "client 2 starts this call before its call on line 1 ends"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const shell_result *result = check(2, cases[i][0], "--format json");
        assert_contains(result->err, cases[i][1]);
        assert_string_equal(result->out, "");
    }
}

TEST(what_cannot_be_read_or_written_is_refused)
{
    assert_contains(expect_exit(2, "cachetest check absent")->err, "No such file");
    assert_contains(expect_exit(2, "cachetest check .")->err, "Is a directory");
    assert_contains(expect_exit(2, "cachetest check /dev/zero")->err, "at most 16 MiB");
    assert_contains(expect_exit(2, "cachetest check")->err, "one HISTORY");
    assert_contains(check(2, SET, "--html absent/page")->err, "cannot write \"absent/page\"");
    assert_contains(check(2, SET, "--html ./calls")->err, "would overwrite");
    assert_contains(expect_exit(2, "cachetest check - --html calls <calls")->err,
                    "would overwrite");
    expect_exit(0, "cachetest check calls");
}

TEST(hostile_text_stays_text)
{
    const char *out = check(1,
                            "{'client':1,'op':'get','key':'</title><img src=x>\\u001b[2J','now':1,"
                            "'value':'<script&%s\\u202e','start':1,'end':2,'result':'ok'}",
                            "")
                          ->out;
    assert_contains(out, "\"</title><img src=x>\\x1b[2J\"");
    expect_exit(1, "mv calls '<i>\377' && cachetest check '<i>\377' --html page");
    out = expect_exit(0, "cat page")->out;
    assert_true(g_utf8_validate(out, -1, NULL));
    assert_contains(out, "&lt;script&amp;%s\\xe2\\x80\\xae");
    assert_contains(out, "&lt;/title&gt;&lt;img src=x&gt;");
    assert_lacks(out, "<script");
    assert_lacks(out, "<img");
    assert_lacks(out, "<i>");
}

#define CALL(client, op, start, rest)                                                           \
    "{'client':" #client ",'op':'" #op "','key':'j','now':1000,'expires':90000,'start':" #start \
    ",'end':" #start "," rest "}\n"
#define WINS(client, start) CALL(client, add, start, "'value':'" #client "','result':'ok'")

TEST(an_allowed_deviation_is_reported_and_hides_nothing_else)
{
    assert_contains(check(1, WINS(1, 11) WINS(2, 11), "--allow lost-row")->out, "--allow racy-add");
    assert_contains(check(0, WINS(1, 11) WINS(2, 11), "--allow racy-add")->out, "ALLOWED calls");
    check(1, WINS(1, 11) WINS(2, 11) SET MISS, "--allow racy-add");
    check(0, WINS(1, 11) WINS(2, 11) SET MISS,
          "--allow racy-add --allow early-expiry --format json");
    assert_int_equal(json_array_size(json_object_get(shell_json(), "findings")), 2);

    const char *stranger = WINS(1, 11) WINS(2, 11) CALL(3, get, 13, "'value':'z','result':'ok'");
    const char *out = check(1, stranger, "--allow racy-add")->out;
    assert_contains(out, "-> \"z\"");
    assert_lacks(out, "Deviation");
    assert_contains(check(2, SET, "--allow racy")->err, "racy-add, reentrant-add");
}

TEST(a_miss_is_a_hidden_error_only_on_a_line_that_tells_of_a_fault)
{
#define MISS_THEN_HIT(rest) \
    WINS(1, 1) CALL(1, get, 3, "'result':'no'" rest) CALL(1, get, 5, "'value':'1','result':'ok'")
    check(1, MISS_THEN_HIT(""), "--allow error-as-miss --allow lost-row");
    check(0, MISS_THEN_HIT(",'fault':true"), "--allow error-as-miss");
}

TEST(a_row_is_lost_only_after_a_failure_or_a_race)
{
    check(1, WINS(1, 1) CALL(1, get, 5, "'result':'no'"), "--allow lost-row");
    check(0,
          WINS(1, 1) CALL(1, set, 3, "'value':'b','result':'error'")
              CALL(1, get, 5, "'result':'no'"),
          "--allow lost-row");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(a_lawful_history_passes_in_any_order),
        SHELL_TEST(a_failure_is_a_timeline_numbered_by_line),
        SHELL_TEST(calls_that_touch_overlap),
        SHELL_TEST(an_unreturned_write_may_land_but_a_full_one_may_not),
        SHELL_TEST(rows_are_renewed_counted_and_cleared),
        SHELL_TEST(strings_are_compared_whole_and_decoded),
        SHELL_TEST(json_names_the_lines),
        SHELL_TEST(a_spent_budget_is_undecided),
        SHELL_TEST(files_as_people_save_them_read_the_same),
        SHELL_TEST(bad_input_names_the_line_and_the_cause),
        SHELL_TEST(what_cannot_be_read_or_written_is_refused),
        SHELL_TEST(an_allowed_deviation_is_reported_and_hides_nothing_else),
        SHELL_TEST(a_miss_is_a_hidden_error_only_on_a_line_that_tells_of_a_fault),
        SHELL_TEST(a_row_is_lost_only_after_a_failure_or_a_race),
        SHELL_TEST(hostile_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
