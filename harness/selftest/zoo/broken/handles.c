/* What the handles of one process have in common. */
#include "bases/files.h"

enum {
    HANDLE_SLOTS = 126
};

static atomic_int open_handles;

static START(take_a_slot)
{
    if (++open_handles <= HANDLE_SLOTS)
        return CACHE_OK;
    open_handles--;
    return fail(call, "the table of readers is full");
}

static void give_the_slot_back(void *store UNUSED)
{
    open_handles--;
}
BROKEN("processes/a-slot-for-each-handle", "shared", "processes", .base = &file_store,
       .start = take_a_slot, .stop = give_the_slot_back);

/* The first to open starts something that they all use, and the last to close stops it. */
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;

static START(count_in_two_steps)
{
    pthread_mutex_lock(&counting);
    int before = open_handles;
    pthread_mutex_unlock(&counting);
    open_handles = before > 0 ? before + 1 : 1;
    return CACHE_OK;
}

static AROUND(fail_once_stopped)
{
    return open_handles > 0 ? proceed(r) : fail(r->call, "the environment is closed");
}
BROKEN("processes/handles-counted-in-two-steps", "shared", "race", .base = &file_store,
       .start = count_in_two_steps, .stop = give_the_slot_back, .around = fail_once_stopped);
