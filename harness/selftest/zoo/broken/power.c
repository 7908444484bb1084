/* Stores that claim CACHE_SYNCED, and lose to a power cut what no kill would cost them. */
#include "bases/sql.h"
#include "bases/synced.h"

#include <lmdb.h>

#define UNSYNCED(name, ...) BROKEN("power/" name, "synced", "cut", __VA_ARGS__)
#define ON_FILES(name, ...) UNSYNCED(name, .base = &synced_files, __VA_ARGS__)
#define ON_A_LOG(name, ...) UNSYNCED(name, .base = &synced_log, __VA_ARGS__)

UNSYNCED("sqlite-with-syncing-off", .base = &sql_store, .traits.flags = CACHE_SHARED | SYNCED);
UNSYNCED("lmdb-with-syncing-off", LMDB_WITH(MDB_NOSYNC));
UNSYNCED("lmdb-without-its-last-sync", LMDB_WITH(MDB_NOMETASYNC));
UNSYNCED("lmdb-with-async-msync", LMDB_WITH(MDB_WRITEMAP | MDB_MAPASYNC));

ON_FILES("no-sync", .save = file_save);
ON_FILES("delete-not-synced", .erase = file_erase);

static SET(save_without_the_folder)
{
    cache_result written = write_draft(store, call, key, value, expires, fsync);
    return written == CACHE_OK ? publish_draft(store, call, key) : written;
}
ON_FILES("folder-not-synced", .save = save_without_the_folder);

static SET(sync_after_the_rename)
{
    if (file_save(store, call, key, value, expires) != CACHE_OK)
        return CACHE_ERROR;
    int fd = open_file(path_of(store, key).text, O_RDONLY);
    return and_sync_folder(store, call, finish_file(call, fd, fd >= 0 && fsync(fd) == 0));
}
ON_FILES("sync-after-the-rename", .save = sync_after_the_rename);

typedef int sync_function(int fd);

static SET(save_with_its_own_sync)
{
    sync_function *sync = *(sync_function *const *)self.detail;
    if (write_draft(store, call, key, value, expires, sync) != CACHE_OK)
        return CACHE_ERROR;
    return and_sync_folder(store, call, publish_draft(store, call, key));
}
#define SYNCING_BY(sync) .save = save_with_its_own_sync, .detail = (&(sync_function *const){sync})

static int sync_regardless(int fd)
{
    fsync(fd);
    return 0;
}
ON_FILES("sync-error-ignored", SYNCING_BY(sync_regardless));

static int sync_once_more(int fd)
{
    return fsync(fd) == 0 ? 0 : fsync(fd);
}
ON_FILES("failed-sync-tried-again", SYNCING_BY(sync_once_more));

static int start_writeback(int fd)
{
    return sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}
ON_FILES("writeback-taken-for-a-sync", SYNCING_BY(start_writeback));

static START(attach_without_checking)
{
    return and_sync_folder(store, call, journal_attach(store, call));
}
ON_A_LOG("log-has-no-checksum", .attach = attach_without_checking);

static START(attach_without_the_folder)
{
    cache_result trimmed = cut_torn_end(store, call);
    return journal_attach(store, call) == CACHE_OK ? trimmed : CACHE_ERROR;
}
ON_A_LOG("new-log-not-named", .attach = attach_without_the_folder);

static void compact_without_the_draft(void *store)
{
    compact_and_sync(store, false, true);
}
ON_A_LOG("compaction-not-synced", .compact = compact_without_the_draft);
ON_A_LOG("close-compacts-unsynced", .stop = compact_without_the_draft);

static void compact_without_the_folder(void *store)
{
    compact_and_sync(store, true, false);
}
ON_A_LOG("compaction-not-named", .compact = compact_without_the_folder);

static START(repair_into_a_new_log)
{
    off_t length;
    bool is_torn = sound_length(store, call, &length) < length;
    cache_result attached = synced_log.attach(store, call);
    if (attached == CACHE_OK && is_torn)
        compact_without_the_folder(store);
    return attached;
}
ON_A_LOG("repair-not-named", .attach = repair_into_a_new_log);
