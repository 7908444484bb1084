/* Housekeeping: what open, close and prune do to the files, when it is cut short or overtaken. */
#include "bases/mapped.h"
#include "bases/shared_journal.h"

#define KILL(name, ...) BROKEN("kill/" name, "durable", "kill", .base = &journal_store, __VA_ARGS__)
#define RACE(name, ...) \
    BROKEN("log/" name, "shared", "processes", .base = &shared_journal_store, __VA_ARGS__)

static bool is_mostly_dead(void *store)
{
    return journal_of(store)->end > 2 * journal_of(store)->live;
}

static void compact_in_place(void *store)
{
    if (is_mostly_dead(store))
        rewrite_the_log(store);
}
KILL("close-compacts-in-place", .stop = compact_in_place);

static START(start_by_compacting_in_place)
{
    compact_in_place(store);
    return CACHE_OK;
}
KILL("open-compacts-in-place", .start = start_by_compacting_in_place);

/* It takes one kill to tear the log, and another to spoil the repair. */
static START(repair_in_place)
{
    if (journal_of(store)->torn)
        rewrite_the_log(store);
    return CACHE_OK;
}
KILL("torn-log-repaired-in-place", .start = repair_in_place);

/* close cannot report an error, so it does not look for one. */
static void compact_unchecked(void *store)
{
    if (is_mostly_dead(store))
        compact_whatever_is_written(store);
}
BROKEN("io/close-compacts-unchecked", "honest,durable", "io", .base = &journal_store,
       .stop = compact_unchecked);

static START(start_by_compacting_unchecked)
{
    compact_unchecked(store);
    return CACHE_OK;
}
BROKEN("io/open-compacts-unchecked", "honest,durable", "io", .base = &journal_store,
       .start = start_by_compacting_unchecked);

/* Only a prune that has removed a row looks whether the log is due. */
static PRUNE(sweep_then_compact)
{
    size_t before = rows_of(store)->count;
    cache_result result = journal_store.sweep(store, call, now);
    void (*const *compact)(void *) = self.detail;
    if (rows_of(store)->count < before && journal_of(store)->end > 500)
        (*compact)(store);
    return result;
}
#define PRUNING_WITH(compact)                                       \
    .sweep = sweep_then_compact, .detail = &(void (*const)(void *)) \
    {                                                               \
        compact                                                     \
    }

KILL("prune-compacts-in-place", PRUNING_WITH(compact_in_place));
BROKEN("io/prune-compacts-unchecked", "honest,durable", "io", .base = &journal_store,
       PRUNING_WITH(compact_unchecked));

static void compact_with_the_others_let_in(void *store)
{
    flock_the_log(store, LOCK_UN);
    self.compact(store);
    flock_the_log(store, LOCK_EX);
}
RACE("prune-compacts-outside-the-lock", PRUNING_WITH(compact_with_the_others_let_in));

/* Each step has the lock, but a write may come between them. */
static START(read_then_compact)
{
    {
        LOCKED(READING);
        if (!is_mostly_dead(store))
            return CACHE_OK;
    }
    if (!lock_the_log(store, call))
        return CACHE_ERROR;
    self.compact(store);
    unlock_the_log(store);
    return CACHE_OK;
}
RACE("open-compacts-what-it-read-earlier", .start = read_then_compact);

static void stop_by_reading_then_compacting(void *store)
{
    read_then_compact(store, &(cache_call){0});
}
RACE("close-compacts-what-it-read-earlier", .stop = stop_by_reading_then_compacting);

static void stop_by_compacting_a_stale_copy(void *store)
{
    if (is_mostly_dead(store) && lock_the_log(store, &(cache_call){0})) {
        self.compact(store);
        unlock_the_log(store);
    }
}
BROKEN("log/close-compacts-without-catching-up", "shared", "sequence",
       .base = &shared_journal_store, .stop = stop_by_compacting_a_stale_copy);

/* A clean close leaves a mark as long as the log, and open reads no further than that. */
static void mark_a_clean_close(void *store)
{
    int fd = open_draft(store);
    if (fd < 0)
        return;
    if (ftruncate(fd, journal_of(store)->end) == 0)
        rename(path_in(store, "draft").text, path_in(store, "clean").text);
    close(fd);
}

static START(attach_trusting_the_mark)
{
    struct stat mark;
    if (stat(path_in(store, "clean").text, &mark) == 0
            ? truncate(path_in(store, "log").text, mark.st_size) != 0
            : errno != ENOENT)
        return fail_errno(call, "read the mark");
    return journal_attach(store, call);
}

