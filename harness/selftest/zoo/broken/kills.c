/* Kills: what a process that dies within a call leaves half done, or locked. */
#include "bases/clocks.h"
#include "bases/journal.h"
#include "bases/mapped.h"

#include <signal.h>

#define KILL(name, ...) BROKEN("kill/" name, "durable,honest", "kill", __VA_ARGS__)
#define BLOCKS(name, ...) BROKEN("kill/" name, "shared,durable", "kill", __VA_ARGS__)

static SET(save_truncating)
{
    int fd = open_file(path_of(store, key).text, O_WRONLY | O_CREAT | O_TRUNC);
    return finish_file(call, fd, write_row(fd, value, expires));
}
KILL("truncate-then-write", .base = &file_store, .save = save_truncating);

static SET(save_in_place)
{
    int fd = open_file(path_of(store, key).text, O_WRONLY);
    if (fd < 0)
        return file_save(store, call, key, value, expires);
    return finish_file(call, fd,
                       write_row(fd, value, expires) &&
                           ftruncate(fd, (off_t)(sizeof expires + value.size)) == 0);
}
KILL("write-in-place", .base = &file_store, .save = save_in_place);

static SET(save_truncating_with_stdio)
{
    FILE *file = fopen(path_of(store, key).text, "we");
    if (!file)
        return fail_errno(call, "fopen");
    bool written = fwrite_row(file, value, expires);
    return fclose(file) == 0 && written ? CACHE_OK : fail_errno(call, "fwrite");
}
KILL("truncate-then-write-with-stdio", .base = &stdio_store, .save = save_truncating_with_stdio);

static SET(save_unlinking_first)
{
    cache_result result = file_erase(store, call, key);
    return result == CACHE_OK ? file_save(store, call, key, value, expires) : result;
}
KILL("unlink-then-rename", .base = &file_store, .save = save_unlinking_first);

static SET(save_renaming_before_the_flush)
{
    FILE *file = fopen_draft(store);
    if (!file)
        return fail_errno(call, "fopen");
    bool written = fwrite_row(file, value, expires) && publish_draft(store, call, key) == CACHE_OK;
    return fclose(file) == 0 && written ? CACHE_OK : fail_errno(call, "fwrite");
}
KILL("rename-then-flush", .base = &stdio_store, .save = save_renaming_before_the_flush);

static ADD(add_then_date)
{
    LOCKED(WRITING);
    cache_result result = negate(is_live(store, call, key, now));
    if (result == CACHE_OK)
        result = keep(store, call, key, value, INT64_MAX);
    return result == CACHE_OK ? keep(store, call, key, value, expires) : result;
}
KILL("lock-left-with-no-expiry", .base = &file_store, .add = add_then_date);
BROKEN("io/lock-left-with-no-expiry", "honest", "io", .base = &file_store, .add = add_then_date,
       .now = machine_time, .traits.flags = CACHE_SHARED | CACHE_DURABLE | CACHE_OWN_CLOCK);

