/* A program of store calls, as plain data. Its times count from T, the moment that it starts. */
#ifndef FUZZ_PROGRAM_H
#define FUZZ_PROGRAM_H

#include "call/call.h"

enum {
    FUZZ_STEP_LIMIT = 4096,
    FUZZ_CALL_LIMIT = 1000 * 1000,
    FUZZ_BYTE_LIMIT = 64 * CT_MIB /* the most that the kit keeps live in a space */
};

typedef enum fuzz_route {
    FUZZ_FIRST_HANDLE,
    FUZZ_SECOND_HANDLE,
    FUZZ_OTHER_SPACE,
    FUZZ_ROUTE_COUNT
} fuzz_route;

/* Fields that its action does not have are 0. */
typedef struct fuzz_step {
    uint8_t action; /* a ct_method; CT_CLOSE; or CT_DROP, which starts again in new spaces */
    uint8_t route;
    bool tight;     /* nothing can be read past the key and the value */
    bool patient;   /* timeout_ms is 0 */
    bool spread;    /* each of its calls is on another key, of a series that starts with its own */
    bool joins;     /* it runs at the same time as the step before */
    uint16_t pause; /* if others join it: the point at which it waits for them */
    uint32_t calls; /* at least 1 */
    int64_t at;
    int64_t expires;
    cache_key key;
    ct_value value;
} fuzz_step;

typedef struct fuzz_program {
    uint32_t count;
    fuzz_step steps[FUZZ_STEP_LIMIT];
} fuzz_program;

#define EACH_STEP(program, step)                                     \
    for (__typeof__ (&(program)->steps[0])(step) = (program)->steps; \
         (step) < (program)->steps + (program)->count; (step)++)

static inline bool fuzz_step_is_call(const fuzz_step *step)
{
    return step->action < CT_METHOD_COUNT;
}

static inline bool fuzz_step_has_key(const fuzz_step *step)
{
    return step->action < CT_PRUNE;
}

static inline bool fuzz_step_has_value(const fuzz_step *step)
{
    return ct_method_takes_value((ct_method)step->action);
}

static inline bool fuzz_step_writes(const fuzz_step *step)
{
    return step->action == CT_SET || step->action == CT_ADD;
}

/* An empty program, to be freed. */
fuzz_program *ct_fuzz_program_new(void);
void ct_fuzz_program_copy(fuzz_program *to, const fuzz_program *from);

/* How many of its bytes are in use. */
size_t ct_fuzz_program_size(const fuzz_program *program);

/* How many steps run at the same time as this one, which joins no other; itself included. */
size_t ct_fuzz_overlap_size(const fuzz_program *program, const fuzz_step *first);

/* Why the program may not be run, and at which step; or NULL. Takes any bytes for a program. */
const char *ct_fuzz_program_flaw(const fuzz_program *program, size_t *at);

/* Lists the keys in order of first use, and returns how many there are. */
size_t ct_fuzz_program_keys(const fuzz_program *program, cache_key keys[static FUZZ_STEP_LIMIT]);

/* Where the key stands in a list; count if it is not there. */
size_t ct_fuzz_key_index(const cache_key *keys, size_t count, const cache_key *key);

bool ct_fuzz_same_value(const ct_value *a, const ct_value *b);

#endif
