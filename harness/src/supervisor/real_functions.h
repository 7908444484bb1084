/* For the functions that the command defines in place of the C library's: the way to the real ones.
 */
#ifndef CT_WORKER_REAL_FUNCTIONS_H
#define CT_WORKER_REAL_FUNCTIONS_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct real_function {
    const char *name;
    _Atomic(void *) address;
} real_function;

/* Other libraries' constructors take locks before ours has run. */
static inline void *address_of(real_function *real)
{
    void *address = atomic_load_explicit(&real->address, memory_order_relaxed);
    if (!address) {
        address = dlsym(RTLD_NEXT, real->name);
        atomic_store_explicit(&real->address, address, memory_order_relaxed);
    }
    return address;
}

/* The next definition. Where the kit moves the clock it is libc's own, and never libfaketime's. */
#define REAL(function)                                                               \
    __extension__({                                                                  \
        static real_function real __attribute__((section("ct_real"))) = {#function}; \
        (__typeof__(&(function)))address_of(&real);                                  \
    })

void *libc_function(const char *name);

/* Whether the kit started this process under libfaketime. */
bool clock_is_moved(void);

/* The kernel's clock is not moved, so this gives a deadline as the kernel must be told it. */
const struct timespec *true_deadline(clockid_t clock, const struct timespec *until,
                                     struct timespec *room);

#define TRUE_DEADLINE(clock, until) true_deadline(clock, until, &(struct timespec){0})

#endif
