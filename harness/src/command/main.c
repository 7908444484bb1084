#include "command/commands.h"
#include "report/stale.h"
#include "terminal/cli.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *operands;
    const char *summary;
} commands[] = {
    {"run", command_run, "STORE", "check every promise that applies to a store"},
    {"fuzz", command_fuzz, "STORE", "search for calls that break a promise, and shrink them"},
    {"replay", command_replay, "STORE FILE", "run a finding again, or a folder of them"},
    {"check", command_check, "HISTORY", "judge a recorded history of concurrent calls"},
    {"bench", command_bench, "STORE", "time a store beside the reference store of its kind"},
    {"new", command_new, "DIR", "write a small working store to start from"},
    {"list", command_list, "[GLOB]", "list the cases"},
    {"explain", command_explain, "CASE-OR-PROMISE", "say what it holds a store to"},
    {NULL, NULL, NULL, NULL},
};

static void print_usage(FILE *out)
{
    fputs("cachetest searches a cache store for faults, and shows the few calls that prove one.\n\n"
          "Usage:\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  cachetest %-7s %-16s %s\n", command->name, command->operands,
                command->summary);
    fputs("\nSTORE is a bundled name (memory, sqlite, postgres, mysql, redis), the path of a\n"
          "plug-in, or --exec 'COMMAND' for a store in another language.\n\n"
          "Exit status: 0 every promise kept, 1 one broken, 2 nothing judged, 3 undecided.\n"
          "See cachetest COMMAND --help for its options.\n",
          out);
}

static void let_the_write_fail(int signal G_GNUC_UNUSED)
{
}

static int run_command(const struct command *command, int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_autofree char *name = g_strconcat("cachetest ", command->name, NULL);
    g_set_prgname(name);
    /* Unlike SIG_IGN, a handler is not handed down to the store. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = let_the_write_fail}, NULL);
    remove_stale_reports(argv);
    int status = command->run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cli_refuse("cannot write to standard output: %s", g_strerror(errno));
    return status == EXIT_BROKEN ? EXIT_BROKEN : EXIT_NOT_JUDGED;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_NOT_JUDGED;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_usage(stdout);
        return EXIT_KEPT;
    }
    if (!strcmp(word, "--version")) {
        puts("cachetest " CACHETEST_VERSION);
        return EXIT_KEPT;
    }
    /* The store's own process, which keeps the "C" locale that every C program starts with. */
    if (!strcmp(word, "serve"))
        return command_serve(argc - 1, argv + 1);
    for (const struct command *command = commands; command->name; command++) {
        if (g_ascii_strcasecmp(word, command->name) == 0)
            return run_command(command, argc - 1, argv + 1);
    }
    return cli_refuse("there is no command \"%s\"; see cachetest --help", word);
}