static SET(save_through_an_exclusive_draft)
{
    path draft = path_in(store, "draft");
    int fd = open_file(draft.text, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fail_errno(call, "open the draft");
    if (finish_file(call, fd, write_row(fd, value, expires)) == CACHE_OK &&
        publish_draft(store, call, key) == CACHE_OK)
        return CACHE_OK;
    unlink(draft.text);
    return CACHE_ERROR;
}
BROKEN("kill/stale-draft", "shared,durable,honest", "kill", .base = &file_store,
       .save = save_through_an_exclusive_draft);

static ENTER(create_the_lock_file)
{
    int64_t deadline = deadline_of(call);
    while ((lock_fd = open_file(path_in(store, "lock").text, O_WRONLY | O_CREAT | O_EXCL)) < 0) {
        if (errno != EEXIST || time_left(deadline) == 0)
            return abandon_lock_file(store, call);
        usleep(200);
    }
    return true;
}

static void remove_the_lock_file(void *store)
{
    close_lock_file(store);
    while (unlink(path_in(store, "lock").text) != 0 && errno != ENOENT)
        usleep(200);
}
BLOCKS("stale-lock-file", .base = &file_store,
       .lock = &(const lock_kind){create_the_lock_file, remove_the_lock_file});

static START(attach_with_a_plain_mutex)
{
    if (!flock_enter(store, call, WRITING))
        return CACHE_ERROR;
    cache_result result = map_and_format(store, call, PTHREAD_MUTEX_STALLED);
    close_lock_file(store);
    return result;
}
BLOCKS("mutex-not-robust", .base = &mapped_store, .attach = attach_with_a_plain_mutex);

static ENTER(lock_without_repairing)
{
    errno = pthread_mutex_lock(&region_of(store)->mutex);
    if (errno == 0 || errno == EOWNERDEAD)
        return true;
    fail_errno(call, "lock");
    return false;
}
BLOCKS("mutex-never-made-consistent", .base = &mapped_store,
       .lock = &(const lock_kind){lock_without_repairing, unlock_the_region});

static ENTER(spin_in_the_region)
{
    while (atomic_exchange(&region_of(store)->busy, true))
        sched_yield();
    return true;
}

static void clear_the_flag(void *store)
{
    region_of(store)->busy = false;
}
BLOCKS("spinlock-in-shared-memory", .base = &mapped_store,
       .lock = &(const lock_kind){spin_in_the_region, clear_the_flag});

/* It looks whether the holder lives before it waits, and never while it does. */
static ENTER(take_over_from_the_dead_or_wait)
{
    atomic_int *holder = &region_of(store)->busy;
    int seen = *holder;
    if (seen && kill(seen, 0) != 0)
        atomic_compare_exchange_strong(holder, &seen, 0);
    for (int64_t deadline = deadline_of(call);
         !atomic_compare_exchange_strong(holder, &(int){0}, getpid()); usleep(100)) {
        if (time_left(deadline) == 0)
            return fail(call, "the lock is busy") == CACHE_OK;
    }
    return true;
}
BROKEN("kill/waiter-never-looks-again", "shared", "kill", .base = &mapped_store,
       .lock = &(const lock_kind){take_over_from_the_dead_or_wait, clear_the_flag});

static SET(save_over_the_current_version)
{
    slot *place = find_slot(store, key);
    if (!place)
        return mapped_save(store, call, key, value, expires);
    fill_version(&place->versions[place->current - 1], key, value, expires);
    return CACHE_OK;
}
KILL("write-in-place-in-shared-memory", .base = &mapped_store,
     .save = save_over_the_current_version);

static START(write_or_check_a_header)
{
    LOCKED(WRITING);
    path name = path_in(store, "format");
    int fd = open_file(name.text, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        return finish_file(call, fd, write_all(fd, "1", 1));
    struct stat status;
    return stat(name.text, &status) == 0 && status.st_size ? CACHE_OK
                                                           : fail(call, "unknown format");
}
BLOCKS("first-open-half-done", .base = &file_store, .start = write_or_check_a_header);

static START(open_a_stream)
{
    FILE **stream = state_of(store);
    *stream = fopen(path_in(store, "log").text, "ae");
    return *stream ? CACHE_OK : fail_errno(call, "fopen");
}

static void close_the_stream(void *store)
{
    fclose(*(FILE **)state_of(store));
}

static bool append_to_the_stream(void *store, entry head, const void *value)
{
    FILE *stream = *(FILE **)state_of(store);
    return fwrite(&head, sizeof head, 1, stream) == 1 &&
           fwrite(value, 1, head.size, stream) == head.size;
}

static SET(save_unflushed)
{
    if (!append_to_the_stream(store, (entry){*key, expires, value.size}, value.data))
        return fail_errno(call, "fwrite");
    return memory_save(store, call, key, value, expires);
}

static DELETE(erase_unflushed)
{
    if (!append_to_the_stream(store, (entry){*key, TOMBSTONE, 0}, key))
        return fail_errno(call, "fwrite");
    return memory_erase(store, call, key);
}
BROKEN("kill/buffered-write-lost", "durable", "kill", .base = &journal_store,
       .start = open_a_stream, .stop = close_the_stream, .state_size = sizeof(FILE *),
       .save = save_unflushed, .erase = erase_unflushed);

BROKEN("kill/saved-only-at-close", "durable", "kill", .base = &journal_store, .save = memory_save,
       .erase = memory_erase, .stop = rewrite_the_log);
KILL("compaction-in-place", .base = &journal_store, .compact = rewrite_the_log);

static START(refuse_a_torn_log)
{
    return journal_of(store)->torn ? fail(call, "the log is corrupt") : CACHE_OK;
}
KILL("torn-log-will-not-open", .base = &journal_store, .start = refuse_a_torn_log);

/* Later entries land behind half of one, and the next open cannot find them. */
static START(overlook_a_torn_tail)
{
    journal_of(store)->torn = false;
    return CACHE_OK;
}
KILL("appends-after-a-torn-tail", .base = &journal_store, .start = overlook_a_torn_tail);
