/* Programs from bytes. Any bytes make a program that the store's terms allow. */
#ifndef FUZZ_GENERATE_H
#define FUZZ_GENERATE_H

#include "execute/case.h"
#include "program/program.h"

typedef enum fuzz_clock {
    FUZZ_INJECTED,
    FUZZ_DRIVEN, /* the store's own, moved through libfaketime */
    FUZZ_AWAITED
} fuzz_clock;

/* What a program may ask of the store, and how much it may cost. */
typedef struct fuzz_terms {
    uint32_t flags; /* as the store claims them */
    bool has[CT_METHOD_COUNT];
    uint64_t max_value;
    uint64_t capacity; /* UINT64_MAX for no bound */
    int64_t grain;
    fuzz_clock clock;
    cache_time origin; /* about when T will be, to aim at dates such as 2038 */

    uint32_t calls;
    uint32_t bytes;  /* in all its values */
    int64_t wait_ms; /* for a clock that has to be awaited */
    bool overlaps;
    bool processes;
    bool instructions;
    unsigned thread_faults; /* the actions that a thread's calls can be given, as by CT_ONLY */
    unsigned process_faults;
} fuzz_terms;

/* The store's terms, with a budget that suits an engine which goes by coverage. */
fuzz_terms ct_fuzz_terms_of(const ct_case *t);

/* Adds the overlaps and injections that this store and this machine allow. */
void ct_fuzz_allow_overlaps(ct_case *t, fuzz_terms *terms);

void ct_fuzz_decode(const fuzz_terms *terms, const uint8_t *bytes, size_t size,
                    ct_program *program);

/* The seed's program of that number. Later ones get a larger budget, so a slow store meets few. */
void ct_fuzz_generate(fuzz_terms terms, uint64_t seed, uint64_t number, ct_program *program);

#endif
