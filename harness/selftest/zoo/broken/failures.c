/* Failures: what a store makes of a file that fails it. */
#include "bases/journal.h"
#include "bases/sql.h"

#define FAULT(name, ...) BROKEN("io/" name, "honest", "io", __VA_ARGS__)
#define FILES(name, ...) FAULT(name, .base = &file_store, __VA_ARGS__)

/* What one method answers in place of an error. */
typedef struct cover_up {
    method method;
    cache_result answer;
} cover_up;

static AROUND(hide_the_error)
{
    const cover_up *habit = self.detail;
    cache_result result = proceed(r);
    return result == CACHE_ERROR && r->method == habit->method ? habit->answer : result;
}

#define HIDDEN(name, ...) \
    FILES(name, .around = hide_the_error, .detail = &(const cover_up){__VA_ARGS__})

HIDDEN("failed-get-is-a-miss", DO_GET, CACHE_NO);
HIDDEN("failed-set-is-kept", DO_SET, CACHE_OK);
HIDDEN("failed-add-is-a-no", DO_ADD, CACHE_NO);
HIDDEN("failed-add-is-a-yes", DO_ADD, CACHE_OK);
HIDDEN("failed-delete-is-done", DO_DELETE, CACHE_OK);
HIDDEN("failed-delete-if-is-a-no", DO_DELETE_IF, CACHE_NO);
HIDDEN("failed-prune-is-done", DO_PRUNE, CACHE_OK);
BROKEN("io/failed-set-is-full", "honest,capacity", "io", .base = &file_store,
       .around = hide_the_error, .detail = &(const cover_up){DO_SET, CACHE_FULL});

static AROUND(lose_the_message)
{
    cache_result result = proceed(r);
    r->call->error[0] = '\0';
    return result;
}
FILES("error-with-no-message", .around = lose_the_message);

static ADD(add_if_unreadable)
{
    LOCKED(WRITING);
    bool live = is_live(store, call, key, now) == CACHE_OK;
    return live ? CACHE_NO : keep(store, call, key, value, expires);
}
FILES("unreadable-lock-is-free", .add = add_if_unreadable);

static LOAD(load_missing_on_any_open_error)
{
    cache_result result = file_load(store, call, key, found);
    return result == CACHE_ERROR && strncmp(call->error, "open", 4) == 0 ? CACHE_NO : result;
}
FILES("any-failed-open-is-a-miss", .load = load_missing_on_any_open_error);

static LOAD(load_discarding_the_unreadable)
{
    cache_result result = file_load(store, call, key, found);
    if (result == CACHE_ERROR)
        unlink(path_of(store, key).text);
    return result;
}
FILES("unreadable-row-deleted", .load = load_discarding_the_unreadable);

static LOAD(load_with_one_read)
{
    int fd = open_file(path_of(store, key).text, O_RDONLY);
    if (fd < 0)
        return errno == ENOENT ? CACHE_NO : fail_errno(call, "open");
    struct stat status;
    ssize_t size = -1;
    if (fstat(fd, &status) == 0)
        size = read(fd, found->buffer = allocate((size_t)status.st_size), (size_t)status.st_size);
    close(fd);
    return size < 0 ? fail_errno(call, "read")
                    : parse_row(call, found->buffer, (size_t)size, found);
}
FILES("short-read-is-the-whole", .load = load_with_one_read);

static SET(save_with_one_write)
{
    int fd = open_draft(store);
    bool written = fd >= 0 && write_all(fd, &expires, sizeof expires) &&
                   write(fd, value.data, value.size) >= 0;
    return finish_file(call, fd, written) == CACHE_OK ? publish_draft(store, call, key)
                                                      : CACHE_ERROR;
}
FILES("short-write-is-the-whole", .save = save_with_one_write);

static SET(save_repeating_the_start)
{
    int fd = open_draft(store);
    ssize_t count = fd >= 0 && write_all(fd, &expires, sizeof expires) ? 0 : -1;
    for (size_t left = value.size; left && count >= 0; left -= (size_t)count)
        count = write(fd, value.data, left);
    return finish_file(call, fd, count >= 0) == CACHE_OK ? publish_draft(store, call, key)
                                                         : CACHE_ERROR;
}
FILES("short-write-resumed-from-the-start", .save = save_repeating_the_start);

static SET(save_publishing_regardless)
{
    int fd = open_draft(store);
    if (fd < 0)
        return fail_errno(call, "open");
    cache_result result = finish_file(call, fd, write_row(fd, value, expires));
    return publish_draft(store, call, key) == CACHE_OK ? result : CACHE_ERROR;
}
FILES("half-a-draft-published", .save = save_publishing_regardless);

static SET(save_ignoring_the_rename)
{
    int fd = open_draft(store);
    cache_result result = finish_file(call, fd, write_row(fd, value, expires));
    if (result == CACHE_OK)
        publish_draft(store, call, key);
    return result;
}
FILES("rename-unchecked", .save = save_ignoring_the_rename);

