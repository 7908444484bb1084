/* The AFL++ engine: afl-fuzz runs a fuzz target, and what it saves is taken up as an input. */
#include "base/folders.h"
#include "campaign/engines.h"
#include "target/target.h"
#include "terminal/cli.h"
#include "terminal/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define STARTERS CACHETEST_DATA_DIR "/afl"

enum {
    TICK_US = 50000,
    PARTING_TICKS = 60,
    SHOWN_OF_THE_LOG = 1500
};

typedef struct swarm {
    campaign *c;
    char *folder; /* for the spaces, the log, and what afl-fuzz keeps */
    GPid pids[SESSION_WORKER_LIMIT];
    size_t running;
    bool failed;
} swarm;

/* The paths under the folder that match the pattern, in order. */
static GStrv paths_in(const char *folder, const char *pattern)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    for (const char *letter = folder; *letter; letter++)
        g_string_append_printf(whole, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
    g_string_append_printf(whole, "/%s", pattern);

    glob_t matches;
    glob(whole->str, GLOB_BRACE, NULL, &matches);
    GStrv paths = g_strdupv(matches.gl_pathc ? matches.gl_pathv : (char *[]){NULL});
    globfree(&matches);
    return paths;
}

static int try_inputs(campaign *c, const char *folder, const char *pattern)
{
    g_auto(GStrv) inputs = paths_in(folder, pattern);
    int status = EXIT_KEPT;
    for (char **input = inputs; *input && status == EXIT_KEPT; input++)
        status = search_input(c, *input, NULL);
    return status;
}

/*
 * The main instance runs the CmpLog build, if there is one, and leaves inputs untrimmed for it to
 * aim at. It is not given as -c PATH, for which AFL++ 4.04 starts the target a second time.
 */
static GStrv command_for(const swarm *w, unsigned number)
{
    const subject *store = w->c->store;
    int64_t seconds = (w->c->deadline_us - ct_elapsed_us()) / G_USEC_PER_SEC + 1;
    g_autofree char *seeds = cli_installed_path(STARTERS "/seeds");
    g_autofree char *dictionary = cli_installed_path(STARTERS "/programs.dict");
    g_autofree char *out = g_build_filename(w->folder, "out", NULL);
    g_autofree char *cmplog = g_strconcat(store->plugin, ".cmplog", NULL);
    g_autofree char *numbers = g_strdup_printf(
        "%s %u -s %" PRIu64 " -V %" PRId64 " -t %" PRId64 " -G %d", number == 0 ? "-M" : "-S",
        number, (store->seed + number) % G_MAXINT32, MAX(seconds, 1),
        (store->hang_s ? store->hang_s : SESSION_USUAL_HANG_S) * CT_SECOND, FUZZ_INPUT_LIMIT);
    g_auto(GStrv) options = g_strsplit(numbers, " ", -1);

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "afl-fuzz", "-i", seeds, "-x", dictionary, "-o", out, NULL);
    g_strv_builder_addv(words, (const char **)options);
    if (number == 0 && access(cmplog, X_OK) == 0)
        g_strv_builder_add_many(words, "-c", "0", "--", cmplog, NULL);
    else
        g_strv_builder_add_many(words, "--", store->plugin, NULL);
    return g_strv_builder_end(words);
}

static GStrv environment_for(const swarm *w)
{
    /* A CI machine cannot be tuned as afl-fuzz would like. */
    static const char *const switches[] = {"AFL_NO_UI", "AFL_TRY_AFFINITY", "AFL_SKIP_CPUFREQ",
                                           "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"};
    const char *target = w->c->store->target;
    GStrv variables = g_environ_setenv(g_get_environ(), "TMPDIR", w->folder, TRUE);
    for (size_t i = 0; i < CT_COUNT(switches); i++)
        variables = g_environ_setenv(variables, switches[i], "1", TRUE);
    /* afl-fuzz refuses or misses crashes unless it sets these itself. */
    static const char *const its_own[] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"};
    for (size_t i = 0; i < CT_COUNT(its_own); i++)
        variables = g_environ_unsetenv(variables, its_own[i]);
    char tolerated[200];
    ct_deviations_text(tolerated, sizeof tolerated, w->c->tolerated, " ");
    variables = g_environ_setenv(variables, FUZZ_ALLOW_VARIABLE, tolerated, TRUE);
    return target ? g_environ_setenv(variables, FUZZ_TARGET_VARIABLE, target, TRUE)
                  : g_environ_unsetenv(variables, FUZZ_TARGET_VARIABLE);
}

