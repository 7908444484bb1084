#include "supervisor/leak_tracer.h"

#include "supervisor/own_symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib.h>

typedef struct site {
    int64_t balance;
    ct_stack stack;
} site;

typedef struct holding {
    site *from;
    int64_t amount;
} holding;

static GMutex lock;
static GHashTable *sites;             /* by the bytes of their traces */
static GHashTable *holdings;          /* by address or descriptor */
static _Thread_local bool is_tracing; /* so what is allocated is the tracer's own */

static site *site_here(void)
{
    ct_trace trace;
    ct_trace_take(&trace);
    g_autoptr(GBytes) key = g_bytes_new(trace.at, trace.depth * sizeof *trace.at);
    site *here = g_hash_table_lookup(sites, key);
    if (!here) {
        here = g_new0(site, 1);
        here->stack.is_in_a_call = ct_trace_write(&trace, here->stack.frames);
        g_hash_table_insert(sites, g_steal_pointer(&key), here);
    }
    return here;
}

/* The thing is now held in that amount, from here; or with 0, it has been given back. */
static void hold(intptr_t thing, int64_t amount)
{
    if (is_tracing || thing == 0 || thing == -1)
        return;
    int error = errno;
    is_tracing = true;
    g_mutex_lock(&lock);
    void *key = GSIZE_TO_POINTER(thing); /* NOLINT(performance-no-int-to-ptr) */
    const holding *former = g_hash_table_lookup(holdings, key);
    if (former)
        former->from->balance -= former->amount;
    g_hash_table_remove(holdings, key);
    if (amount) {
        const holding held = {site_here(), amount};
        held.from->balance += amount;
        g_hash_table_insert(holdings, key, g_memdup2(&held, sizeof held));
    }
    g_mutex_unlock(&lock);
    is_tracing = false;
    errno = error;
}

static void hold_pair(intptr_t ends, int result)
{
    for (size_t i = 0; result == 0 && i < 2; i++)
        hold(((const int *)ends)[i], 1); /* NOLINT(performance-no-int-to-ptr) */
}

static void hold_pointee(intptr_t pointer, int result, int64_t amount)
{
    if (result == 0)
        hold(*(const intptr_t *)pointer, amount); /* NOLINT(performance-no-int-to-ptr) */
}

#define OF(resource) (1U << CT_##resource)
#define OPENS(X, name) X(name, OF(DESCRIPTORS), hold((int)r, 1))
#define OPENS_STREAM(X, name) X(name, OF(DESCRIPTORS), hold(r, 1))

/* What each does, by its arguments a, b, c and d and its result r. All are passed in registers. */
/* clang-format off */
#define EACH_FUNCTION(X) \
    X(malloc, OF(HEAP), hold(r, a)) \
    X(calloc, OF(HEAP), hold(r, a * b)) \
    X(realloc, OF(HEAP), (hold(a, 0), hold(r, b))) \
    X(aligned_alloc, OF(HEAP), hold(r, b)) \
    X(posix_memalign, OF(HEAP), hold_pointee(a, (int)r, c)) \
    X(free, OF(HEAP), hold(a, 0)) \
    X(mmap, OF(MAPPINGS), hold(r, b)) \
    X(mmap64, OF(MAPPINGS), hold(r, b)) \
    X(munmap, OF(MAPPINGS), hold(a, 0)) \
    X(pthread_create, OF(THREADS) | OF(MAPPINGS), hold_pointee(a, (int)r, 8 * CT_MIB)) \
    X(thrd_create, OF(THREADS) | OF(MAPPINGS), hold_pointee(a, (int)r, 8 * CT_MIB)) \
    X(pthread_join, OF(THREADS) | OF(MAPPINGS), hold(a, 0)) \
    X(thrd_join, OF(THREADS) | OF(MAPPINGS), hold(a, 0)) \
    X(pthread_detach, OF(MAPPINGS), hold(a, 0)) \
    OPENS(X, open) OPENS(X, open64) OPENS(X, __open_2) OPENS(X, __open64_2) OPENS(X, creat) \
    OPENS(X, openat) OPENS(X, openat64) OPENS(X, mkstemp) OPENS(X, mkstemp64) OPENS(X, mkostemp) \
    OPENS(X, socket) OPENS(X, accept) OPENS(X, accept4) OPENS(X, dup) OPENS(X, eventfd) \
    OPENS(X, epoll_create1) OPENS(X, timerfd_create) OPENS(X, memfd_create) OPENS(X, shm_open) \
    OPENS_STREAM(X, fopen) OPENS_STREAM(X, fopen64) OPENS_STREAM(X, opendir) \
    X(pipe, OF(DESCRIPTORS), hold_pair(a, (int)r)) \
    X(pipe2, OF(DESCRIPTORS), hold_pair(a, (int)r)) \
    X(socketpair, OF(DESCRIPTORS), hold_pair(d, (int)r)) \
    X(fdopen, OF(DESCRIPTORS), (hold((int)a, 0), hold(r, 1))) \
    X(fdopendir, OF(DESCRIPTORS), (hold((int)a, 0), hold(r, 1))) \
    X(close, OF(DESCRIPTORS), hold((int)a, 0)) \
    X(fclose, OF(DESCRIPTORS), hold(a, 0)) \
    X(closedir, OF(DESCRIPTORS), hold(a, 0))
/* clang-format on */

typedef intptr_t any_function(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e,
                              intptr_t f);

#define DEFINE(name, resources, effect)                                                       \
    static any_function *real_##name;                                                         \
    static intptr_t traced_##name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, \
                                  intptr_t f)                                                 \
    {                                                                                         \
        intptr_t r = real_##name(a, b, c, d, e, f);                                           \
        (effect);                                                                             \
        return r;                                                                             \
    }
EACH_FUNCTION(DEFINE)

static void begin(ct_resource leaked)
{
#define LIST(name, resources, effect) {#name, resources, &real_##name, traced_##name},
    static const struct {
        const char *name;
        unsigned resources;
        any_function **real;
        any_function *traced;
    } functions[] = {EACH_FUNCTION(LIST)};
    sites = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    holdings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < CT_COUNT(functions); i++) {
        *(void **)functions[i].real = dlsym(RTLD_DEFAULT, functions[i].name);
        if (*functions[i].real && functions[i].resources >> leaked & 1)
            redirect_calls(functions[i].name, (uintptr_t)functions[i].traced);
    }
}

void trace_leak(ct_shared *shared)
{
    static unsigned calls;
    if (calls++ == 0)
        begin(shared->leaked);
    g_mutex_lock(&lock);
    const site *worst = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sites);
    for (site *s; g_hash_table_iter_next(&each, NULL, (void **)&s);) {
        /* What the first round took may only have replaced what was there before. */
        s->balance = calls == 2 ? 0 : s->balance;
        if (s->stack.frames[0] && s->balance > (worst ? worst->balance : 0))
            worst = s;
    }
    if (worst)
        shared->stacks.of[0] = worst->stack;
    shared->stacks.count = worst != NULL;
    g_mutex_unlock(&lock);
}
