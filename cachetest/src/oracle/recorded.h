/* Judges a history that was recorded elsewhere, and so has nothing but its calls to go by. */
#ifndef CT_RECORDED_H
#define CT_RECORDED_H

#include "oracle/blame.h"

typedef struct ct_recording {
    const ct_event *events;
    const bool *io_failed; /* of each: whether that is known */
    size_t count;
    uint64_t budget; /* of each search, as in ct_check_history */
} ct_recording;

typedef struct ct_judgement {
    ct_ruling ruling;                         /* CT_LAWFUL if the deviations explain everything */
    ct_witness witness;                       /* for CT_UNLAWFUL */
    ct_deviations deviations;                 /* those that it shows, */
    ct_witness witnesses[CT_DEVIATION_COUNT]; /* each with its proof */
} ct_judgement;

void ct_judge_recording(const ct_recording *calls, ct_deviations allowed, ct_judgement *judgement);

#endif
