/* The proxy, against children scripted in the shell. */
#include "base/base.h"
#include "contract/name.h"
#include "exec/exec.h"
#include "shell.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a script, `hear` takes a call and sets $id, and `say FIELDS [ID]` replies. */
#define WORDS                                                                                  \
    "hear() { read -r line || exit; printf '%s\\n' \"$line\" >>heard; id=${line##*:}; "        \
    "id=${id%\\}}; }; say() { printf '{\"id\":%s,%s}\\n' \"${2:-$id}\" \"$1\"; }; "            \
    "ok='\"result\":\"ok\"'; all='\"get\",\"set\",\"add\",\"delete\",\"delete_if\",\"prune\"," \
    "\"drop\"'; greet() { hear; say "                                                          \
    "\"$ok\"',\"protocol\":1,\"name\":\"sh\",\"methods\":['\"$1]$2\"; }; "
#define OPENED WORDS "greet \"$all\"; hear; say \"$ok\"; "

static const cache_key key = {{0x00, 0xff, 0x1a}};
static const cache_config config = {.space = "ct_a", .dir = "/d \"q\"", .target = "caf\xc3\xa9"};
static const cache_driver *driver;
static void *store;

static void leave_a_note(const char *message)
{
    write_file("fatal", message);
    _exit(42);
}

static void start(const char *script)
{
    char error[512];
    driver = exec_driver(script, 7, leave_a_note, error, sizeof error);
    if (!driver)
        fail_msg("%s", error);
    else
        assert_int_equal(driver->open(&(cache_call){0}, &config, &store), CACHE_OK);
}

static void stop(void)
{
    driver->close(store);
    exec_stop();
}

static void append(void *user, const void *data, size_t size)
{
    g_string_append_len(user, data, (gssize)size);
}

TEST(every_call_is_sent_as_documented)
{
    start(OPENED "while hear; do say \"$ok\"',\"value\":\"aGk=\"'; done");
    cache_call call = {.timeout_ms = 250};
    cache_value value = {(const uint8_t *)"a\0\xff", 3};
    g_autoptr(GString) got = g_string_new(NULL);
    assert_int_equal(driver->get(store, &call, &key, 5, (cache_sink){append, got}), CACHE_OK);
    assert_string_equal(got->str, "hi");
    driver->set(store, &call, &key, value, 7258118400000);
    driver->add(store, &call, &key, (cache_value){value.data, 0}, 9, 8);
    driver->delete_key(store, &call, &key);
    driver->delete_if(store, &call, &key, value);
    driver->prune(store, &call, 6);
    driver->drop(&call, &(cache_config){.space = "ct_b", .dir = "/d"});
    stop();

    assert_string_equal(
        expect_exit(0, "sed -E 's/00ff1a0{58}/K/; s/\"handle\":[0-9]+/H/' heard | tr '\"' \"'\"")
            ->out,
        "{'op':'hello','protocol':1,'seed':7,'id':0}\n"
        "{'op':'open',H,'timeout_ms':0,'space':'ct_a','dir':'/d "
        "\\'q\\'','target':'caf\\u00E9','id':1}\n"
        "{'op':'get',H,'timeout_ms':250,'key':'K','now':5,'id':2}\n"
        "{'op':'set',H,'timeout_ms':250,'key':'K','value':'YQD/','expires':7258118400000,'id':3}\n"
        "{'op':'add',H,'timeout_ms':250,'key':'K','value':'','expires':9,'now':8,'id':4}\n"
        "{'op':'delete',H,'timeout_ms':250,'key':'K','id':5}\n"
        "{'op':'delete_if',H,'timeout_ms':250,'key':'K','value':'YQD/','id':6}\n"
        "{'op':'prune',H,'timeout_ms':250,'now':6,'id':7}\n"
        "{'op':'drop','timeout_ms':250,'space':'ct_b','dir':'/d','target':null,'id':8}\n"
        "{'op':'close',H,'timeout_ms':0,'id':9}\n");
}

