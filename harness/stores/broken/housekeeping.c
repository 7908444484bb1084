/* Housekeeping: what open and close do to the files, when it is cut short or overtaken. */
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
    int fd = is_mostly_dead(store) ? open_log_draft(store) : -1;
    if (fd >= 0)
        write_rows(store, fd);
    adopt_draft(store, fd, fd >= 0);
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
