#include "bases/snapshots.h"

enum {
    CELL_COUNT = 12,
    CELL_BYTES = 64,
    POOL_SIZE = 64
};

typedef struct cell {
    cache_key key;
    cache_time expires;
    size_t size;
    uint8_t bytes[CELL_BYTES];
} cell;

typedef struct snapshot {
    size_t count;
    cell cells[CELL_COUNT];
} snapshot;

typedef struct pool {
    _Atomic root root;
    atomic_bool taken[POOL_SIZE];
    snapshot snapshots[POOL_SIZE];
} pool;

static _Thread_local snapshot copy;
static _Thread_local bool changed;

static pool *pool_of(void *store)
{
    return handle_of(store)->medium;
}

_Atomic root *root_of(void *store)
{
    return &pool_of(store)->root;
}

static void assign(snapshot *to, const snapshot *from)
{
    to->count = from->count;
    memcpy(to->cells, from->cells, to->count * sizeof(cell));
}

void copy_snapshot(void *store, root from)
{
    assign(&copy, &pool_of(store)->snapshots[from % ONE_SWAP]);
    changed = false;
    atomic_thread_fence(memory_order_acquire);
}

root copy_whole_snapshot(void *store)
{
    root seen;
    do {
        seen = *root_of(store);
        copy_snapshot(store, seen);
    } while (seen != *root_of(store));
    return seen;
}

bool copy_was_changed(void)
{
    return changed;
}

root stage_copy(void *store)
{
    root place = 0;
    while (atomic_exchange(&pool_of(store)->taken[place], true))
        place = (place + 1) % POOL_SIZE;
    assign(&pool_of(store)->snapshots[place], &copy);
    return place;
}

void recycle(void *store, root unused)
{
    pool_of(store)->taken[unused % ONE_SWAP] = false;
}

bool swap_in(void *store, root seen, root step)
{
    root next = seen - seen % ONE_SWAP + step + stage_copy(store);
    bool swapped = atomic_compare_exchange_strong(root_of(store), &(root){seen}, next);
    recycle(store, swapped ? seen : next);
    return swapped;
}

AROUND(retry_until_swapped)
{
    for (;;) {
        root seen = copy_whole_snapshot(r->store);
        cache_result result = proceed(r);
        if (!changed || swap_in(r->store, seen, ONE_SWAP))
            return result;
    }
}

static START(pool_attach)
{
    handle_of(store)->medium = allocate(sizeof(pool));
    pool_of(store)->taken[0] = true;
    return CACHE_OK;
}

static cell *find_cell(const cache_key *key)
{
    for (size_t i = 0; i < copy.count; i++)
        if (same_key(&copy.cells[i].key, key))
            return &copy.cells[i];
    return NULL;
}

static void drop_cell(cell *gone)
{
    *gone = copy.cells[--copy.count];
    changed = true;
}

static LOAD(cell_load)
{
    const cell *stored = find_cell(key);
    if (!stored)
        return CACHE_NO;
    *found = (record){.value = {stored->bytes, stored->size}, .expires = stored->expires};
    return CACHE_OK;
}

static PRUNE(cell_sweep)
{
    for (size_t i = copy.count; i-- > 0;)
        if (copy.cells[i].expires <= now)
            drop_cell(&copy.cells[i]);
    return CACHE_OK;
}

static SET(cell_save)
{
    cell *place = find_cell(key);
    if (!place) {
        cache_time horizon = handle_of(store)->horizon;
        if (copy.count == CELL_COUNT)
            cell_sweep(store, call, horizon);
        if (copy.count == CELL_COUNT)
            return expires <= horizon ? CACHE_OK : CACHE_FULL;
        place = &copy.cells[copy.count++];
    }
    *place = (cell){.key = *key, .expires = expires, .size = value.size};
    memcpy(place->bytes, value.data, value.size);
    changed = true;
    return CACHE_OK;
}

static DELETE(cell_erase)
{
    cell *gone = find_cell(key);
    if (gone)
        drop_cell(gone);
    return CACHE_OK;
}

const specimen lock_free_store = {
    .traits = {.max_value_size = CELL_BYTES, .capacity = CELL_COUNT},
    .around = retry_until_swapped,
    .attach = pool_attach,
    .lock = &no_lock,
    .observe = observe_horizon,
    .load = cell_load,
    .save = cell_save,
    .erase = cell_erase,
    .sweep = cell_sweep,
};
