#include "file_store.h"

#include "base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    LARGEST_VALUE = 8192 /* over a page, so that a write can be torn */
};

typedef struct store {
    int folder;
    char bugs[128];
} store;

typedef struct row {
    cache_time expires;
    uint8_t bytes[LARGEST_VALUE];
    size_t size; /* not in the file */
} row;

typedef struct file_name {
    char text[2 * CACHE_KEY_SIZE + 1];
} file_name;

static bool has_bug(const store *s, const char *bug)
{
    return strstr(s->bugs, bug);
}

static cache_result fail(cache_call *call)
{
    CT_FORMAT(call->error, "error %d", errno);
    return CACHE_ERROR;
}

static file_name name_of(const cache_key *key)
{
    file_name name = {""};
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        CT_APPEND(name.text, "%02x", key->bytes[i]);
    return name;
}

/* Returns the descriptor that holds the lock, or -1. */
static int lock(const store *s)
{
    int fd = openat(s->folder, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 && has_bug(s, GOES_ON_UNLOCKED))
        return dup(s->folder);
    if (fd < 0 || flock(fd, LOCK_EX) == 0)
        return fd;
    close(fd);
    return -1;
}

static cache_result unlock(int fd, cache_result result)
{
    close(fd);
    return result;
}

static cache_result read_live_row(const store *s, cache_call *call, const cache_key *key,
                                  cache_time now, row *found)
{
    int fd = openat(s->folder, name_of(key).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? CACHE_NO : fail(call);
    ssize_t size = read(fd, found, offsetof(row, size));
    close(fd);
    if (size < (ssize_t)sizeof found->expires)
        return size < 0 ? fail(call) : CACHE_NO;
    found->size = (size_t)size - sizeof found->expires;
    return now < found->expires || has_bug(s, SERVES_EXPIRED_ROWS) ? CACHE_OK : CACHE_NO;
}

static cache_result write_row(const store *s, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    if (value.size > LARGEST_VALUE)
        return fail(call);
    if (value.size < 4 && has_bug(s, LOSES_SHORT_VALUES))
        return CACHE_OK;
    row new = {expires, .size = has_bug(s, CUTS_LONG_VALUES) ? CT_MIN(value.size, 8) : value.size};
    memcpy(new.bytes, value.data, new.size);

    file_name name = name_of(key);
    char draft[sizeof name.text];
    CT_FORMAT(draft, "draft-%d", (int)gettid());
    const char *written = has_bug(s, WRITES_IN_PLACE) ? name.text : draft;
    int fd = openat(s->folder, written, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(call);
    size_t size = sizeof expires + new.size;
    bool is_whole = write(fd, &new, size) == (ssize_t)size || has_bug(s, HIDES_WRITE_ERRORS);
    close(fd);
    return is_whole && renameat(s->folder, written, s->folder, name.text) == 0 ? CACHE_OK
                                                                               : fail(call);
}

static cache_result store_open(cache_call *call, const cache_config *config, void **handle)
{
    int folder = open(config->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail(call);
    store *s = *handle = ct_alloc(1, sizeof *s);
    s->folder = folder;
    CT_FORMAT(s->bugs, "%s", config->target);
    return CACHE_OK;
}

static void store_close(void *handle)
{
    close(((store *)handle)->folder);
    free(handle);
}

static cache_result store_get(void *handle, cache_call *call, const cache_key *key, cache_time now,
                              cache_sink sink)
{
    row found;
    cache_result result = read_live_row(handle, call, key, now, &found);
    if (result == CACHE_OK)
        sink.take(sink.user, found.bytes, found.size);
    return result;
}

static cache_result store_set(void *handle, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires)
{
    int held = lock(handle);
    return held < 0 ? fail(call) : unlock(held, write_row(handle, call, key, value, expires));
}

static cache_result store_add(void *handle, cache_call *call, const cache_key *key,
                              cache_value value, cache_time expires, cache_time now)
{
    int held = lock(handle);
    if (held < 0)
        return fail(call);
    row found;
    cache_result looked = read_live_row(handle, call, key, now, &found);
    if (looked != CACHE_NO)
        return unlock(held, looked == CACHE_OK ? CACHE_NO : looked);
    if (!has_bug(handle, UNLOCKS_WITHIN_ADD))
        return unlock(held, write_row(handle, call, key, value, expires));
    close(held);
    return store_set(handle, call, key, value, expires);
}

static cache_result store_delete(void *handle, cache_call *call, const cache_key *key)
{
    const store *s = handle;
    if (has_bug(s, DIES_IN_DELETE))
        _exit(3);
    int held = lock(s);
    if (held < 0)
        return fail(call);
    bool is_gone = unlinkat(s->folder, name_of(key).text, 0) == 0 || errno == ENOENT;
    return unlock(held, is_gone ? CACHE_OK : fail(call));
}

static void store_describe(void *handle, cache_traits *traits)
{
    (void)handle;
    traits->flags = CACHE_SHARED | CACHE_DURABLE;
    traits->max_value_size = LARGEST_VALUE;
}

const cache_driver file_store = {
    .abi = CACHE_STORE_ABI,
    .name = "files",
    .open = store_open,
    .close = store_close,
    .get = store_get,
    .set = store_set,
    .add = store_add,
    .delete_key = store_delete,
    .describe = store_describe,
};
