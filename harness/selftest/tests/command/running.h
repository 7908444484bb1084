/* What the tests of the command share. */
#ifndef CT_TESTS_RUNNING_H
#define CT_TESTS_RUNNING_H

#include "shell.h"

#include <string.h>

#define AWKWARD "\"$BUILD/awkward.so\""
#define RUN_WITH(habit) "HABIT=" habit " cachetest run " AWKWARD " --seed 7 "
#define ZOO(name) "CACHETEST_SPECIMEN=" name " cachetest run \"$BUILD/zoo/zoo.so\" --seed 7 "

/* A case of the latest command's JSON report. */
static inline json_t *reported_case(const char *id)
{
    size_t i;
    json_t *each;
    json_array_foreach (json_object_get(shell_json(), "cases"), i, each) {
        if (strcmp(text_at(each, "id"), id) == 0)
            return each;
    }
    fail_msg("the report has no case %s", id);
    return NULL;
}

static inline json_t *reported_findings(void)
{
    return json_object_get(shell_json(), "findings");
}

/* Such as a case's "programs", "planned". */
static inline json_int_t number_at(json_t *object, const char *key, const char *inner_key)
{
    json_t *number = json_object_get(json_object_get(object, key), inner_key);
    assert_true(json_is_integer(number));
    return json_integer_value(number);
}

static inline const char *fitness_for(const char *use)
{
    return text_at(json_object_get(json_object_get(shell_json(), "fit_for"), use), "answer");
}

#endif