TEST(renewals_counters_and_names_are_sent_as_documented)
{
    start(WORDS "greet '\"extend\",\"touch\",\"increment\",\"clear\"'; hear; "
                "say \"$ok\"',\"traits\":{\"text_keys\":true}'; "
                "while hear; do say \"$ok\"',\"total\":-9007199254740992'; done");
    cache_call call = {0};
    cache_key named;
    assert_true(ct_key_for_name(&(ct_name){4, "\xc3\xa9\0/"}, &named));
    int64_t total = 0;
    driver->extend(store, &call, &named, (cache_value){(const uint8_t *)"a", 1}, 9, 8);
    driver->touch(store, &call, &named, CACHE_NEVER, 8);
    driver->increment(store, &call, &named, -3, 9, 8, &total);
    driver->clear(store, &call);
    stop();

    assert_int_equal(total, -(INT64_C(1) << 53));
    assert_string_equal(
        expect_exit(0,
                    "sed -nE '3,6s/\"handle.*ms\":0(,\"key\":\"\\w+\")?/H/p' heard | tr '\"' \"'\"")
            ->out,
        "{'op':'extend',H,'name':'\\u00E9\\u0000/','value':'YQ==','expires':9,'now':8,'id':2}\n"
        "{'op':'touch',H,'name':'\\u00E9\\u0000/','now':8,'id':3}\n"
        "{'op':'increment',H,'name':'\\u00E9\\u0000/','by':-3,'expires':9,'now':8,'id':4}\n"
        "{'op':'clear',H,'id':5}\n");
}

TEST(the_driver_is_what_the_child_says)
{
    start(WORDS "greet '\"get\",\"set\",\"delete\"'; hear; "
                "say \"$ok\"',\"traits\":{\"evicts\":true,\"capacity\":9}'; hear; say \"$ok\"");
    assert_string_equal(driver->name, "sh");
    assert_true(driver->get && driver->set && driver->delete_key);
    assert_false(driver->add || driver->delete_if || driver->prune || driver->drop);
    cache_traits traits = {0};
    driver->describe(store, &traits);
    assert_int_equal(traits.flags, CACHE_EVICTS);
    assert_int_equal(traits.capacity, 9);
    stop();
}

TEST(results_pass_through_unjudged)
{
    start(OPENED "for r in '\"full\"' '\"error\"' '\"error\",\"error\":\"down\"' '\"ok\"'; do "
                 "hear; say '\"result\":'$r; done");
    cache_call call = {0};
    assert_int_equal(driver->delete_key(store, &call, &key), CACHE_FULL);
    assert_int_equal(driver->delete_key(store, &call, &key), CACHE_ERROR);
    assert_string_equal(call.error, "");
    assert_int_equal(driver->delete_key(store, &call, &key), CACHE_ERROR);
    assert_string_equal(call.error, "down");
    stop();
}

TEST(blank_lines_marks_and_carriage_returns_mean_nothing)
{
    start(OPENED "hear; printf '\\357\\273\\277\\r\\n\\n  {\"id\":2,'; sleep 0.05; "
                 "printf '\"result\":\"no\"}\\r\\n'; hear; say \"$ok\"");
    assert_int_equal(driver->delete_key(store, &(cache_call){0}, &key), CACHE_NO);
    stop();
}

static void *get_at(void *now)
{
    GString *got = g_string_new(NULL);
    driver->get(store, &(cache_call){0}, &key, *(cache_time *)now, (cache_sink){append, got});
    return g_string_free(got, FALSE);
}

/* Makes three calls at once, each of which must get its own "now" as its value. */
static void race_three_gets(void)
{
    cache_time nows[] = {1, 2, 3};
    pthread_t threads[CT_COUNT(nows)];
    for (size_t i = 0; i < CT_COUNT(nows); i++)
        pthread_create(&threads[i], NULL, get_at, &nows[i]);
    for (size_t i = 0; i < CT_COUNT(nows); i++) {
        g_autofree void *got = NULL;
        pthread_join(threads[i], &got);
        assert_int_equal(g_ascii_strtoll(got, NULL, 10), nows[i]);
    }
}

#define ECHO_NOW                                                      \
    "echo_now() { now=${line##*now\\\":}; say \"$ok\"',\"value\":\"'" \
    "$(echo ${now%%,*} | base64)'\"'; }; "

