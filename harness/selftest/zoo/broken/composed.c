/* Faults that show only when two things happen together. */
#include "bases/mapped.h"
#include "bases/shared_journal.h"

static void remove_the_lock_file(void *store)
{
    unlink(path_in(store, "lock").text);
}
BROKEN("processes/close-removes-the-lock-file", "shared", "processes",
       .base = &shared_journal_store, .stop = remove_the_lock_file);

static ENTER(enter_or_clear_the_lock_away)
{
    if (flock_enter(store, call, intent))
        return true;
    remove_the_lock_file(store);
    return false;
}
BROKEN("io/error-path-removes-the-lock", "honest", "io", .base = &file_store,
       .lock = &(const lock_kind){enter_or_clear_the_lock_away, close_lock_file});

/* A full store keeps its newest row first, and moves the row that was there to a lapsed place. */
static SET(save_after_moving_the_first_row)
{
    region *shared = region_of(store);
    slot *first = shared->slots, *last = first + self.traits.capacity - 1;
    if (shared->used == self.traits.capacity && first->current && last->current &&
        last->versions[last->current - 1].expires <= shared->horizon && !find_slot(store, key)) {
        const version *moved = &first->versions[first->current - 1];
        first->current = last->current = 0;
        fill_version(last->versions, &moved->key, (cache_value){moved->bytes, moved->size},
                     moved->expires);
        last->current = 1;
    }
    return mapped_save(store, call, key, value, expires);
}
BROKEN("kill/row-moved-to-make-room", "capacity", "kill", .base = &mapped_store,
       .traits.capacity = 8, .save = save_after_moving_the_first_row);
