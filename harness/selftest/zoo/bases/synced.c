#include "bases/synced.h"

cache_result sync_folder(ON_STORE)
{
    int folder = open_file(handle_of(store)->dir, O_RDONLY | O_DIRECTORY);
    return finish_file(call, folder, folder >= 0 && fsync(folder) == 0);
}

cache_result write_draft(ON_VALUE, cache_time expires, int (*sync)(int fd))
{
    int fd = open_draft(store);
    return finish_file(call, fd, write_row(fd, value, expires) && sync(fd) == 0);
}

static SET(synced_save)
{
    if (write_draft(store, call, key, value, expires, fsync) != CACHE_OK)
        return CACHE_ERROR;
    return and_sync_folder(store, call, publish_draft(store, call, key));
}

static DELETE(synced_erase)
{
    return and_sync_folder(store, call, file_erase(store, call, key));
}

const specimen synced_files = {.base = &file_store,
                               .traits.flags = CACHE_SHARED | SYNCED,
                               .save = synced_save,
                               .erase = synced_erase};

typedef uint64_t checksum;

static checksum mix(checksum sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return sum;
}

static checksum checksum_of(const entry *head, const uint8_t *value)
{
    return mix(mix(1, head, sizeof *head), value, head->size - sizeof(checksum));
}

off_t sound_length(ON_STORE, off_t *length)
{
    size_t size = 0, at = 0;
    int fd = open_file(path_in(store, "log").text, O_RDONLY | O_CREAT);
    uint8_t *bytes = fd < 0 ? NULL : read_all(fd, &size);
    for (entry head; bytes && size - at >= sizeof head; at += sizeof head + head.size) {
        const uint8_t *value = bytes + at + sizeof head;
        memcpy(&head, bytes + at, sizeof head);
        if (head.size < sizeof(checksum) || head.size > size - at - sizeof head ||
            memcmp(value + head.size - sizeof(checksum), &(checksum){checksum_of(&head, value)},
                   sizeof(checksum)) != 0)
            break;
    }
    *length = (off_t)size;
    bool is_read = finish_file(call, fd, bytes) == CACHE_OK;
    free(bytes);
    return is_read ? (off_t)at : -1;
}

START(cut_torn_end)
{
    off_t length;
    off_t sound = sound_length(store, call, &length);
    if (sound >= 0 && sound < length && truncate(path_in(store, "log").text, sound) != 0)
        return fail_errno(call, "truncate the log");
    return sound < 0 ? CACHE_ERROR : CACHE_OK;
}

/* Set when a sync has failed, after which only a new log is sure to be on the disk. */
static bool *is_in_doubt(void *store)
{
    return state_of(store);
}

/* It attaches whatever went before, since detach will follow. */
static START(log_attach)
{
    cache_result trimmed = and_sync_folder(store, call, cut_torn_end(store, call));
    return journal_attach(store, call) == CACHE_OK ? trimmed : CACHE_ERROR;
}

void compact_and_sync(void *store, bool syncs_the_draft, bool syncs_the_folder)
{
    int fd = open_log_draft(store);
    adopt_draft(store, fd,
                fd >= 0 && write_rows(store, fd) && (!syncs_the_draft || fdatasync(fd) == 0));
    if (journal_of(store)->fd == fd)
        *is_in_doubt(store) = syncs_the_folder && sync_folder(store, &(cache_call){0}) != CACHE_OK;
}

static void log_compact(void *store)
{
    compact_and_sync(store, true, true);
}

static SET(log_save)
{
    const entry head = {*key, expires, value.size + sizeof(checksum)};
    uint8_t *sealed = allocate(head.size);
    memcpy(sealed, value.data, value.size);
    memcpy(sealed + value.size, &(checksum){checksum_of(&head, sealed)}, sizeof(checksum));
    cache_result result = journal_save(store, call, key, (cache_value){sealed, head.size}, expires);
    free(sealed);
    if (result == CACHE_OK && *is_in_doubt(store))
        log_compact(store);
    else if (result == CACHE_OK)
        *is_in_doubt(store) = fdatasync(journal_of(store)->fd) != 0;
    return *is_in_doubt(store) ? fail(call, "the log cannot be synced") : result;
}

static DELETE(log_erase)
{
    return log_save(store, call, key, (cache_value){key->bytes, 0}, TOMBSTONE);
}

static LOAD(log_load)
{
    cache_result result = memory_load(store, call, key, found);
    found->value.size -= found->value.size >= sizeof(checksum) ? sizeof(checksum) : 0;
    return result;
}

const specimen synced_log = {.base = &journal_store,
                             .traits.flags = SYNCED,
                             .state_size = sizeof(bool),
                             .attach = log_attach,
                             .load = log_load,
                             .save = log_save,
                             .erase = log_erase,
                             .compact = log_compact};
