/* A durable base for one handle at a time: a table in memory, rebuilt from an append-only log. */
#ifndef ZOO_JOURNAL_H
#define ZOO_JOURNAL_H

#include "bases/files.h"
#include "bases/memory.h"

extern const specimen journal_store;

/* The value follows it in the log. */
typedef struct entry {
    cache_key key;
    cache_time expires; /* TOMBSTONE for a deletion */
    uint64_t size;
} entry;

#define TOMBSTONE INT64_MIN

typedef struct journal {
    int fd;
    off_t end;  /* of the last whole entry */
    off_t live; /* how long it would be if it were compacted */
    bool torn;  /* part of an entry may follow the end */
} journal;

static inline journal *journal_of(void *store)
{
    return handle_of(store)->medium;
}

START(journal_attach);
void journal_detach(void *store);
SET(journal_save);
SET(journal_append); /* to the log alone */

/* A compaction is these three. The last closes the draft if it does not become the log. */
int open_log_draft(void *store);
bool write_rows(void *store, int fd);
void adopt_draft(void *store, int fd, bool written);

/* Compactions that no lawful store could use: one has no draft, and one ignores a failed write. */
void rewrite_the_log(void *store);
void compact_whatever_is_written(void *store);

#endif
