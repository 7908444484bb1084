/* Stores that outlive a power cut, each in its own way, and one that survives a disruption. */
#include "bases/disrupted.h"
#include "bases/synced.h"

#include <lmdb.h>

LAWFUL("synced-files", .base = &synced_files);
LAWFUL("synced-log", .base = &synced_log);
LAWFUL("synced-lmdb", .base = &lmdb_store);
LAWFUL("synced-lmdb-by-msync", LMDB_WITH(MDB_WRITEMAP));

static void *sync_folder_apart(void *r)
{
    const request *asked = r;
    return sync_folder(asked->store, asked->call) == CACHE_OK ? r : NULL;
}

/* The file syncs itself as it is written, gets its name by a link, and another thread syncs that.
 */
static SET(save_without_fsync)
{
    const path draft = path_in(store, "draft"), unnamed = path_in(store, "unnamed");
    if ((unlink(unnamed.text) != 0 && errno != ENOENT) ||
        (unlink(draft.text) != 0 && errno != ENOENT))
        return fail_errno(call, "unlink");
    int fd = open_file(unnamed.text, O_WRONLY | O_CREAT | O_EXCL | O_DSYNC);
    bool is_linked = write_row(fd, value, expires) && link(unnamed.text, draft.text) == 0;
    if (finish_file(call, fd, is_linked) != CACHE_OK || publish_draft(store, call, key) != CACHE_OK)
        return CACHE_ERROR;
    pthread_t thread;
    void *synced = NULL;
    request asked = {.store = store, .call = call};
    if ((errno = pthread_create(&thread, NULL, sync_folder_apart, &asked)))
        return fail_errno(call, "pthread_create");
    pthread_join(thread, &synced);
    return synced ? CACHE_OK : CACHE_ERROR;
}
LAWFUL("synced-by-its-writes", .base = &synced_files, .save = save_without_fsync);

/* Meanwhile a write lands, but its reply is lost. The handle then takes a while to reconnect. */
static AROUND(lose_replies_and_back_off)
{
    connection *link = state_of(r->store);
    if (server_is_disrupted() && writes(r))
        proceed(r);
    if (is_stale(r->store) && !link->broken_at)
        link->broken_at = real_time();
    if (is_stale(r->store) && real_time() < link->broken_at + SECOND / 10)
        return fail(r->call, "reconnecting");
    if (is_stale(r->store))
        connect_to_server(r->store, r->call);
    return fail_while_disrupted(r);
}
LAWFUL("survives-disruptions", ON_A_SERVER, .around = lose_replies_and_back_off, EXTRAS);