static void detach_if_attached(void *store)
{
    if (journal_of(store))
        journal_detach(store);
}

#define MARKING \
    .attach = attach_trusting_the_mark, .detach = detach_if_attached, .stop = mark_a_clean_close
KILL("mark-of-a-clean-close-stays", MARKING);

static START(remove_the_mark_unchecked)
{
    unlink(path_in(store, "clean").text);
    return CACHE_OK;
}
BROKEN("io/mark-removed-unchecked", "honest", "io", .base = &journal_store, MARKING,
       .start = remove_the_mark_unchecked);

static START(join_the_others)
{
    int *presence = state_of(store);
    *presence = open_file(path_in(store, "present").text, O_RDWR | O_CREAT);
    if (*presence >= 0 && TEMP_FAILURE_RETRY(flock(*presence, LOCK_SH)) == 0)
        return CACHE_OK;
    return finish_file(call, *presence, false);
}

/* Another handle may arrive, and write, after this one has found that it is the last. */
static void clear_up_if_last(void *store)
{
    int *presence = state_of(store);
    bool last = flock(*presence, LOCK_EX | LOCK_NB) == 0;
    close(*presence);
    cache_call call = {0};
    if (last)
        plain_prune(store, &call, INT64_MAX);
}
BROKEN("processes/last-close-clears-too-late", "shared", "processes", .base = &file_store,
       .traits.flags = CACHE_SHARED, .state_size = sizeof(int), .start = join_the_others,
       .stop = clear_up_if_last);

/* Whoever makes the marker formats the region, and the others wait for that. */
static START(attach_as_the_first_or_wait)
{
    int marker = open_file(path_in(store, "made").text, O_WRONLY | O_CREAT | O_EXCL);
    if (marker < 0 && errno != EEXIST)
        return fail_errno(call, "make the marker");
    if (marker >= 0) {
        close(marker);
        return map_and_format(store, call, PTHREAD_MUTEX_ROBUST);
    }
    if (map_region(store, call) != CACHE_OK)
        return CACHE_ERROR;
    for (int64_t deadline = deadline_of(call); !region_of(store)->ready; usleep(200)) {
        if (time_left(deadline) == 0)
            return fail(call, "the region was never formatted");
    }
    return CACHE_OK;
}
BROKEN("kill/first-opener-never-finishes", "shared", "kill", .base = &mapped_store,
       .attach = attach_as_the_first_or_wait,
       .traits = {.flags = CACHE_SHARED, .max_value_size = SLOT_BYTES, .capacity = SLOT_COUNT});

/* The header is renamed into place, which a kill cannot spoil, but a full disk can. */
static START(make_or_check_a_header)
{
    path name = path_in(store, "format");
    struct stat status;
    if (stat(name.text, &status) == 0)
        return status.st_size == 2 ? CACHE_OK : fail(call, "unknown format");
    int fd = errno == ENOENT ? open_draft(store) : -1;
    if (fd < 0)
        return fail_errno(call, "make the header");
    write_all(fd, "v1", 2);
    close(fd);
    return rename(path_in(store, "draft").text, name.text) ? fail_errno(call, "rename") : CACHE_OK;
}
BROKEN("io/first-open-unchecked", "honest", "io", .base = &journal_store,
       .start = make_or_check_a_header);

/* The error is told, but what was half made stays, as it does in LMDB. */
static START(check_the_header_once_made)
{
    cache_result made = make_or_check_a_header(store, call);
    return made == CACHE_OK ? make_or_check_a_header(store, call) : made;
}
BROKEN("io/first-open-leaves-half-a-file", "honest", "io", .base = &journal_store,
       .start = check_the_header_once_made);

static START(claim_then_format)
{
    if (!flock_enter(store, call, WRITING))
        return CACHE_ERROR;
    cache_result result = map_region(store, call);
    if (result == CACHE_OK && !atomic_exchange(&region_of(store)->busy, true))
        format_region(region_of(store), PTHREAD_MUTEX_ROBUST);
    close_lock_file(store);
    return result != CACHE_OK || region_of(store)->ready ? result : fail(call, "not formatted");
}
BROKEN("kill/claimed-before-it-is-formatted", "shared,durable", "kill", .base = &mapped_store,
       .attach = claim_then_format);

static START(reset_the_mutex)
{
    make_the_mutex(region_of(store), PTHREAD_MUTEX_ROBUST);
    return CACHE_OK;
}
BROKEN("processes/open-resets-the-mutex", "shared", "processes", .base = &mapped_store,
       .start = reset_the_mutex);
