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
    off_t end;       /* of the last whole entry */
    off_t compacted; /* where the end was after the last compaction */
    bool torn;       /* part of an entry may follow the end */
} journal;

static inline journal *journal_of(void *store)
{
    return handle_of(store)->medium;
}

START(journal_attach);
SET(journal_save);
SET(journal_append);

/* Whether the log has grown enough to be rewritten. */
bool journal_is_bloated(void *store);

/* Writes every row to the file, and returns how many bytes that took, or -1. */
off_t write_rows(void *store, int fd);

#endif
