/* What every subcommand shares: exit statuses, option parsing and talking to a person. */
#ifndef CT_CLI_H
#define CT_CLI_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    EXIT_KEPT = 0,
    EXIT_BROKEN = 1,
    EXIT_NOT_JUDGED = 2,
    EXIT_UNDECIDED = 3
};

typedef struct cli_usage {
    const char *operands; /* "STORE FILE" */
    const char *summary;  /* above the options */
    const char *examples; /* below them, or NULL */
    const GOptionEntry *options;
    const GOptionEntry *more_options; /* or NULL */
} cli_usage;

/* Takes the options out of the arguments, leaving the subcommand's name and its operands. */
bool cli_parse(const cli_usage *usage, int *argc, char ***argv);

/* Prints "cachetest: ..." to standard error, and returns EXIT_NOT_JUDGED. */
int cli_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, for a function that says whether all is well: it is not. */
#define cli_reject(...) (cli_refuse(__VA_ARGS__), false)

/*
 * Each trims an option's text and reads it, or says what is wrong with it. NULL text leaves the
 * result alone. The choices end with NULL.
 */
bool cli_number(const char *option, char *text, guint64 least, guint64 most, guint64 *number);
bool cli_choice(const char *option, char *text, const char *const *choices, int *index);

/*
 * Whether the option's file can be written without loss to any of the other files, of which some
 * may be NULL; if not, says why. Touches nothing. A NULL path is fine.
 */
bool cli_can_write(const char *option, const char *path, const char *const *others, size_t count);

/* Opens a file to write, and closes it. Each says why if it fails. */
FILE *cli_create(const char *path);
bool cli_close(FILE *out, const char *path);

/* Returns NULL, having said why, if the file cannot be read or is over the limit. */
GBytes *cli_read_file(const char *path, size_t limit);

/* A file's text without its byte order mark, from UTF-8 or UTF-16; NULL if it is not text. */
char *cli_as_utf8(const char *text, size_t size);

/* For "%u call%s". */
#define CLI_COUNTED(count) (count), (count) == 1 ? "" : "s"

bool cli_wants_colour(FILE *stream);

/* "FAIL", for standard output. */
const char *cli_fail_label(void);

/* Valid UTF-8 in which no character but a newline controls a terminal or upsets XML. */
char *cli_printable(const char *text);

/* The word as a shell would need it typed: quoted only if it must be. */
char *cli_shell_word(const char *word);

/* A path under the prefix that the command runs from, such as CACHETEST_DATA_DIR "/bridges". */
char *cli_installed_path(const char *relative);

/* From now on, a reader that leaves early, as head does, cannot keep files from being written. */
void cli_outlive_reader(void);

#endif