static DELETE(erase_ignoring_the_unlink)
{
    unlink(path_of(store, key).text);
    return CACHE_OK;
}
FILES("unlink-unchecked", .erase = erase_ignoring_the_unlink);

static SET(save_cleaning_up_the_wrong_file)
{
    cache_result result = file_save(store, call, key, value, expires);
    if (result == CACHE_ERROR)
        unlink(path_of(store, key).text);
    return result;
}
FILES("failed-write-deletes-the-row", .save = save_cleaning_up_the_wrong_file);

static SET(set_returning_early)
{
    if (!self.lock->enter(store, call, WRITING) ||
        keep(store, call, key, value, expires) != CACHE_OK)
        return CACHE_ERROR;
    self.lock->leave(store);
    return CACHE_OK;
}
FILES("lock-held-after-an-error", .set = set_returning_early);

static AROUND(never_recover)
{
    atomic_bool *failed = state_of(r->store);
    if (*failed)
        return fail(r->call, "the store has failed");
    cache_result result = proceed(r);
    if (result == CACHE_ERROR)
        *failed = true;
    return result;
}
FILES("one-error-is-for-ever", .around = never_recover, .state_size = sizeof(atomic_bool));

static SET(save_ignoring_fclose)
{
    FILE *file = fopen_draft(store);
    if (!file)
        return fail_errno(call, "fopen");
    bool written = fwrite_row(file, value, expires);
    fclose(file);
    return written ? publish_draft(store, call, key) : fail_errno(call, "fwrite");
}
FAULT("fclose-unchecked", .base = &stdio_store, .save = save_ignoring_fclose);

/* Only a value too large for the stream's buffer is written before the close. */
static SET(save_ignoring_fwrite)
{
    FILE *file = fopen_draft(store);
    if (!file)
        return fail_errno(call, "fopen");
    fwrite(&expires, sizeof expires, 1, file);
    fwrite(value.data, 1, value.size, file);
    return fclose(file) == 0 ? publish_draft(store, call, key) : fail_errno(call, "fclose");
}
FAULT("fwrite-unchecked", .base = &stdio_store, .save = save_ignoring_fwrite);

static LOAD(load_missing_on_any_fopen_error)
{
    cache_result result = stdio_store.load(store, call, key, found);
    return result == CACHE_ERROR && strncmp(call->error, "fopen", 5) == 0 ? CACHE_NO : result;
}
FAULT("any-failed-fopen-is-a-miss", .base = &stdio_store, .load = load_missing_on_any_fopen_error);

static LOAD(load_until_fread_stops)
{
    FILE *file = fopen(path_of(store, key).text, "re");
    if (!file)
        return errno == ENOENT ? CACHE_NO : fail_errno(call, "fopen");
    char *bytes, piece[4096];
    size_t size;
    FILE *gathered = open_memstream(&bytes, &size);
    for (size_t count; (count = fread(piece, 1, sizeof piece, file));)
        fwrite(piece, 1, count, gathered);
    fclose(gathered);
    fclose(file);
    found->buffer = bytes;
    return size ? parse_row(call, bytes, size, found) : CACHE_NO;
}
FAULT("fread-error-is-the-end", .base = &stdio_store, .load = load_until_fread_stops);

#define LOG(name, ...) \
    BROKEN("io/" name, "honest,durable", "io", .base = &journal_store, __VA_ARGS__)

static SET(save_ignoring_the_log)
{
    journal_append(store, call, key, value, expires);
    return memory_save(store, call, key, value, expires);
}
LOG("append-unchecked", .save = save_ignoring_the_log);

static SET(save_forgetting_the_tear)
{
    bool torn_before = journal_of(store)->torn;
    cache_result result = journal_save(store, call, key, value, expires);
    journal_of(store)->torn &= torn_before;
    return result;
}
LOG("failed-append-left-in-the-log", .save = save_forgetting_the_tear);

static START(attach_even_if_unreadable)
{
    cache_result result = journal_attach(store, call);
    return journal_of(store)->fd >= 0 ? CACHE_OK : result;
}
LOG("unreadable-log-is-empty", .attach = attach_even_if_unreadable);

/* An error in a later batch is taken for the end of the rows. */
static PRUNE(sweep_in_batches)
{
    char sql[128];
    snprintf(sql, sizeof sql,
             "DELETE FROM t WHERE key IN (SELECT key FROM t WHERE expires <= %lld LIMIT 50)",
             (long long)now);
    cache_result first = sql_execute(store, call, sql);
    for (cache_result latest = first;
         latest == CACHE_OK && sqlite3_changes(database_of(store)) == 50;)
        latest = sql_execute(store, call, sql);
    return first;
}
BROKEN("io/later-batch-of-a-prune-unchecked", "honest", "io", .base = &sql_store,
       .sweep = sweep_in_batches);
