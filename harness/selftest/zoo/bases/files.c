#include "bases/files.h"

#include <dirent.h>

enum {
    NAME_LENGTH = 2 * CACHE_KEY_SIZE
};

path path_in(void *store, const char *name)
{
    path joined;
    snprintf(joined.text, sizeof joined.text, "%s/%s", handle_of(store)->dir, name);
    return joined;
}

path path_of(void *store, const cache_key *key)
{
    char name[NAME_LENGTH + 1] = "";
    for (size_t i = 0; i < NAME_LENGTH; i++)
        name[i] = "0123456789abcdef"[key->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return path_in(store, name);
}

static cache_key key_named(const char *name)
{
    cache_key key;
    for (size_t i = 0; i < CACHE_KEY_SIZE; i++)
        key.bytes[i] = (uint8_t)strtoul((char[]){name[2 * i], name[2 * i + 1], 0}, NULL, 16);
    return key;
}

int open_file(const char *name, int flags)
{
    return (int)TEMP_FAILURE_RETRY(open(name, flags | O_CLOEXEC, 0600));
}

bool write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

void *read_all(int fd, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    char *bytes = allocate((size_t)status.st_size);
    for (*size = 0; *size < (size_t)status.st_size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, bytes + *size, status.st_size - *size));
        if (count <= 0) {
            errno = count ? errno : EIO;
            free(bytes);
            return NULL;
        }
        *size += (size_t)count;
    }
    return bytes;
}

cache_result finish_file(cache_call *call, int fd, bool written)
{
    cache_result result = written ? CACHE_OK : fail_errno(call, "write");
    return fd >= 0 && close(fd) != 0 ? fail_errno(call, "close") : result;
}

cache_result parse_row(cache_call *call, void *bytes, size_t size, record *found)
{
    found->buffer = bytes;
    if (size < sizeof found->expires)
        return fail(call, "the row's file is cut short");
    memcpy(&found->expires, bytes, sizeof found->expires);
    found->value.data = (uint8_t *)bytes + sizeof found->expires;
    found->value.size = size - sizeof found->expires;
    return CACHE_OK;
}

bool write_row(int fd, cache_value value, cache_time expires)
{
    return fd >= 0 && write_all(fd, &expires, sizeof expires) &&
           write_all(fd, value.data, value.size);
}

bool fwrite_row(FILE *file, cache_value value, cache_time expires)
{
    return fwrite(&expires, sizeof expires, 1, file) == 1 &&
           fwrite(value.data, 1, value.size, file) == value.size;
}

int open_draft(void *store)
{
    return open_file(path_in(store, "draft").text, O_WRONLY | O_CREAT | O_TRUNC);
}

FILE *fopen_draft(void *store)
{
    return fopen(path_in(store, "draft").text, "we");
}

DELETE(publish_draft)
{
    bool moved = rename(path_in(store, "draft").text, path_of(store, key).text) == 0;
    return moved ? CACHE_OK : fail_errno(call, "rename");
}

LOAD(file_load)
{
    int fd = open_file(path_of(store, key).text, O_RDONLY);
    if (fd < 0)
        return errno == ENOENT ? CACHE_NO : fail_errno(call, "open");
    size_t size;
    void *bytes = read_all(fd, &size);
    cache_result result = bytes ? parse_row(call, bytes, size, found) : fail_errno(call, "read");
    close(fd);
    return result;
}

SET(file_save)
{
    int fd = open_draft(store);
    cache_result result = finish_file(call, fd, write_row(fd, value, expires));
    return result == CACHE_OK ? publish_draft(store, call, key) : result;
}

DELETE(file_erase)
{
    bool gone = unlink(path_of(store, key).text) == 0 || errno == ENOENT;
    return gone ? CACHE_OK : fail_errno(call, "unlink");
}

static cache_result erase_if_expired(ON_STORE, cache_key key, cache_time now)
{
    cache_result live = is_live(store, call, &key, now);
    return live == CACHE_NO ? self.erase(store, call, &key) : live;
}

static PRUNE(file_sweep)
{
    DIR *folder = opendir(handle_of(store)->dir);
    if (!folder)
        return fail_errno(call, "opendir");
    cache_result result = CACHE_OK;
    for (const struct dirent *entry; result == CACHE_OK && (errno = 0, entry = readdir(folder));)
        if (strlen(entry->d_name) == NAME_LENGTH)
            result = erase_if_expired(store, call, key_named(entry->d_name), now);
    if (result == CACHE_OK && errno)
        result = fail_errno(call, "readdir");
    closedir(folder);
    return result;
}

_Thread_local int lock_fd;

bool open_lock_file(ON_STORE)
{
    lock_fd = open_file(path_in(store, "lock").text, O_RDWR | O_CREAT);
    return lock_fd >= 0 || abandon_lock_file(store, call);
}

void close_lock_file(void *store UNUSED)
{
    if (lock_fd >= 0)
        close(lock_fd);
}

bool abandon_lock_file(ON_STORE)
{
    fail_errno(call, "lock");
    close_lock_file(store);
    return false;
}

ENTER(flock_enter)
{
    return open_lock_file(store, call) &&
           (TEMP_FAILURE_RETRY(flock(lock_fd, intent == READING ? LOCK_SH : LOCK_EX)) == 0 ||
            abandon_lock_file(store, call));
}

bool fcntl_enter(ON_STORE, int command)
{
    struct flock whole = {.l_type = F_WRLCK};
    return open_lock_file(store, call) &&
           (TEMP_FAILURE_RETRY(fcntl(lock_fd, command, &whole)) == 0 ||
            abandon_lock_file(store, call));
}

const specimen file_store = {
    .traits.flags = CACHE_SHARED | CACHE_DURABLE,
    .lock = &(const lock_kind){flock_enter, close_lock_file},
    .load = file_load,
    .save = file_save,
    .erase = file_erase,
    .sweep = file_sweep,
};

static LOAD(stdio_load)
{
    FILE *file = fopen(path_of(store, key).text, "re");
    if (!file)
        return errno == ENOENT ? CACHE_NO : fail_errno(call, "fopen");
    struct stat status;
    bool sized = fstat(fileno(file), &status) == 0;
    size_t size = sized ? (size_t)status.st_size : 0;
    found->buffer = allocate(size);
    cache_result result = sized && fread(found->buffer, 1, size, file) == size
                              ? parse_row(call, found->buffer, size, found)
                              : fail_errno(call, "fread");
    fclose(file);
    return result;
}

static SET(stdio_save)
{
    FILE *file = fopen_draft(store);
    if (!file)
        return fail_errno(call, "fopen");
    bool written = fwrite_row(file, value, expires) && !ferror(file);
    written &= fclose(file) == 0;
    return written ? publish_draft(store, call, key) : fail_errno(call, "fwrite");
}

const specimen stdio_store = {.base = &file_store, .load = stdio_load, .save = stdio_save};
