/* What the tests of the command share. */
#ifndef CT_TESTS_RUNNING_H
#define CT_TESTS_RUNNING_H

#include "shell.h"

#include <string.h>

#define AWKWARD "\"$BUILD/awkward.so\""
#define RUN_WITH(habit) "HABIT=" habit " cachetest run " AWKWARD " --seed 7 "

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

static inline const char *fitness_for(const char *use)
{
    return text_at(json_object_get(json_object_get(shell_json(), "fit_for"), use), "answer");
}

#endif
