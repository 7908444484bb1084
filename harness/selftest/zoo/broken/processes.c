/* Processes: a shared store whose locks, first opens or local copies do not reach far enough. */
#include "bases/mapped.h"
#include "bases/memory.h"
#include "bases/sql.h"

#include <glob.h>

#define FAULT(name, ...) BROKEN("processes/" name, "shared,atomic", "processes", __VA_ARGS__)
#define FILES(name, ...) FAULT(name, .base = &file_store, __VA_ARGS__)

FILES("lock-covers-a-handle", .lock = &mutex_lock);
FAULT("lock-covers-a-handle-in-shared-memory", .base = &mapped_store, .lock = &mutex_lock);

static pthread_mutex_t this_process = PTHREAD_MUTEX_INITIALIZER;

static ENTER(lock_the_process)
{
    return pthread_mutex_lock(&this_process) == 0;
}

static void unlock_the_process(void *store UNUSED)
{
    pthread_mutex_unlock(&this_process);
}

static const lock_kind process_lock = {lock_the_process, unlock_the_process};
FILES("lock-covers-a-process", .lock = &process_lock);
FAULT("lock-covers-a-process-in-shared-memory", .base = &mapped_store, .lock = &process_lock);

static ENTER(lock_out_other_processes)
{
    return fcntl_enter(store, call, F_SETLKW);
}
BROKEN("processes/fcntl-lets-threads-in", "atomic,shared", "race", .base = &file_store,
       .lock = &(const lock_kind){lock_out_other_processes, close_lock_file});

static ENTER(lock_the_handle_and_other_processes)
{
    mutex_enter(store, call, intent);
    if (fcntl_enter(store, call, F_SETLKW))
        return true;
    mutex_leave(store);
    return false;
}

static void unlock_both(void *store)
{
    close_lock_file(store);
    mutex_leave(store);
}
FILES("fcntl-lets-a-second-handle-in",
      .lock = &(const lock_kind){lock_the_handle_and_other_processes, unlock_both});

static START(keep_the_lock_file_open)
{
    bool opened = open_lock_file(store, call);
    *(int *)state_of(store) = lock_fd;
    return opened ? CACHE_OK : CACHE_ERROR;
}

static void close_the_kept_file(void *store)
{
    close(*(int *)state_of(store));
}

static ENTER(flock_the_kept_file)
{
    if (TEMP_FAILURE_RETRY(flock(*(int *)state_of(store), LOCK_EX)) == 0)
        return true;
    fail_errno(call, "flock");
    return false;
}

static void unlock_the_kept_file(void *store)
{
    flock(*(int *)state_of(store), LOCK_UN);
}
BROKEN("processes/one-flock-for-all-threads", "atomic", "race", .base = &file_store,
       .start = keep_the_lock_file_open, .stop = close_the_kept_file, .state_size = sizeof(int),
       .lock = &(const lock_kind){flock_the_kept_file, unlock_the_kept_file});

/* A waiter gets the lock of a file that is gone, and a newcomer the lock of a new one. */
static void unlink_and_unlock(void *store)
{
    unlink(path_in(store, "lock").text);
    close_lock_file(store);
}

static void unlock_and_unlink(void *store)
{
    close_lock_file(store);
    unlink(path_in(store, "lock").text);
}

static ENTER(flock_exclusively)
{
    return flock_enter(store, call, WRITING);
}
FILES("lock-file-unlinked", .lock = &(const lock_kind){flock_exclusively, unlink_and_unlock});
FILES("lock-file-unlinked-afterwards",
      .lock = &(const lock_kind){flock_exclusively, unlock_and_unlink});

static ENTER(queue_in_the_process_but_not_outside)
{
    lock_the_process(store, call, intent);
    if (open_lock_file(store, call) &&
        (flock(lock_fd, LOCK_EX | LOCK_NB) == 0 || abandon_lock_file(store, call)))
        return true;
    unlock_the_process(store);
    return false;
}

static void unlock_file_and_process(void *store)
{
    close_lock_file(store);
    unlock_the_process(store);
}

static const lock_kind impatient_lock = {queue_in_the_process_but_not_outside,
                                         unlock_file_and_process};
FILES("busy-error-escapes", .lock = &impatient_lock);

