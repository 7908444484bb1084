/*
 * Every step that a case has made, in the order that they were planned. It holds no pointers, so
 * the command can read it after a crash, and turn it back into the program that was run.
 */
#ifndef CT_HISTORY_H
#define CT_HISTORY_H

#include "contract/place.h"
#include "history/call.h"
#include "program/program.h"

#include <stdatomic.h>

enum {
    CT_HISTORY_LIMIT = CT_STEP_LIMIT,
    CT_PLACES_KEPT = 8
};

typedef struct ct_history {
    _Atomic int64_t sequence;
    cache_time origin;       /* the T of reports */
    cache_time first_origin; /* T as the history began; each drop has the next as its at */
    uint32_t begin;          /* of the program under way */
    uint32_t scene;          /* where the calls worth showing begin */
    uint32_t count;
    uint64_t made;                             /* calls of methods, in this job */
    char errors[CT_CLIENTS][CACHE_ERROR_SIZE]; /* of each client's latest call that failed */
    uint32_t place_count;
    ct_place places[CT_PLACES_KEPT]; /* the latest */
    char lost[120];                  /* to the latest power cut, in words */
    ct_call calls[CT_HISTORY_LIMIT];
} ct_history;

void ct_history_clear(ct_history *history, cache_time origin);

/* Whether so many calls fit, and still those that it takes to clear up after them. */
bool ct_history_has_room(const ct_history *history, size_t count);

/* Forgets what a replay needs least: implied calls, then reads, then the oldest. */
void ct_history_make_room(ct_history *history);

/* Gives back the memory that longer histories have left past its end. */
void ct_history_trim(ct_history *history);

/* Forgets the latest call, if it is a read that has been judged. */
void ct_history_forget_read(ct_history *history);

ct_call *ct_history_add(ct_history *history, const ct_step *step, bool implied);

/* Numbers a call that nothing overlaps. */
void ct_history_sequence(ct_history *history, ct_call *call);

/* Where a call's injection came. The second returns NULL if that is not known, or is forgotten. */
void ct_history_note_place(ct_history *history, ct_call *call, const ct_place *place);
const ct_place *ct_history_place(const ct_history *history, const ct_call *call);

/* Those calls as a program that would make them again. It may have a flaw. */
void ct_history_program(const ct_history *history, uint32_t first, uint32_t end,
                        ct_program *program);

/*
 * A few calls that ran freely, as a program in which those that overlapped are scheduled. The nth
 * of their clients goes first, and is paused at a point still to be found. Returns false if there
 * is no such client.
 */
bool ct_history_excerpt(const ct_history *history, const uint32_t *chosen, size_t count, size_t nth,
                        ct_program *program);

/* The same for calls, in the order that they began, among which is a disruption. */
void ct_history_outline(const ct_history *history, const uint32_t *chosen, size_t count,
                        ct_program *program);

/* Such calls may have come before the command took effect. Moves each begin on, up to its end. */
void ct_postpone_disruptions(ct_program *outline);

#endif
