/* The stores to learn from, and the mistakes that docs/stores.md makes in one of them. */
#include "running.h"

#define SIMPLE "reference/stores/simple/"
#define CC "cc -shared -fPIC -I \"$SOURCE/cachetest/include\" -o store.so "

static char *read_source(const char *path)
{
    g_autofree char *whole = g_build_filename(SOURCE_DIR, path, NULL);
    char *text;
    assert_true(g_file_get_contents(whole, &text, NULL, NULL));
    return text;
}

static void assert_passes_and_names_each_promise(const char *path, const char *libraries)
{
    expect_exit(0, CC "-O2 \"$SOURCE/%s\" %s", path, libraries);
    expect_exit(0, "cachetest run ./store.so --depth quick --format json");
    g_autofree char *source = read_source(path);
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(shell_json(), "cases"), i, each) {
        const char *id = text_at(each, "id");
        g_autofree char *mark = g_strdup_printf("[%.*s]", (int)strcspn(id, "/"), id);
        if (g_str_equal(text_at(each, "status"), "pass") && !strstr(source, mark))
            fail_msg("%s passes %s, but no line says %s", path, id, mark);
    }
}

TEST(memory_passes_and_names_each_promise)
{
    assert_passes_and_names_each_promise(SIMPLE "memory.c", "");
    assert_string_equal(fitness_for("locks-in-one-process"), "yes");
}

TEST(sqlite_passes_and_names_each_promise)
{
    assert_passes_and_names_each_promise(SIMPLE "sqlite.c", "-lsqlite3");
    assert_string_equal(fitness_for("locks-across-instances"), "yes");
}

TEST(the_tuned_stores_need_no_other_flags)
{
    expect_exit(0, CC "-fsyntax-only -Werror -I \"$SOURCE/reference/include\""
                      " \"$SOURCE\"/reference/stores/{memory,sqlite}.c");
}

static void assert_mistake_fails(const char *right, const char *wrong, const char *id)
{
    g_autofree char *source = read_source(SIMPLE "sqlite.c");
    g_autoptr(GString) changed = g_string_new(source);
    assert_int_equal(g_string_replace(changed, right, wrong, 0), 1);
    write_file("store.c", changed->str);
    expect_exit(0, CC "store.c -lsqlite3");
    expect_exit(1, "cachetest run ./store.so --seed 1 --no-shrink --only %s", id);
}

TEST(each_mistake_in_the_manual_fails_the_case_that_is_quoted)
{
    g_autofree char *page = read_source("docs/stores.md");
    g_auto(GStrv) sections = g_strsplit(page, "```diff\n", 0);
    assert_true(g_strv_length(sections) > 1);
    for (char **section = sections + 1; *section; section++) {
        char right[200], wrong[200], id[80];
        assert_int_equal(
            sscanf(*section, "-%199[^\n] +%199[^\n] ``` ```text FAIL %79s", right, wrong, id), 3);
        assert_mistake_fails(right, wrong, id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(memory_passes_and_names_each_promise),
        SHELL_TEST(sqlite_passes_and_names_each_promise),
        SHELL_TEST(the_tuned_stores_need_no_other_flags),
        SHELL_TEST(each_mistake_in_the_manual_fails_the_case_that_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
