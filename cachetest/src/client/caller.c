#include "client/caller.h"

#include "inject/watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A caller's pages. Nothing is committed until it is touched, and each guard cannot be. */
enum {
    BLOCK = 64 * CT_KIB, /* a whole number of pages on every machine */
    VALUE_END = CT_VALUE_LIMIT + BLOCK,
    KEY_END = VALUE_END + 2 * BLOCK,
    TAKEN_AT = KEY_END + BLOCK,
    TAKEN_ROOM = 2 * CT_MIB, /* a larger value is taken where values are lent */
    PAGES_SIZE = TAKEN_AT + TAKEN_ROOM
};

enum {
    SCRIBBLE = '#'
};

/* Follows each loan, so a store that reads on to a zero byte gives a wrong answer to show. */
static const char overrun[] = "~overrun";

typedef struct loan {
    cache_key *key;
    uint8_t *bytes;
    size_t size;
} loan;

bool ct_caller_init(ct_caller *caller, ct_store *store, ct_shared *shared, unsigned client)
{
    /* Private pages would count against ulimit -d, touched or not. */
    uint8_t *pages = mmap(NULL, PAGES_SIZE, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    mprotect(pages + VALUE_END, BLOCK, PROT_NONE);
    mprotect(pages + KEY_END, BLOCK, PROT_NONE);
    *caller = (ct_caller){.store = store,
                          .shared = shared,
                          .slot = &shared->clients[client],
                          .pages = pages,
                          .taken = pages + TAKEN_AT};
    return true;
}

void ct_caller_destroy(ct_caller *caller)
{
    munmap(caller->pages, PAGES_SIZE);
}

void ct_caller_trim(ct_caller *caller)
{
    if (caller->largest > CT_MIB)
        madvise(caller->pages + CT_MIB, VALUE_END - CT_MIB, MADV_REMOVE);
    caller->largest = 0;
}

cache_time ct_machine_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * CT_SECOND + now.tv_nsec / 1000000;
}

static loan lend(ct_caller *caller, ct_call *call)
{
    size_t shift =
        (size_t)(call - caller->shared->history.calls) % 8; /* no alignment is promised */
    size_t size = call->step.value.size;
    caller->largest = CT_MAX(caller->largest, size);
    uint8_t *key =
        caller->pages + KEY_END - sizeof call->step.key - (call->step.tight ? 0 : 64 + shift);
    uint8_t *bytes = caller->pages + (call->step.tight ? VALUE_END - size : shift);

    memcpy(key, &call->step.key, sizeof call->step.key);
    if (ct_is(call->step.op, CT_TAKES_VALUE)) {
        ct_value_write(&call->step.value, bytes);
        ct_digest_bytes(&call->seen, bytes, size);
    }
    if (!call->step.tight) {
        memcpy(key + sizeof call->step.key, overrun, sizeof overrun);
        memcpy(bytes + size, overrun, sizeof overrun);
    }
    return (loan){(cache_key *)key, bytes, size};
}

/* Returns whether the loan came back as it went out. */
static bool take_back(loan lent, const ct_call *call)
{
    bool intact = ct_same_key(lent.key, &call->step.key) &&
                  (!lent.size || (ct_hash(lent.bytes, lent.size) | 1) == call->seen.id);
    memset(lent.key, SCRIBBLE, sizeof *lent.key);
    memset(lent.bytes, SCRIBBLE, lent.size);
    return intact;
}

/* Copies in two halves, so that a race can change a value that the store has left unguarded. */
static void take(void *user, const void *data, size_t size)
{
    ct_caller *caller = user;
    caller->takes++;
    caller->took_nonsense = size > CT_VALUE_LIMIT || (size && !data);
    caller->taken_size = caller->took_nonsense ? 0 : size;
    if (!caller->taken_size)
        return;

    uint8_t *copy = caller->taken = caller->pages + (size > TAKEN_ROOM ? 0 : TAKEN_AT);
    caller->largest = CT_MAX(caller->largest, size);
    size_t half = caller->watched ? size / 2 : 0;
    if (caller->watched) {
        memmove(copy, data, half);
        ct_watch_sink(&caller->slot->mailbox);
    }
    memmove(copy + half, (const uint8_t *)data + half, size - half);
}

static void enter(const ct_caller *caller)
{
    if (caller->watched)
        ct_watch_enter(&caller->slot->mailbox);
}

static cache_result leave(const ct_caller *caller, cache_result result)
{
    if (caller->watched)
        ct_watch_leave(&caller->slot->mailbox);
    return result;
}

