#include "terminal/deviations.h"

bool read_allowed(char *const *names, ct_deviations *allowed)
{
    char problem[400];
    for (; names && *names; names++) {
        if (!ct_deviations_read(*names, allowed, problem, sizeof problem))
            return cli_reject("--allow %s", problem);
    }
    return true;
}

void print_deviation(FILE *out, ct_deviation deviation, bool is_allowed)
{
    if (deviation)
        fprintf(out, "  Deviation: the store %s.\n  %s: --allow %s\n",
                ct_deviation_rows[deviation].habit, is_allowed ? "Accepted by" : "To accept it",
                ct_deviation_name(deviation));
}
