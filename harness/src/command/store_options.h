/* The options of every subcommand that runs a store. */
#ifndef CT_STORE_OPTIONS_H
#define CT_STORE_OPTIONS_H

#include "report/report.h"
#include "terminal/cli.h"

/*
 * Parses the usage's own options and the store's, and takes STORE out of the operands. Returns
 * false, having said why, if they are wrong. The subject is to be cleared either way.
 */
bool subject_parse(subject *store, cli_usage usage, int *argc, char ***argv);

/* For the subcommands that take --disrupt. The text is read by subject_accept_disruptions. */
#define DISRUPT_OPTIONS(store, recover_text)                                    \
    {"disrupt",                                                                 \
     0,                                                                         \
     0,                                                                         \
     G_OPTION_ARG_FILENAME_ARRAY,                                               \
     &(store)->disrupt,                                                         \
     "Run COMMAND begin, then COMMAND end, as clients work; may be repeated",   \
     "COMMAND"},                                                                \
    {                                                                           \
        "recover", 0, 0, G_OPTION_ARG_STRING, recover_text,                     \
            "The handles must work this long after COMMAND end (30)", "SECONDS" \
    }

/* Returns false, having said why, if they are wrong. */
bool subject_accept_disruptions(subject *store, char *recover_text);

/* Whether subject_parse has left no operand. If it has, says which. */
bool subject_is_only_operand(const subject *store, int argc, char **argv);

/* The file of the bundled store with this name, in any letter case; or NULL. */
char *bundled_plugin(const char *name);

/* Whether the store has add and delete_if, or is let off; if not, reports that as a failure. */
bool has_every_method(report *r);

#endif