TEST(a_concurrent_child_may_answer_in_any_order)
{
    start(WORDS ECHO_NOW "greet \"$all\" ',\"concurrent\":true'; hear; say \"$ok\"; "
                         "for i in 1 2 3; do hear; echo_now >>replies; done; tac replies; "
                         "hear; say \"$ok\"");
    race_three_gets();
    stop();
}

TEST(any_other_child_gets_one_call_at_a_time)
{
    start(OPENED ECHO_NOW "for i in 1 2 3; do hear; timeout 0.1 cat >>early; echo_now; done; "
                          "hear; say \"$ok\"");
    race_three_gets();
    stop();
    assert_string_equal(expect_exit(0, "cat early")->out, "");
}

TEST(stopping_lets_the_child_finish)
{
    start(OPENED "hear; say \"$ok\"; cat; sleep 0.1; touch finished");
    stop();
    expect_exit(0, "test -e finished");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(a_command_that_is_no_bridge_is_refused)
{
    static const char *const examples[][2] = {
        {"./absent 2>/dev/null", "exited with status 127 (not found)"},
        {"true", "exited with status 0"},
        {"cat", "\"result\" must be"},
        {"echo 'Starting up'", "printed `Starting up`, which is not a reply"},
        {"printf 'Password: '; exec sleep 60", "printed `Password: `"},
        {WORDS "hear; say \"$ok\"", "needs \"protocol\", \"name\" and \"methods\""},
        {WORDS "hear; say \"$ok\" 4", "answered hello with id 4"},
        {WORDS "hear; say '\"result\":\"error\",\"error\":\"too old\"'", "refused hello: too old"},
        {WORDS "greet \"$all\" | sed 's/col\":1/col\":2/'", "speaks protocol 2"},
    };
    for (size_t i = 0; i < CT_COUNT(examples); i++) {
        char error[512] = "";
        assert_null(exec_driver(examples[i][0], 7, leave_a_note, error, sizeof error));
        assert_contains(error, examples[i][1]);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    }
}

TEST(a_child_that_misbehaves_is_fatal)
{
    static const char *const examples[][2] = {
        {OPENED "hear; printf 'debug \\033[2J\\n'", "printed `debug \\x1b[2J`"},
        {OPENED "hear; echo '{\"level\":\"info\"}'", "\"id\" must be there"},
        {OPENED "hear; say \"$ok\" 77", "id 77, which was never sent, while id 2 was waiting"},
        {OPENED "hear; say \"$ok\" 1", "id 1, which it had answered already"},
        {OPENED "hear; say \"$ok\"", "\"ok\" and no \"value\""},
        {OPENED "hear; printf '{'; exec cat /dev/zero", "the line is over 128 MiB long"},
        {OPENED "hear; printf '{\"id\"'; exit 3", "status 3 in the middle of a line"},
        {OPENED "hear; kill -KILL $$", "killed by SIGKILL"},
        {OPENED "hear; exec >&-; hear", "closed its standard output"},
        {WORDS "greet \"$all\"; hear; exec <&-; say \"$ok\"; exit 5", "exited with status 5"},
    };
    for (size_t i = 0; i < CT_COUNT(examples); i++) {
        pid_t pid = fork();
        if (pid == 0) {
            start(examples[i][0]);
            g_free(get_at(&(cache_time){1}));
            _exit(0);
        }
        int status = 0;
        waitpid(pid, &status, 0);
        assert_int_equal(status, W_EXITCODE(42, 0));
        assert_contains(expect_exit(0, "cat fatal")->out, examples[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(every_call_is_sent_as_documented),
        SHELL_TEST(renewals_counters_and_names_are_sent_as_documented),
        SHELL_TEST(the_driver_is_what_the_child_says),
        SHELL_TEST(results_pass_through_unjudged),
        SHELL_TEST(blank_lines_marks_and_carriage_returns_mean_nothing),
        SHELL_TEST(a_concurrent_child_may_answer_in_any_order),
        SHELL_TEST(any_other_child_gets_one_call_at_a_time),
        SHELL_TEST(stopping_lets_the_child_finish),
        SHELL_TEST(a_command_that_is_no_bridge_is_refused),
        SHELL_TEST(a_child_that_misbehaves_is_fatal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
