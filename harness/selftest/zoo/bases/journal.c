#include "bases/journal.h"

enum {
    SLACK = 64 * 1024
};

static void apply(table *rows, const cache_key *key, cache_value value, cache_time expires)
{
    if (expires == TOMBSTONE)
        table_remove(rows, key);
    else
        table_put(rows, key, value, expires);
}

static size_t replay(table *rows, const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (entry next; size - at >= sizeof next; at += sizeof next + next.size) {
        memcpy(&next, bytes + at, sizeof next);
        if (next.size > size - at - sizeof next)
            break;
        apply(rows, &next.key, (cache_value){bytes + at + sizeof next, next.size}, next.expires);
    }
    return at;
}

static off_t size_of_rows(const table *rows)
{
    off_t size = 0;
    for (const row *each = NULL; (each = table_next(rows, each));)
        size += (off_t)(sizeof(entry) + each->value.size);
    return size;
}

START(journal_attach)
{
    journal *log = handle_of(store)->medium = allocate(sizeof *log);
    log->fd = open_file(path_in(store, "log").text, O_RDWR | O_CREAT | O_APPEND);
    size_t size;
    uint8_t *bytes = log->fd < 0 ? NULL : read_all(log->fd, &size);
    if (!bytes)
        return fail_errno(call, "read the log");
    log->end = (off_t)replay(rows_of(store), bytes, size);
    log->torn = (size_t)log->end < size;
    log->live = size_of_rows(rows_of(store));
    free(bytes);
    return CACHE_OK;
}

void journal_detach(void *store)
{
    if (journal_of(store)->fd >= 0)
        close(journal_of(store)->fd);
}

static bool write_entry(int fd, const cache_key *key, cache_value value, cache_time expires)
{
    entry head = {*key, expires, value.size};
    return write_all(fd, &head, sizeof head) && write_all(fd, value.data, value.size);
}

bool write_rows(void *store, int fd)
{
    for (const row *each = NULL; (each = table_next(rows_of(store), each));)
        if (!write_entry(fd, &each->key, each->value, each->expires))
            return false;
    return true;
}

void adopt_draft(void *store, int fd, bool written)
{
    if (written && rename(path_in(store, "draft").text, path_in(store, "log").text) == 0) {
        journal *log = journal_of(store);
        close(log->fd);
        *log = (journal){.fd = fd, .end = log->live, .live = log->live};
    } else if (fd >= 0) {
        close(fd);
    }
}

int open_log_draft(void *store)
{
    return open_file(path_in(store, "draft").text, O_RDWR | O_CREAT | O_TRUNC | O_APPEND);
}

/* If this fails, the old log is still whole and in use. */
static void journal_compact(void *store)
{
    int fd = open_log_draft(store);
    adopt_draft(store, fd, fd >= 0 && write_rows(store, fd));
}

void rewrite_the_log(void *store)
{
    journal *log = journal_of(store);
    if (ftruncate(log->fd, 0) == 0 && write_rows(store, log->fd))
        log->end = log->live;
}

void compact_whatever_is_written(void *store)
{
    int fd = open_log_draft(store);
    if (fd >= 0)
        write_rows(store, fd);
    adopt_draft(store, fd, fd >= 0);
}

SET(journal_append)
{
    journal *log = journal_of(store);
    if (log->torn && TEMP_FAILURE_RETRY(ftruncate(log->fd, log->end)) != 0)
        return fail_errno(call, "truncate the log");
    log->torn = !write_entry(log->fd, key, value, expires);
    if (log->torn)
        return fail_errno(call, "append to the log");
    log->end += (off_t)(sizeof(entry) + value.size);
    return CACHE_OK;
}

static off_t size_of_row(void *store, const cache_key *key)
{
    const row *found = find(store, key);
    return found ? (off_t)(sizeof(entry) + found->value.size) : 0;
}

SET(journal_save)
{
    if (journal_append(store, call, key, value, expires) != CACHE_OK)
        return CACHE_ERROR;
    journal *log = journal_of(store);
    log->live -= size_of_row(store, key);
    apply(rows_of(store), key, value, expires);
    log->live += size_of_row(store, key);
    if (log->end > 2 * log->live + SLACK)
        self.compact(store);
    return CACHE_OK;
}

static DELETE(journal_erase)
{
    /* Behind a torn tail may stand a failed write that this deletion has to outlast. */
    if (!find(store, key) && !journal_of(store)->torn)
        return CACHE_OK;
    return journal_save(store, call, key, (cache_value){key->bytes, 0}, TOMBSTONE);
}

static PRUNE(journal_sweep)
{
    for (row *each = table_next(rows_of(store), NULL), *after; each; each = after) {
        after = table_next(rows_of(store), each);
        const cache_key key = each->key; /* which outlives its row */
        if (each->expires <= now && self.erase(store, call, &key) != CACHE_OK)
            return CACHE_ERROR;
    }
    return CACHE_OK;
}

const specimen journal_store = {
    .traits.flags = CACHE_DURABLE,
    .attach = journal_attach,
    .detach = journal_detach,
    .save = journal_save,
    .erase = journal_erase,
    .sweep = journal_sweep,
    .compact = journal_compact,
};
