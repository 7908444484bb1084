#include "command/store_options.h"

#include "supervisor/secrets.h"
#include "supervisor/session.h"
#include "terminal/deviations.h"

#include <string.h>

static const char *const bundled[] = {"memory", "sqlite",       "postgres", "mysql",
                                      "redis",  "redis-recipe", NULL};

static bool is_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *bundled_plugin(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *relative = g_strdup_printf(CACHETEST_PLUGIN_DIR "/%s.so", lower);
    g_autofree char *installed = cli_installed_path(relative);
    return !strchr(name, '/') && is_file(installed) ? g_steal_pointer(&installed) : NULL;
}

static char *find_plugin(const char *store)
{
    char *installed = bundled_plugin(store);
    if (installed)
        return installed;
    g_autofree char *name = g_ascii_strdown(store, -1);
    g_autofree char *list = g_strjoinv(", ", (char **)bundled);
    g_autofree char *shown = secrets_masked(store);
    if (g_str_has_suffix(store, ".c") && is_file(store))
        cli_refuse("%s is source; build it first: cc -O2 -shared -fPIC %s -o store.so", shown,
                   shown);
    else if (is_file(store))
        return g_canonicalize_filename(store, NULL);
    else if (g_strv_contains(bundled, name))
        cli_refuse("this cachetest was built without the %s store's client library", name);
    else if (g_file_test(store, G_FILE_TEST_EXISTS))
        cli_refuse("%s is not a plug-in: it is a folder or a device", shown);
    else if (!strchr(store, '/'))
        cli_refuse("there is no file or bundled store \"%s\"; those bundled are %s", shown, list);
    else
        cli_refuse("cannot load %s: no such file", shown);
    return NULL;
}

static bool take_store(subject *store, int *argc, char **argv)
{
    if (store->exec)
        return *g_strchug(store->exec) || cli_reject("--exec takes a command");
    if (*argc < 2)
        return cli_reject("which store? Name a plug-in or a bundled store, or use --exec");
    store->store = g_strdup(argv[1]);
    memmove(argv + 1, argv + 2, (size_t)(--*argc - 1) * sizeof *argv);
    store->plugin = find_plugin(store->store);
    return store->plugin;
}

static bool can_run(const subject *store)
{
    size_t limit = sizeof((ct_settings *)NULL)->target - 1;
    if (store->target && strlen(store->target) > limit)
        return cli_reject("--target takes at most %zu bytes", limit);
    if (store->valgrind && store->exec)
        return cli_reject("--valgrind is for plug-ins; put valgrind in the --exec command");
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    return !store->valgrind || valgrind || cli_reject("--valgrind needs valgrind on the PATH");
}

bool subject_parse(subject *store, cli_usage usage, int *argc, char ***argv)
{
    g_autofree char *seed_text = NULL;
    g_autofree char *hang_text = NULL;
    g_autofree char *workers_text = NULL;
    g_auto(GStrv) allowed = NULL;
    *store = (subject){.depth = CT_STANDARD};
    const GOptionEntry options[] = {
        {"exec", 0, 0, G_OPTION_ARG_FILENAME, &store->exec,
         "In place of STORE: start a store in another language", "COMMAND"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &store->target,
         "Passed to the store's open: a path, a URL, options", "TEXT"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &seed_text, "Repeat a run's random choices", "N"},
        {"partial", 0, 0, G_OPTION_ARG_NONE, &store->partial,
         "Accept a store without add or delete_if, or with only those", NULL},
        ALLOW_OPTION(&allowed),
        {"timeout", 0, 0, G_OPTION_ARG_STRING, &hang_text,
         "Take a call that lasts this long for a hang (15)", "SECONDS"},
        {"jobs", 0, 0, G_OPTION_ARG_STRING, &workers_text,
         "Run this many cases at once, each in its own process (2)", "N"},
        {"valgrind", 0, 0, G_OPTION_ARG_NONE, &store->valgrind,
         "Run the store under memcheck, whose errors then fail it", NULL},
        {"verbose", 0, 0, G_OPTION_ARG_NONE, &store->verbose,
         "Show every call, and what the store prints, on standard error", NULL},
        {"keep", 0, 0, G_OPTION_ARG_NONE, &store->keep,
         "Keep the store's folder as each case left it, and say where", NULL},
        G_OPTION_ENTRY_NULL};
    usage.more_options = options;

    guint64 seed = (guint64)g_random_int_range(1, 1000000);
    guint64 hang = 0;
    guint64 workers = 0;
    if (!cli_parse(&usage, argc, argv) || !cli_number("--seed", seed_text, 0, G_MAXINT64, &seed) ||
        !cli_number("--timeout", hang_text, 1, 86400, &hang) ||
        !cli_number("--jobs", workers_text, 1, SESSION_WORKER_LIMIT, &workers) ||
        !read_allowed(allowed, &store->allowed))
        return false;
    store->seed = seed;
    store->hang_s = (int64_t)hang;
    store->workers = (unsigned)workers;
    return can_run(store) && take_store(store, argc, *argv);
}

bool subject_accept_disruptions(subject *store, char *recover_text)
{
    guint64 recover = USUAL_RECOVER_S;
    if (!cli_number("--recover", recover_text, 0, 86400, &recover))
        return false;
    store->recover_s = (int64_t)recover;
    if (!store->disrupt)
        return !recover_text || cli_reject("--recover goes with --disrupt");
    for (char **command = store->disrupt; *command; command++) {
        if (!*g_strstrip(*command))
            return cli_reject("--disrupt takes a command");
    }
    return g_strv_length(store->disrupt) <= CT_DISRUPTION_LIMIT ||
           cli_reject("--disrupt may be given at most %d times", CT_DISRUPTION_LIMIT);
}

bool subject_is_only_operand(const subject *store, int argc, char **argv)
{
    if (argc == 1)
        return true;
    g_autofree char *extra = secrets_masked(argv[1]);
    if (store->exec)
        return cli_reject("\"%s\" is left over: --exec takes the place of STORE, and its whole "
                          "command in quotes",
                          extra);
    return cli_reject("\"%s\" is left over: %s takes one store. Quote a glob, and put --target "
                      "before an address",
                      extra, argv[0]);
}

bool has_every_method(report *r)
{
    const store_facts *facts = &r->facts;
    if (r->store->partial || (facts->has[CT_ADD] && facts->has[CT_DELETE_IF]))
        return true;
    g_autofree char *message =
        g_strdup_printf("it has no %s; if it is only meant as a cache, use --partial",
                        facts->has[CT_ADD] ? "delete_if" : "add");
    case_report *c = report_add_lone(r, facts->has[CT_ADD] ? "owner" : "add", facts->name, FAILED,
                                     message, NULL);
    c->outcome.failure.violation = CT_MISSING_METHOD;
    c->outcome.failure.needs_locks = true;
    return false;
}
