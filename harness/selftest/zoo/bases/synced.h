/* Bases that outlive a power cut: a file for each row, a log, and LMDB. */
#ifndef ZOO_SYNCED_H
#define ZOO_SYNCED_H

#include "bases/journal.h"

#define SYNCED (CACHE_DURABLE | CACHE_SYNCED)

extern const specimen synced_files;

/* Writes the row to the draft, and syncs that with the function. */
cache_result write_draft(ON_VALUE, cache_time expires, int (*sync)(int fd));
cache_result sync_folder(ON_STORE);

/* Syncs the folder if the result is a yes. */
static inline cache_result and_sync_folder(ON_STORE, cache_result result)
{
    return result == CACHE_OK ? sync_folder(store, call) : result;
}

/* The journal, with a checksum after each value. */
extern const specimen synced_log;

/* Its steps. The first returns how much of the log is sound, or -1; the second cuts the rest off.
 */
off_t sound_length(ON_STORE, off_t *length);
START(cut_torn_end);
void compact_and_sync(void *store, bool syncs_the_draft, bool syncs_the_folder);

/* Its `detail` is the flags for mdb_env_open, if there are any. */
extern const specimen lmdb_store;

#define LMDB_WITH(flags) .base = &lmdb_store, .detail = (&(const unsigned){flags})

#endif
