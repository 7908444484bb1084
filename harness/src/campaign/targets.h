/* Telling a fuzz target from a plug-in. */
#ifndef CT_FUZZING_TARGETS_H
#define CT_FUZZING_TARGETS_H

#include "supervisor/subject.h"

/* Notes whether the store is a fuzz target. Returns false, having said why, if it cannot be run. */
bool recognize_target(subject *store);

/* Whether AFL++ can run the store; if not, says why. */
bool suits_afl(const subject *store);

#endif
