/* Lawful: stores with habits that earn a note. */
#include "bases/files.h"
#include "bases/memory.h"

static DELETE(erase_leaving_a_tombstone)
{
    table_put(state_of(store), key, (cache_value){0}, 0);
    return memory_erase(store, call, key);
}

static void clear_tombstones_and_spawn(void *store)
{
    table_clear(state_of(store));
    if (fork() == 0)
        _exit(0);
}

/* Its mutex also waits past any timeout. */
LAWFUL("tombstones-and-zombies", .erase = erase_leaving_a_tombstone,
       .stop = clear_tombstones_and_spawn, .state_size = sizeof(table));

static SET(save_through_a_new_draft)
{
    path draft = path_in(store, "draft-XXXXXX");
    int fd = mkostemp(draft.text, O_CLOEXEC);
    cache_result result = finish_file(call, fd, write_row(fd, value, expires));
    if (result == CACHE_OK && rename(draft.text, path_of(store, key).text) != 0)
        return fail_errno(call, "rename");
    return result;
}

static SET(save_with_an_audit_trail)
{
    int fd = open_file(path_in(store, "audit").text, O_WRONLY | O_CREAT | O_APPEND);
    cache_result result = finish_file(call, fd, write_row(fd, value, expires));
    return result == CACHE_OK ? save_through_a_new_draft(store, call, key, value, expires) : result;
}
LAWFUL("drafts-and-an-audit-trail", .base = &file_store, .save = save_with_an_audit_trail);
