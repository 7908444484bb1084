/* Runs commands as a user would: through the shell, in an empty folder, with cachetest on PATH. */
#ifndef CT_TESTS_SHELL_H
#define CT_TESTS_SHELL_H

#include "testing.h"

#include <glib.h>
#include <jansson.h>

/* The latest command's outcome. It lasts until the next command. */
typedef struct shell_result {
    int status; /* 128 and the signal's number, if one ended it */
    char *out;
    char *err;
} shell_result;

/*
 * cmocka fixtures: enter a new folder, and remove it. Commands see it as their working folder,
 * its subfolder tmp as $TMPDIR, and the two trees as $SOURCE and $BUILD.
 */
int shell_setup(void **state);
int shell_teardown(void **state);
#define SHELL_TEST(test) cmocka_unit_test_setup_teardown(test, shell_setup, shell_teardown)

/* Fails the test, showing what the command printed, unless it exits with the status. */
const shell_result *expect_exit(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
const shell_result *shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The latest command's standard output, which must be JSON. It lasts until the next command. */
json_t *shell_json(void);

/* The object's member, which must be a string. */
const char *text_at(json_t *object, const char *key);

void write_file(const char *path, const char *text);
void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);
void assert_no_scratch_is_left(void);

#endif
