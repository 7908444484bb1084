/* Which of the changes that were not synced a power cut loses. It keeps the rest. */
#ifndef CT_LOSS_H
#define CT_LOSS_H

#include "base/base.h"

typedef enum ct_loss_kind {
    CT_LOSE_ALL,
    CT_LOSE_DATA,     /* every change within a file */
    CT_LOSE_NAMES,    /* every name that was made, moved or removed */
    CT_LOSE_CONTENTS, /* the bytes, but not the sizes, so a file that grew ends in zeros */

    /* These take a number. */
    CT_LOSE_NAME,
    CT_LOSE_FILE,
    CT_LOSE_SECTOR,
    CT_LOSE_TAIL, /* that sector, and all that was done to its file afterwards */
    CT_LOSE_MIX,  /* whatever that seed draws */
    CT_LOSS_KIND_COUNT
} ct_loss_kind;

/* All zeros loses everything. */
typedef struct ct_loss {
    uint16_t kind;
    uint16_t nth; /* from 0, and round again if there are fewer */
} ct_loss;

/* As in a replay file. */
extern const char *const ct_loss_names[CT_LOSS_KIND_COUNT];

static inline bool ct_loss_is_numbered(ct_loss loss)
{
    return loss.kind >= CT_LOSE_NAME;
}

/* What a cut had to choose from. */
typedef struct ct_unsynced {
    uint32_t names;
    uint32_t files;
    uint32_t sectors; /* that can be lost one by one */
    bool has_growth;
} ct_unsynced;

#endif