static GET(get_unless_busy)
{
    if (!impatient_lock.enter(store, call, READING))
        return errno == EWOULDBLOCK ? CACHE_NO : CACHE_ERROR;
    RECORD(found);
    cache_result result = load_live(store, call, key, now, &found);
    impatient_lock.leave(store);
    return result == CACHE_OK ? deliver(sink, found.value) : result;
}
FILES("busy-is-a-miss", .get = get_unless_busy);

static ENTER(flock_for_a_while)
{
    if (!open_lock_file(store, call))
        return false;
    for (int tries = 0; tries < 20; tries++, usleep(*(const useconds_t *)self.detail))
        if (flock(lock_fd, LOCK_EX | LOCK_NB) == 0)
            return true;
    return abandon_lock_file(store, call);
}
static const lock_kind counting_lock = {flock_for_a_while, close_lock_file};
FILES("gives-up-after-20-tries", .lock = &counting_lock, .detail = &(const useconds_t){1000});
FILES("gives-up-after-2-seconds", .lock = &counting_lock, .detail = &(const useconds_t){100000});

#define SQLITE(name, ...) FAULT("sqlite-" name, .base = &sql_store, __VA_ARGS__)

SQLITE("selects-then-inserts", .add = plain_add);
SQLITE("selects-then-deletes", .delete_if = plain_delete_if);
SQLITE("first-opens-race", .attach = sql_connect);

static ENTER(enter_with_no_busy_timeout)
{
    mutex_enter(store, call, intent);
    return sqlite3_busy_timeout(database_of(store), 0) == SQLITE_OK;
}
SQLITE("busy-error-escapes", .lock = &(const lock_kind){enter_with_no_busy_timeout, mutex_leave});

static ADD(add_unless_busy)
{
    LOCKED(WRITING);
    sqlite3_busy_timeout(database_of(store), 0);
    cache_result ran = sql_upsert(store, call, key, value, expires, now);
    bool busy = ran == CACHE_ERROR && strcmp(call->error, sqlite3_errstr(SQLITE_BUSY)) == 0;
    return busy ? CACHE_NO : sql_changed(store, ran);
}
SQLITE("busy-is-a-lost-add", .add = add_unless_busy);

/* A reader that turns writer cannot wait, so SQLite reports the deadlock at once. */
static ADD(add_in_a_deferred_transaction)
{
    LOCKED(WRITING);
    if (sql_execute(store, call, "BEGIN") != CACHE_OK)
        return CACHE_ERROR;
    cache_result result = negate(is_live(store, call, key, now));
    if (result == CACHE_OK)
        result = keep(store, call, key, value, expires);
    if (result == CACHE_OK)
        result = sql_execute(store, call, "COMMIT");
    if (result != CACHE_OK)
        sql_execute(store, &(cache_call){0}, "ROLLBACK");
    return result;
}
SQLITE("deadlock-error-escapes", .add = add_in_a_deferred_transaction);

#define OPENING(name, ...) BROKEN("processes/" name, "shared", "processes", __VA_ARGS__)

static START(format_without_the_lock)
{
    return map_and_format(store, call, PTHREAD_MUTEX_ROBUST);
}
OPENING("first-opens-both-format", .base = &mapped_store, .attach = format_without_the_lock);

static START(look_then_make_a_folder)
{
    path folder = path_in(store, "meta");
    if (access(folder.text, F_OK) != 0 && mkdir(folder.text, 0700) != 0)
        return fail_errno(call, "mkdir");
    return CACHE_OK;
}
OPENING("first-opens-both-create", .base = &file_store, .start = look_then_make_a_folder);

/* Tidying away what a crash may have left, it also takes the draft of a write in progress. */
static START(remove_the_draft)
{
    unlink(path_in(store, "draft").text);
    return CACHE_OK;
}
FILES("open-tidies-away-a-draft", .start = remove_the_draft);

#define STALE(name, ...) \
    BROKEN("processes/" name, "shared", "sequence", .base = &file_store, __VA_ARGS__)

/* The handle's table holds copies. Writes through this handle drop them; others cannot. */
static SET(save_dropping_the_copy)
{
    memory_erase(store, call, key);
    return file_save(store, call, key, value, expires);
}

static DELETE(erase_dropping_the_copy)
{
    memory_erase(store, call, key);
    return file_erase(store, call, key);
}

#define LOCAL_COPIES                                                  \
    .save = save_dropping_the_copy, .erase = erase_dropping_the_copy, \
    .lock = (&(const lock_kind){flock_exclusively, close_lock_file})

