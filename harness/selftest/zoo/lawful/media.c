/* Lawful: stores in files, in shared memory and behind a socket. */
#include "bases/mapped.h"
#include "bases/remote.h"
#include "bases/shared_journal.h"
#include "bases/sql.h"

LAWFUL("files", .base = &file_store);
LAWFUL("stdio-files", .base = &stdio_store, EXTRAS);
LAWFUL("append-only-log", .base = &journal_store, EXTRAS);
LAWFUL("shared-log", .base = &shared_journal_store);

static START(start_by_compacting)
{
    LOCKED(WRITING);
    self.compact(store);
    return CACHE_OK;
}

static void stop_by_compacting(void *store)
{
    start_by_compacting(store, &(cache_call){0});
}
LAWFUL("compacts-at-open-and-close", .base = &shared_journal_store, .start = start_by_compacting,
       .stop = stop_by_compacting);
LAWFUL("shared-memory", .base = &mapped_store, EXTRAS);
LAWFUL("client-of-a-server", .base = &remote_store);
LAWFUL("client-by-messages", BY_MESSAGES(.converse = converse));
LAWFUL("sqlite", .base = &sql_store, EXTRAS);
LAWFUL("durable-not-shared", .base = &file_store, .traits.flags = CACHE_DURABLE,
       .lock = &mutex_lock);

/* A rename replaces a row in one step, so a reader needs no lock. */
static GET(get_without_the_lock)
{
    RECORD(found);
    cache_result result = load_live(store, call, key, now, &found);
    return result == CACHE_OK ? deliver(sink, found.value) : result;
}
LAWFUL("files-read-without-a-lock", .base = &file_store, .get = get_without_the_lock);

/* A deletion that lands inside another call can always be ordered before it or after it. */
LAWFUL("files-deleted-without-a-lock", .base = &file_store, .delete_key = file_erase);

static ENTER(poll_the_lock_file)
{
    int64_t deadline = deadline_of(call);
    if (!open_lock_file(store, call))
        return false;
    while (flock(lock_fd, LOCK_EX | LOCK_NB) != 0) {
        if ((errno != EWOULDBLOCK && errno != EINTR) || time_left(deadline) == 0)
            return abandon_lock_file(store, call);
        usleep(200);
    }
    return true;
}
LAWFUL("polled-flock", .base = &file_store,
       .lock = &(const lock_kind){poll_the_lock_file, close_lock_file});

static ENTER(lock_the_description)
{
    return fcntl_enter(store, call, F_OFD_SETLKW);
}
LAWFUL("open-file-description-lock", .base = &file_store,
       .lock = &(const lock_kind){lock_the_description, close_lock_file});

/* A record lock belongs to the process, so its threads need a lock of their own. */
static pthread_mutex_t this_process = PTHREAD_MUTEX_INITIALIZER;

static ENTER(lock_process_then_file)
{
    pthread_mutex_lock(&this_process);
    if (fcntl_enter(store, call, F_SETLKW))
        return true;
    pthread_mutex_unlock(&this_process);
    return false;
}

static void unlock_file_then_process(void *store)
{
    close_lock_file(store);
    pthread_mutex_unlock(&this_process);
}
LAWFUL("fcntl-lock", .base = &file_store,
       .lock = &(const lock_kind){lock_process_then_file, unlock_file_then_process});

static ENTER(lock_a_file_that_is_still_there)
{
    for (struct stat status; flock_enter(store, call, WRITING); close_lock_file(store)) {
        if (fstat(lock_fd, &status) != 0)
            return abandon_lock_file(store, call);
        if (status.st_nlink > 0)
            return true;
    }
    return false;
}

static void unlink_and_unlock(void *store)
{
    unlink(path_in(store, "lock").text);
    close_lock_file(store);
}
LAWFUL("unlinks-its-lock-file", .base = &file_store,
       .lock = &(const lock_kind){lock_a_file_that_is_still_there, unlink_and_unlock});

/* Every handle holds a shared lock on "users". One that finds itself alone starts afresh. */
static bool join_users(void *store, int users)
{
    if (TEMP_FAILURE_RETRY(flock(users, LOCK_EX | LOCK_NB)) == 0)
        format_region(region_of(store), PTHREAD_MUTEX_ROBUST);
    else if (errno != EWOULDBLOCK)
        return false;
    return TEMP_FAILURE_RETRY(flock(users, LOCK_SH)) == 0;
}

static START(forget_if_alone)
{
    int *users = state_of(store);
    if (!flock_enter(store, call, WRITING))
        return CACHE_ERROR;
    *users = open_file(path_in(store, "users").text, O_RDWR | O_CREAT);
    bool joined = *users >= 0 && join_users(store, *users);
    cache_result result = joined ? CACHE_OK : finish_file(call, *users, false);
    close_lock_file(store);
    return result;
}

static void leave_users(void *store)
{
    close(*(int *)state_of(store));
}
LAWFUL("shared-not-durable", .base = &mapped_store, .traits.flags = CACHE_SHARED,
       .start = forget_if_alone, .stop = leave_users, .state_size = sizeof(int));

/* Asking again is safe where nothing was to change, and a timeout leaves no time for it. */
static AROUND(retry_a_get)
{
    int64_t deadline = deadline_of(r->call);
    cache_result result = converse(r);
    if (result != CACHE_ERROR || r->method != DO_GET || time_left(deadline) == 0)
        return result;
    cache_call second = {.timeout_ms = deadline == INT64_MAX ? 0 : time_left(deadline) + 1};
    request again = *r;
    again.call = &second;
    return converse(&again);
}
LAWFUL("client-that-retries-reads", CLIENT(.converse = retry_a_get), EXTRAS);

/* "Within a few calls": after a failure it turns the next two away. */
static AROUND(back_off)
{
    int *resting = state_of(r->store);
    if (*resting > 0) {
        --*resting;
        return fail(r->call, "the server failed a moment ago");
    }
    cache_result result = converse(r);
    *resting = result == CACHE_ERROR ? 2 : 0;
    return result;
}
LAWFUL("client-that-backs-off", CLIENT(.converse = back_off), .state_size = sizeof(int));
