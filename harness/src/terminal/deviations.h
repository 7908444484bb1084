/* Deviations on the command line, and in what it prints. */
#ifndef CT_TERMINAL_DEVIATIONS_H
#define CT_TERMINAL_DEVIATIONS_H

#include "contract/deviation.h"
#include "terminal/cli.h"

/* clang-format off */
#define ALLOW_OPTION(names) \
    {"allow", 0, 0, G_OPTION_ARG_STRING_ARRAY, names, \
     "Report this deviation, but do not fail for it; may be repeated", "NAME"}
/* clang-format on */

/* Reads what that option left, or says what is wrong with it. */
bool read_allowed(char *const *names, ct_deviations *allowed);

/* What the deviation is, and the flag that accepts it, indented by two. Nothing for none. */
void print_deviation(FILE *out, ct_deviation deviation, bool is_allowed);

#endif
