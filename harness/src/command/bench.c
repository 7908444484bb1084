#include "command/commands.h"
#include "command/store_options.h"
#include "supervisor/session.h"
#include "supervisor/speed.h"
#include "terminal/progress.h"

#include <jansson.h>
#include <string.h>

enum {
    ROW_COUNT = 2 * WORKLOAD_COUNT /* on one thread, and on several */
};

static const char *const workload_names[] = {"hit", "miss", "set", "lock"};

typedef struct scores {
    store_facts facts;
    speed rows[ROW_COUNT]; /* one that could not be measured has a rate of 0 */
} scores;

static int take_row(session *s, const char *name, speed *row)
{
    progress_show("%s: %s on %u thread%s", name, workload_names[row->work],
                  CLI_COUNTED(row->threads));
    const job_result *result = session_run(s, &speed_job, row, sizeof *row);
    progress_hide();
    if (!result)
        return EXIT_NOT_JUDGED;
    if (result->outcome.status == CT_PASS)
        memcpy(row, result->shared->payload, sizeof *row);
    if (result->outcome.status != CT_FAIL)
        return EXIT_KEPT;
    cli_refuse("%s: %s. cachetest run can say more", name, result->outcome.failure.message);
    return EXIT_BROKEN;
}

static int take_scores(const subject *store, unsigned threads, int64_t seconds, scores *taken)
{
    session *s = session_open(store);
    if (!s)
        return EXIT_NOT_JUDGED;
    taken->facts = *session_facts(s);
    int status = taken->facts.has[CT_GET]
                     ? EXIT_KEPT
                     : cli_refuse("bench needs get and set, and the store has locks alone");
    for (size_t i = 0; i < ROW_COUNT && status == EXIT_KEPT; i++) {
        taken->rows[i] =
            (speed){(workload)(i / 2), i % 2 ? threads : 1, seconds * G_USEC_PER_SEC / ROW_COUNT};
        status = take_row(s, taken->facts.name, &taken->rows[i]);
    }
    session_close(s);
    return status;
}

/* A store on a server meets the reference store for that server, at the same address. */
static const char *server_kind(const char *target)
{
    static const char *const kinds[] = {"postgres", "mysql", "redis"};
    for (size_t i = 0; target && i < CT_COUNT(kinds); i++) {
        if (g_ascii_strncasecmp(target, kinds[i], strlen(kinds[i])) == 0 && strstr(target, "://"))
            return kinds[i];
    }
    return NULL;
}

/* Leaves its plugin NULL if there is none, or if the store is itself the reference. */
static subject reference_for(const subject *store, const store_facts *facts)
{
    const char *server = server_kind(store->target);
    bool on_disk = facts->traits.flags & (CACHE_SHARED | CACHE_DURABLE);
    const char *name = server ? server : on_disk ? "sqlite" : "memory";
    g_autofree char *itself = store->store ? bundled_plugin(store->store) : NULL;
    return (subject){.store = g_strdup(name),
                     .plugin = itself ? NULL : bundled_plugin(name),
                     .target = server ? g_strdup(store->target) : NULL,
                     .depth = CT_STANDARD};
}

static void print_figures(const speed *row)
{
    if (row->per_second > 0)
        printf(" %12.0f %9.2f %9.2f", row->per_second, row->p50_us, row->p99_us);
    else
        printf(" %12s %9s %9s", "-", "-", "-");
}

/* A store behind a pipe or a socket may be thousands of times slower than its reference. */
static void print_ratio(double ratio)
{
    char text[32];
    if (ratio < 0.1)
        CT_FORMAT(text, "1/%.0f", 1 / ratio);
    else
        CT_FORMAT(text, "%.2f", ratio);
    printf(" %8s", text);
}

static void print_text(const scores *own, const scores *reference)
{
    printf("%13s %32.32s", "", own->facts.name);
    if (reference)
        printf(" %32.32s", reference->facts.name);
    printf("\nwork  threads");
    for (int i = 0; i < (reference ? 2 : 1); i++)
        printf(" %12s %9s %9s", "a second", "p50 us", "p99 us");
    puts(reference ? "    ratio" : "");
    for (size_t i = 0; i < ROW_COUNT; i++) {
        printf("%-5s %7u", workload_names[own->rows[i].work], own->rows[i].threads);
        print_figures(&own->rows[i]);
        if (reference)
            print_figures(&reference->rows[i]);
        if (reference && own->rows[i].per_second > 0 && reference->rows[i].per_second > 0)
            print_ratio(own->rows[i].per_second / reference->rows[i].per_second);
        putchar('\n');
    }
    puts("\nA lock is one add and one delete_if. Values are 100 bytes, on up to 10,000 keys.");
}

static json_t *scores_json(const scores *taken)
{
    json_t *rows = json_array();
    for (const speed *row = taken->rows; row < taken->rows + ROW_COUNT; row++) {
        if (row->per_second > 0)
            json_array_append_new(
                rows, json_pack("{s:s, s:i, s:f, s:f, s:f}", "workload", workload_names[row->work],
                                "threads", (int)row->threads, "calls_per_second", row->per_second,
                                "p50_us", row->p50_us, "p99_us", row->p99_us));
    }
    return json_pack("{s:s, s:o}", "name", taken->facts.name, "results", rows);
}

static void print_json(const scores *own, const scores *reference)
{
    json_t *whole = json_pack("{s:o, s:o?}", "store", scores_json(own), "reference",
                              reference ? scores_json(reference) : NULL);
    json_dumpf(whole, stdout, JSON_REAL_PRECISION(4));
    putchar('\n');
    json_decref(whole);
}

int command_bench(int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *seconds_text = NULL;
    g_autofree char *threads_text = NULL;
    g_autofree char *format_text = NULL;
    const GOptionEntry options[] = {
        {"seconds", 0, 0, G_OPTION_ARG_STRING, &seconds_text, "How long to time each store (2)",
         "N"},
        {"threads", 0, 0, G_OPTION_ARG_STRING, &threads_text,
         "How many is several (one for each processor)", "N"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_text, "text (the default) or json", "FORMAT"},
        G_OPTION_ENTRY_NULL};
    const cli_usage usage = {
        .operands = "STORE",
        .summary =
            "Times a store's hits, misses, sets and locks, beside the reference store of its kind.",
        .options = options};
    g_auto(subject) store = {0};
    guint64 seconds = 2;
    guint64 threads = CLAMP(g_get_num_processors(), 2, SPEED_THREAD_LIMIT);
    int format = 0;
    if (!subject_parse(&store, usage, &argc, &argv) ||
        !cli_number("--seconds", seconds_text, 1, 3600, &seconds) ||
        !cli_number("--threads", threads_text, 2, SPEED_THREAD_LIMIT, &threads) ||
        !cli_choice("--format", format_text, formats, &format) ||
        !subject_is_only_operand(&store, argc, argv))
        return EXIT_NOT_JUDGED;

    scores own;
    int status = take_scores(&store, (unsigned)threads, (int64_t)seconds, &own);
    if (status != EXIT_KEPT)
        return status;
    g_auto(subject) peer = reference_for(&store, &own.facts);
    scores reference;
    bool compared = peer.plugin && take_scores(&peer, (unsigned)threads, (int64_t)seconds,
                                               &reference) == EXIT_KEPT;
    (format ? print_json : print_text)(&own, compared ? &reference : NULL);
    return EXIT_KEPT;
}