static LOAD(load_keeping_hits)
{
    if (memory_load(store, call, key, found) == CACHE_OK)
        return CACHE_OK;
    cache_result result = file_load(store, call, key, found);
    if (result == CACHE_OK)
        memory_save(store, call, key, found->value, found->expires);
    return result;
}
STALE("hit-goes-stale", LOCAL_COPIES, .load = load_keeping_hits);

static LOAD(load_keeping_misses)
{
    cache_result result = find(store, key) ? CACHE_NO : file_load(store, call, key, found);
    if (result == CACHE_NO)
        memory_save(store, call, key, (cache_value){key->bytes, 0}, 0);
    return result;
}
STALE("miss-goes-stale", LOCAL_COPIES, .load = load_keeping_misses);

static LOAD(load_if_the_file_looks_changed)
{
    struct stat status;
    if (stat(path_of(store, key).text, &status) != 0)
        return errno == ENOENT ? CACHE_NO : fail_errno(call, "stat");
    int64_t stamp = status.st_mtime * 1000003 + status.st_size;
    if (find(store, key) && find(store, key)->mark != stamp)
        memory_erase(store, call, key);
    cache_result result = load_keeping_hits(store, call, key, found);
    if (result == CACHE_OK)
        find(store, key)->mark = stamp;
    return result;
}
STALE("copy-checked-by-size-and-second", LOCAL_COPIES, .load = load_if_the_file_looks_changed);

/* One note for the whole process, so only another process can make it stale. */
static path known_missing;

static LOAD(load_unless_known_missing)
{
    path name = path_of(store, key);
    if (strcmp(name.text, known_missing.text) == 0)
        return CACHE_NO;
    cache_result result = file_load(store, call, key, found);
    if (result == CACHE_NO)
        known_missing = name;
    return result;
}

static SET(save_clearing_the_note)
{
    known_missing.text[0] = '\0';
    return file_save(store, call, key, value, expires);
}

static AROUND(one_call_in_the_process)
{
    lock_the_process(r->store, r->call, WRITING);
    cache_result result = proceed(r);
    unlock_the_process(r->store);
    return result;
}
FILES("miss-goes-stale-in-a-process", .load = load_unless_known_missing,
      .save = save_clearing_the_note, .around = one_call_in_the_process);

static START(claim_the_space)
{
    int *fd = state_of(store);
    *fd = open_file(path_in(store, "owner").text, O_RDWR | O_CREAT);
    if (*fd >= 0 && flock(*fd, LOCK_EX | LOCK_NB) == 0)
        return CACHE_OK;
    finish_file(call, *fd, false);
    return fail(call, "the space is in use");
}
STALE("second-open-refused", .start = claim_the_space, .stop = close_the_kept_file,
      .state_size = sizeof(int));

static void clear_the_space(void *store)
{
    plain_prune(store, &(cache_call){0}, INT64_MAX);
}
STALE("close-clears-the-space", .traits.flags = CACHE_SHARED, .stop = clear_the_space);

static START(start_afresh)
{
    return plain_prune(store, call, INT64_MAX);
}
STALE("open-clears-the-space", .traits.flags = CACHE_SHARED, .start = start_afresh);

static void list_rows(void *store, glob_t *rows)
{
    glob(path_in(store, "????????????????*").text, 0, NULL, rows);
}

static bool is_listed(const glob_t *rows, const char *name)
{
    bool listed = false;
    for (size_t i = 0; i < rows->gl_pathc; i++)
        listed |= strcmp(rows->gl_pathv[i], name) == 0;
    return listed;
}

/* At its twelfth row it lists them for a new index, and then clears away what that lacks. */
static SET(set_then_reindex)
{
    __attribute__((cleanup(globfree))) glob_t indexed = {0};
    __attribute__((cleanup(globfree))) glob_t present = {0};
    {
        LOCKED(WRITING);
        cache_result result = keep(store, call, key, value, expires);
        list_rows(store, &indexed);
        if (result != CACHE_OK || indexed.gl_pathc != 12)
            return result;
    }
    LOCKED(WRITING);
    list_rows(store, &present);
    for (size_t i = 0; i < present.gl_pathc; i++) {
        if (!is_listed(&indexed, present.gl_pathv[i]))
            unlink(present.gl_pathv[i]);
    }
    return CACHE_OK;
}
FILES("new-index-loses-a-write", .set = set_then_reindex);
