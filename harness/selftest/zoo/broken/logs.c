/* Logs that handles share: mistakes in catching up with the others, and in compacting. */
#include "bases/shared_journal.h"

#define LOG(name, promises, needs, ...) \
    BROKEN("log/" name, promises, needs, .base = &shared_journal_store, __VA_ARGS__)

static ENTER(enter_however_far_behind)
{
    if (!lock_the_log(store, call))
        return false;
    /* The first read of the log is checked, so only a second handle's write shows the fault. */
    bool is_new = journal_of(store)->fd < 0 || journal_of(store)->torn;
    if (catch_up(store, call) == CACHE_OK || !is_new)
        return true;
    unlock_the_log(store);
    return false;
}
LOG("catching-up-unchecked", "honest", "io",
    .lock = &(const lock_kind){enter_however_far_behind, unlock_the_log});

static ENTER(enter_keeping_the_flock_on_error)
{
    if (!lock_the_log(store, call))
        return false;
    if (catch_up(store, call) == CACHE_OK)
        return true;
    mutex_leave(store);
    return false;
}
LOG("flock-kept-after-an-error", "honest", "io",
    .lock = &(const lock_kind){enter_keeping_the_flock_on_error, unlock_the_log});

LOG("compaction-unchecked", "honest,durable", "io", .compact = compact_whatever_is_written);

static void compact_in_whole_seconds(void *store)
{
    for (row *each = NULL; (each = table_next(rows_of(store), each));)
        each->expires -= each->expires % SECOND;
    journal_store.compact(store);
}
LOG("compaction-rounds-expiries", "retain,expiry", "sequence", .compact = compact_in_whole_seconds);

static void compact_unlinking_first(void *store)
{
    int fd = open_log_draft(store);
    adopt_draft(store, fd,
                fd >= 0 && write_rows(store, fd) && unlink(path_in(store, "log").text) == 0);
}
LOG("compaction-unlinks-first", "durable,honest", "kill", .compact = compact_unlinking_first);

static void compact_over_an_old_draft(void *store)
{
    int fd = open_file(path_in(store, "draft").text, O_RDWR | O_CREAT);
    adopt_draft(store, fd, fd >= 0 && write_rows(store, fd) && fcntl(fd, F_SETFL, O_APPEND) == 0);
}
LOG("draft-not-truncated", "durable,honest", "kill", .compact = compact_over_an_old_draft);

static void compact_outside_the_lock(void *store)
{
    int fd = open_log_draft(store);
    bool written = fd >= 0 && write_rows(store, fd);
    flock_the_log(store, LOCK_UN);
    flock_the_log(store, LOCK_EX);
    adopt_draft(store, fd, written);
}
LOG("compaction-lets-go-of-the-lock", "shared", "processes", .compact = compact_outside_the_lock);

static START(clear_an_old_draft)
{
    int fd = open_log_draft(store);
    return finish_file(call, fd, fd >= 0);
}
LOG("open-empties-the-draft", "shared", "processes", .start = clear_an_old_draft);