static cache_result dispatch(ct_caller *caller, ct_call *call, cache_call *frame, loan lent)
{
    const cache_driver *driver = caller->store->driver;
    void *handle = caller->store->handles[call->step.handle];
    cache_value value = {lent.bytes, lent.size};
    switch (call->step.op) {
    case CT_GET:
        return driver->get(handle, frame, lent.key, call->now, (cache_sink){take, caller});
    case CT_SET:
        return driver->set(handle, frame, lent.key, value, call->step.expires);
    case CT_ADD:
        return driver->add(handle, frame, lent.key, value, call->step.expires, call->now);
    case CT_DELETE:
        return driver->delete_key(handle, frame, lent.key);
    case CT_DELETE_IF:
        return driver->delete_if(handle, frame, lent.key, value);
    case CT_PRUNE:
        return driver->prune(handle, frame, call->now);
    case CT_EXTEND:
        return driver->extend(handle, frame, lent.key, value, call->step.expires, call->now);
    case CT_TOUCH:
        return driver->touch(handle, frame, lent.key, call->step.expires, call->now);
    case CT_INCREMENT:
        call->total = CT_NO_TOTAL;
        return driver->increment(handle, frame, lent.key, call->step.by, call->step.expires,
                                 call->now, &call->total);
    case CT_CLEAR:
        return driver->clear(handle, frame);
    default:
        abort();
    }
}

static ct_violation abuse_of_sink(const ct_caller *caller, cache_result result)
{
    if (caller->takes > 1)
        return CT_SINK_TWICE;
    if (caller->takes && caller->took_nonsense)
        return CT_SINK_NONSENSE;
    if (caller->takes && result == CACHE_NO)
        return CT_SINK_ON_MISS;
    return !caller->takes && result == CACHE_OK ? CT_NO_SINK_ON_HIT : CT_NO_VIOLATION;
}

static void call_method(ct_caller *caller, ct_call *call, cache_call *frame)
{
    bool own_clock = caller->shared->settings.traits.flags & CACHE_OWN_CLOCK;
    loan lent = lend(caller, call);
    caller->takes = 0;
    if (own_clock)
        call->clock = ct_machine_time();
    enter(caller);
    call->result = leave(caller, dispatch(caller, call, frame, lent));
    if (own_clock)
        call->drift = ct_machine_time() + 1 - call->clock; /* both readings were rounded down */

    if (!take_back(lent, call))
        call->abuse = CT_WROTE_TO_LOAN;
    else if (!ct_may_return(call->step.op, call->result))
        call->abuse = CT_WRONG_RESULT;
    else if (ct_is(call->step.op, CT_DELIVERS))
        call->abuse = (uint8_t)abuse_of_sink(caller, call->result);
    if (ct_is(call->step.op, CT_DELIVERS) && call->result == CACHE_OK && caller->takes)
        ct_digest_bytes(&call->seen, caller->taken, caller->taken_size);
}

static char *lend_text(char **next, const char *text)
{
    char *copy = *next;
    *next = stpcpy(copy, text) + 1;
    return copy;
}

static void open_or_drop(ct_caller *caller, ct_call *call, cache_call *frame)
{
    const ct_settings *settings = &caller->shared->settings;
    const char *space = caller->shared->spaces[ct_space_of(call->step.handle)];
    char dir[PATH_MAX];
    CT_FORMAT(dir, "%s/%s", settings->scratch, space);

    char *next = (char *)caller->pages;
    cache_config config = {.context = caller->store->context};
    config.target = settings->has_target ? lend_text(&next, settings->target) : NULL;
    config.space = lend_text(&next, space);
    config.dir = lend_text(&next, dir);

    const cache_driver *driver = caller->store->driver;
    void **handle = &caller->store->handles[call->step.handle];
    enter(caller);
    call->result = leave(caller, call->step.op == CT_OPEN ? driver->open(frame, &config, handle)
                                                          : driver->drop(frame, &config));
    memset(caller->pages, SCRIBBLE, (size_t)(next - (char *)caller->pages) - 1);
    if (call->result != CACHE_OK && call->result != CACHE_ERROR)
        call->abuse = CT_WRONG_RESULT;
}

static void close_or_describe(ct_caller *caller, ct_call *call)
{
    const cache_driver *driver = caller->store->driver;
    void *handle = caller->store->handles[call->step.handle];
    enter(caller);
    if (call->step.op == CT_CLOSE) {
        driver->close(handle);
    } else {
        caller->slot->described = (cache_traits){0};
        driver->describe(handle, &caller->slot->described);
    }
    call->result = leave(caller, CACHE_OK);
}

void ct_perform(ct_caller *caller, ct_call *call)
{
    ct_slot *slot = caller->slot;
    uint32_t index = (uint32_t)(call - caller->shared->history.calls);
    cache_call *frame = &caller->frame;
    frame->timeout_ms = call->timeout_ms;
    frame->error[0] = '\0';

    call->progress = CT_STARTED;
    atomic_store_explicit(&slot->calling, index + 1, memory_order_relaxed);
    while (caller->shared->halted) {
        slot->calling = 0;
        pause();
    }
    ct_beat(slot);
    if (ct_is(call->step.op, CT_METHOD))
        call_method(caller, call, frame);
    else if (call->step.op == CT_OPEN || call->step.op == CT_DROP)
        open_or_drop(caller, call, frame);
    else
        close_or_describe(caller, call);

    if (call->result == CACHE_ERROR) {
        CT_FORMAT(caller->shared->history.errors[call->step.client], "%.*s", CACHE_ERROR_SIZE - 1,
                  frame->error);
        if (!frame->error[0])
            call->abuse = CT_SILENT_ERROR;
        *frame = (cache_call){0};
    }
    call->progress = CT_RETURNED;
    atomic_store_explicit(&slot->calling, 0, memory_order_relaxed);
}