static void become_fuzzer(void *unused)
{
    (void)unused;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool start(swarm *w, const char *log_path)
{
    g_auto(GStrv) variables = environment_for(w);
    g_autoptr(GError) error = NULL;
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    for (unsigned i = 0; i < MAX(campaign_workers(w->c), 2) && !error; i++) {
        g_auto(GStrv) command = command_for(w, i);
        w->running += g_spawn_async_with_fds(
            NULL, command, variables, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
            become_fuzzer, NULL, &w->pids[i], -1, log, log, &error);
    }
    close(log);
    return !error || cli_reject("cannot start AFL++: %s", error->message);
}

static void tick(swarm *w)
{
    ct_sleep_us(TICK_US);
    for (size_t i = 0; i < CT_COUNT(w->pids); i++) {
        int status;
        if (w->pids[i] && waitpid(w->pids[i], &status, WNOHANG) > 0) {
            w->failed |= status != 0;
            w->pids[i] = 0;
            w->running--;
        }
    }
}

static void signal_all(const swarm *w, int signal)
{
    for (size_t i = 0; i < CT_COUNT(w->pids); i++) {
        if (w->pids[i])
            kill(w->pids[i], signal);
    }
}

static void stop(swarm *w)
{
    for (int ticks = 0; w->running; ticks++) {
        signal_all(w, ticks < PARTING_TICKS ? SIGTERM : SIGKILL);
        tick(w);
    }
}

/* Returns the path of an input that crashed or hung the target, or NULL. */
static char *watch(swarm *w, const char *pattern)
{
    for (;;) {
        g_auto(GStrv) inputs = paths_in(w->folder, pattern);
        if (*inputs || !w->running || w->failed || session_interrupted(w->c->s))
            return g_strdup(*inputs);
        g_auto(GStrv) queue = paths_in(w->folder, "out/0/queue/id*");
        progress_show("AFL++: %u inputs that reach new code, %" PRId64 " s left",
                      g_strv_length(queue), campaign_seconds_left(w->c));
        for (int ticks = 0; ticks < 4 && w->running; ticks++)
            tick(w);
    }
}

/*
 * The main instance may have no sanitizers, and then crashes on one input for what an earlier one
 * wrote over. Given time, the others name the one that did it.
 */
static char *await_finding(swarm *w)
{
    g_autofree char *first = watch(w, "out/*/{crashes,hangs}/id*");
    if (!first || !strstr(first, "/out/0/crashes/id") || input_fails(w->c, first))
        return g_steal_pointer(&first);
    char *better = watch(w, "out/[1-9]/{crashes,hangs}/id*");
    return better ? better : g_steal_pointer(&first);
}

static uint64_t count_runs(const swarm *w)
{
    g_auto(GStrv) paths = paths_in(w->folder, "out/*/fuzzer_stats");
    uint64_t runs = 0;
    for (char **path = paths; *path; path++) {
        g_autofree char *stats = NULL;
        g_file_get_contents(*path, &stats, NULL, NULL);
        const char *line = stats ? strstr(stats, "execs_done") : NULL;
        if (line)
            runs += g_ascii_strtoull(line + strcspn(line, G_CSET_DIGITS), NULL, 10);
    }
    return runs;
}

/* A target that is killed leaves its space behind, under the name of its folder. */
static void hand_over_spaces(const swarm *w)
{
    g_auto(GStrv) folders = paths_in(w->folder, "ct_*");
    for (char **folder = folders; *folder; folder++)
        session_adopt_space(w->c->s, strrchr(*folder, '/') + 1);
}

static int refuse_with_log(const char *log_path)
{
    g_autofree char *log = NULL;
    size_t size = 0;
    g_file_get_contents(log_path, &log, &size, NULL);
    g_autoptr(GRegex) escapes = g_regex_new("\\e[[()][0-9;?]*\\w|\\x0f", G_REGEX_RAW, 0, NULL);
    g_autofree char *end = g_regex_replace_literal(
        escapes, log ? log + size - MIN(size, SHOWN_OF_THE_LOG) : "", -1, 0, "", 0, NULL);
    return cli_refuse("afl-fuzz gave up. The end of what it printed:\n%s", end);
}

static int run_swarm(swarm *w)
{
    g_autofree char *log_path = g_build_filename(w->folder, "log", NULL);
    bool started = start(w, log_path);
    g_autofree char *input = started ? await_finding(w) : NULL;
    bool failed = w->failed;
    stop(w);
    progress_hide();
    hand_over_spaces(w);
    w->c->programs += count_runs(w);
    if (input)
        return search_input(w->c, input, strstr(input, "/hangs/id") ? "hung" : "crashed");
    if (!started)
        return EXIT_NOT_JUDGED;
    /* What the CmpLog build has reached may not yet have met the sanitizers. */
    return failed ? refuse_with_log(log_path) : try_inputs(w->c, w->folder, "out/0/queue/id*");
}

int search_with_afl(campaign *c)
{
    /* afl-fuzz passes over a seed that fails, and does not count it as a finding. */
    g_autofree char *starters = cli_installed_path(STARTERS);
    int status = try_inputs(c, starters, "seeds/*");
    if (status != EXIT_KEPT)
        return status;
    session_cancel(c->s);

    /* Each run makes a folder and removes it, which on a disk takes longer than the run. */
    bool in_memory = !g_getenv("TMPDIR") && access("/dev/shm", W_OK) == 0;
    g_autofree char *base = g_canonicalize_filename(in_memory ? "/dev/shm" : g_get_tmp_dir(), NULL);
    g_autofree char *folder = g_build_filename(base, "cachetest-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return cli_refuse("cannot make a folder in %s: %s", base, g_strerror(errno));
    status = run_swarm(&(swarm){c, folder});
    ct_remove_tree(folder);
    return status;
}
