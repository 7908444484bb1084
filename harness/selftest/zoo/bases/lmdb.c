/* A base on LMDB, for one handle at a time. A row is its expiry, then its value. */
#include "bases/synced.h"

#include <lmdb.h>

static void lmdb_detach(void *store)
{
    mdb_env_close(handle_of(store)->medium);
    handle_of(store)->medium = NULL;
}

/* After some errors LMDB refuses every call until it is opened again. */
static cache_result report(ON_STORE, int status)
{
    if (status == MDB_SUCCESS || status == MDB_NOTFOUND)
        return status ? CACHE_NO : CACHE_OK;
    lmdb_detach(store);
    return fail(call, mdb_strerror(status));
}

static int open_environment(void *store)
{
    MDB_env *env = NULL;
    unsigned flags = MDB_NOTLS | (self.detail ? *(const unsigned *)self.detail : 0);
    int status = mdb_env_create(&env);
    handle_of(store)->medium = env;
    status = status ? status : mdb_env_set_mapsize(env, 1024 * MIB);
    return status ? status : mdb_env_open(env, handle_of(store)->dir, flags, 0600);
}

/* LMDB leaves it to its caller to sync the folder, and to remove a file that is half made. */
static START(lmdb_attach)
{
    int status = open_environment(store);
    if (status == MDB_INVALID) { /* as it also says after a short read of a sound file */
        lmdb_detach(store);
        status = open_environment(store);
    }
    if (status == MDB_INVALID) {
        lmdb_detach(store);
        status = unlink(path_in(store, "data.mdb").text) == 0 ? open_environment(store) : errno;
    }
    return and_sync_folder(store, call, report(store, call, status));
}

typedef int work(MDB_cursor *cursor, const request *r, record *found);

static cache_result transact(work *does, unsigned flags, const request *r, record *found)
{
    if (!handle_of(r->store)->medium && lmdb_attach(r->store, r->call) != CACHE_OK)
        return CACHE_ERROR;
    MDB_txn *txn = NULL;
    MDB_cursor *cursor = NULL;
    MDB_dbi rows = 0;
    int status = mdb_txn_begin(handle_of(r->store)->medium, NULL, flags, &txn);
    status = status ? status : mdb_dbi_open(txn, NULL, 0, &rows);
    status = status ? status : mdb_cursor_open(txn, rows, &cursor);
    status = status ? status : does(cursor, r, found);
    mdb_cursor_close(cursor);
    if (status)
        mdb_txn_abort(txn);
    return report(r->store, r->call, status ? status : mdb_txn_commit(txn));
}

#define KEY_OF(r) (&(MDB_val){sizeof(r)->key, (void *)&(r)->key})
#define WITH(...) (&(const request){.store = store, .call = call, __VA_ARGS__})

static int read_row(MDB_cursor *cursor, const request *r, record *found)
{
    MDB_val kept;
    int status = mdb_cursor_get(cursor, KEY_OF(r), &kept, MDB_SET);
    if (!status && parse_row(r->call, duplicate((cache_value){kept.mv_data, kept.mv_size}),
                             kept.mv_size, found) != CACHE_OK)
        return MDB_CORRUPTED;
    return status;
}

static int put_row(MDB_cursor *cursor, const request *r, record *found UNUSED)
{
    MDB_val kept = {sizeof r->expires + r->value.size};
    int status = mdb_cursor_put(cursor, KEY_OF(r), &kept, MDB_RESERVE);
    if (!status)
        memcpy(mempcpy(kept.mv_data, &r->expires, sizeof r->expires), r->value.data, r->value.size);
    return status;
}

static int remove_row(MDB_cursor *cursor, const request *r, record *found UNUSED)
{
    int status = mdb_cursor_get(cursor, KEY_OF(r), &(MDB_val){0}, MDB_SET);
    return status == MDB_NOTFOUND ? MDB_SUCCESS : status ? status : mdb_cursor_del(cursor, 0);
}

static int remove_expired_rows(MDB_cursor *cursor, const request *r, record *found UNUSED)
{
    int status = MDB_SUCCESS;
    for (MDB_val key, kept; !status && !(status = mdb_cursor_get(cursor, &key, &kept, MDB_NEXT));) {
        cache_time expires;
        memcpy(&expires, kept.mv_data, sizeof expires);
        status = expires <= r->now ? mdb_cursor_del(cursor, 0) : MDB_SUCCESS;
    }
    return status == MDB_NOTFOUND ? MDB_SUCCESS : status;
}

static LOAD(lmdb_load)
{
    return transact(read_row, MDB_RDONLY, WITH(.key = *key), found);
}

static SET(lmdb_save)
{
    return transact(put_row, 0, WITH(.key = *key, .value = value, .expires = expires), NULL);
}

static DELETE(lmdb_erase)
{
    return transact(remove_row, 0, WITH(.key = *key), NULL);
}

static PRUNE(lmdb_sweep)
{
    return transact(remove_expired_rows, 0, WITH(.now = now), NULL);
}

const specimen lmdb_store = {
    .traits.flags = SYNCED,
    .attach = lmdb_attach,
    .detach = lmdb_detach,
    .load = lmdb_load,
    .save = lmdb_save,
    .erase = lmdb_erase,
    .sweep = lmdb_sweep,
};
