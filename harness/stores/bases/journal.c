#include "bases/journal.h"

enum {
    SLACK = 16 * 1024
};

static size_t replay(table *rows, const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (entry next; size - at >= sizeof next; at += sizeof next + next.size) {
        memcpy(&next, bytes + at, sizeof next);
        if (next.size > size - at - sizeof next)
            break;
        if (next.expires == TOMBSTONE)
            table_remove(rows, &next.key);
        else
            table_put(rows, &next.key, (cache_value){bytes + at + sizeof next, next.size},
                      next.expires);
    }
    return at;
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
    free(bytes);
    return CACHE_OK;
}

static void journal_detach(void *store)
{
    if (journal_of(store)->fd >= 0)
        close(journal_of(store)->fd);
}

static bool write_entry(int fd, const cache_key *key, cache_value value, cache_time expires)
{
    entry head = {*key, expires, value.size};
    return write_all(fd, &head, sizeof head) && write_all(fd, value.data, value.size);
}

off_t write_rows(void *store, int fd)
{
    off_t size = 0;
    for (const row *each = NULL; (each = table_next(rows_of(store), each));) {
        if (!write_entry(fd, &each->key, each->value, each->expires))
            return -1;
        size += (off_t)(sizeof(entry) + each->value.size);
    }
    return size;
}

bool journal_is_bloated(void *store)
{
    return journal_of(store)->end > 2 * journal_of(store)->compacted + SLACK;
}

/* If this fails, the old log is still whole and in use. */
static void compact(void *store)
{
    path draft = path_in(store, "draft");
    int fd = open_file(draft.text, O_RDWR | O_CREAT | O_TRUNC | O_APPEND);
    if (fd < 0)
        return;
    off_t size = write_rows(store, fd);
    if (size < 0 || rename(draft.text, path_in(store, "log").text) != 0) {
        close(fd);
        return;
    }
    close(journal_of(store)->fd);
    *journal_of(store) = (journal){.fd = fd, .end = size, .compacted = size};
}

SET(journal_append)
{
    journal *log = journal_of(store);
    if (journal_is_bloated(store))
        compact(store);
    if (log->torn && TEMP_FAILURE_RETRY(ftruncate(log->fd, log->end)) != 0)
        return fail_errno(call, "truncate the log");
    log->torn = !write_entry(log->fd, key, value, expires);
    if (log->torn)
        return fail_errno(call, "append to the log");
    log->end += (off_t)(sizeof(entry) + value.size);
    return CACHE_OK;
}

SET(journal_save)
{
    cache_result result = journal_append(store, call, key, value, expires);
    return result == CACHE_OK ? memory_save(store, call, key, value, expires) : result;
}

static DELETE(journal_erase)
{
    /* Behind a torn tail may stand a failed write that this deletion has to outlast. */
    if (!find(store, key) && !journal_of(store)->torn)
        return CACHE_OK;
    cache_result result = journal_append(store, call, key, (cache_value){key->bytes, 0}, TOMBSTONE);
    return result == CACHE_OK ? memory_erase(store, call, key) : result;
}

static PRUNE(journal_sweep)
{
    for (row *each = table_next(rows_of(store), NULL), *after; each; each = after) {
        after = table_next(rows_of(store), each);
        if (each->expires <= now && self.erase(store, call, &each->key) != CACHE_OK)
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
};
