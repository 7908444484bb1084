/* A shared, durable base: a file for each row, replaced by rename, under flock on a lock file. */
#ifndef ZOO_FILES_H
#define ZOO_FILES_H

#include "bases/plain.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>

extern const specimen file_store;
extern const specimen stdio_store; /* the same, through fopen, fread and fwrite */

typedef struct path {
    char text[PATH_MAX];
} path;

path path_in(void *store, const char *name);
path path_of(void *store, const cache_key *key);

/* A row's file is its expiry, then its value. */
LOAD(file_load);
SET(file_save);
DELETE(file_erase);

/* Takes over the bytes of a row's file. */
cache_result parse_row(cache_call *call, void *bytes, size_t size, record *found);
bool write_row(int fd, cache_value value, cache_time expires);
bool fwrite_row(FILE *file, cache_value value, cache_time expires);

/* Rows are written to the draft, which is then renamed into place. */
int open_draft(void *store);
FILE *fopen_draft(void *store);
DELETE(publish_draft);

/* These ride out EINTR and short transfers, and otherwise leave errno set. */
int open_file(const char *name, int flags);
bool write_all(int fd, const void *data, size_t size);
void *read_all(int fd, size_t *size);

/* Closes the file. Fails if that does, or if the writing had. */
cache_result finish_file(cache_call *call, int fd, bool written);

/* Each call opens the lock file anew, so that the lock also holds between threads. */
extern _Thread_local int lock_fd;
ENTER(flock_enter);
void close_lock_file(void *store);
bool open_lock_file(ON_STORE);

/* Gives up on the lock file, with the cause in errno. Returns false. */
bool abandon_lock_file(ON_STORE);

/* Locks the whole lock file with F_SETLKW or F_OFD_SETLKW. */
bool fcntl_enter(ON_STORE, int command);

#endif
