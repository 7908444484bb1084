#include "bases/mapped.h"

#include <sys/mman.h>

region *region_of(void *store)
{
    return handle_of(store)->medium;
}

START(map_region)
{
    int fd = open_file(path_in(store, "region").text, O_RDWR | O_CREAT);
    if (fd < 0)
        return fail_errno(call, "open");
    void *mapping = MAP_FAILED;
    if (TEMP_FAILURE_RETRY(ftruncate(fd, sizeof(region))) == 0)
        mapping = mmap(NULL, sizeof(region), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    cache_result result = mapping == MAP_FAILED ? fail_errno(call, "map") : CACHE_OK;
    close(fd);
    handle_of(store)->medium = result == CACHE_OK ? mapping : NULL;
    return result;
}

void make_the_mutex(region *shared, int robustness)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_init(&shared->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void format_region(region *shared, int robustness)
{
    make_the_mutex(shared, robustness);
    shared->horizon = 0;
    shared->used = 0;
    shared->ready = true;
}

cache_result map_and_format(ON_STORE, int robustness)
{
    cache_result result = map_region(store, call);
    if (result == CACHE_OK && !region_of(store)->ready)
        format_region(region_of(store), robustness);
    return result;
}

static START(mapped_attach)
{
    if (!flock_enter(store, call, WRITING))
        return CACHE_ERROR;
    cache_result result = map_and_format(store, call, PTHREAD_MUTEX_ROBUST);
    close_lock_file(store);
    return result;
}

static void mapped_detach(void *store)
{
    if (region_of(store))
        munmap(region_of(store), sizeof(region));
    handle_of(store)->medium = NULL;
}

static ENTER(robust_enter)
{
    if (pthread_mutex_lock(&region_of(store)->mutex) == EOWNERDEAD)
        pthread_mutex_consistent(&region_of(store)->mutex);
    return true;
}

void unlock_the_region(void *store)
{
    pthread_mutex_unlock(&region_of(store)->mutex);
}

static const lock_kind robust_lock = {robust_enter, unlock_the_region};

static const version *current_of(const slot *place)
{
    int current = place->current;
    return current ? &place->versions[current - 1] : NULL;
}

slot *find_slot(void *store, const cache_key *key)
{
    region *shared = region_of(store);
    for (size_t i = 0; i < shared->used; i++) {
        const version *stored = current_of(&shared->slots[i]);
        if (stored && same_key(&stored->key, key))
            return &shared->slots[i];
    }
    return NULL;
}

static slot *vacant_slot(region *shared)
{
    for (size_t i = 0; i < shared->used; i++) {
        const version *stored = current_of(&shared->slots[i]);
        if (!stored || stored->expires <= shared->horizon)
            return &shared->slots[i];
    }
    if (shared->used == SLOT_COUNT)
        return NULL;
    shared->slots[shared->used].current = 0;
    return &shared->slots[shared->used++];
}

void fill_version(version *target, const cache_key *key, cache_value value, cache_time expires)
{
    target->key = *key;
    target->expires = expires;
    target->size = value.size;
    memcpy(target->bytes, value.data, value.size);
}

static void mapped_observe(void *store, cache_time now)
{
    raise_to(&region_of(store)->horizon, now);
}

static LOAD(mapped_load)
{
    const slot *place = find_slot(store, key);
    const version *stored = place ? current_of(place) : NULL;
    if (!stored)
        return CACHE_NO;
    *found = (record){.value = {stored->bytes, stored->size}, .expires = stored->expires};
    return CACHE_OK;
}

SET(mapped_save)
{
    slot *place = find_slot(store, key);
    if (!place)
        place = vacant_slot(region_of(store));
    if (!place)
        return expires <= region_of(store)->horizon ? CACHE_OK : CACHE_FULL;
    int next = place->current == 1 ? 2 : 1;
    fill_version(&place->versions[next - 1], key, value, expires);
    place->current = next;
    return CACHE_OK;
}

static DELETE(mapped_erase)
{
    slot *place = find_slot(store, key);
    if (place)
        place->current = 0;
    return CACHE_OK;
}

static PRUNE(mapped_sweep)
{
    region *shared = region_of(store);
    for (size_t i = 0; i < shared->used; i++) {
        const version *stored = current_of(&shared->slots[i]);
        if (stored && stored->expires <= now)
            shared->slots[i].current = 0;
    }
    return CACHE_OK;
}

const specimen mapped_store = {
    .traits = {.flags = CACHE_SHARED | CACHE_DURABLE,
               .max_value_size = SLOT_BYTES,
               .capacity = SLOT_COUNT},
    .attach = mapped_attach,
    .detach = mapped_detach,
    .lock = &robust_lock,
    .observe = mapped_observe,
    .load = mapped_load,
    .save = mapped_save,
    .erase = mapped_erase,
    .sweep = mapped_sweep,
};
