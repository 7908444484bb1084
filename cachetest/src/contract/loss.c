#include "contract/loss.h"

const char *const ct_loss_names[CT_LOSS_KIND_COUNT] = {
    [CT_LOSE_ALL] = "all",           [CT_LOSE_DATA] = "data", [CT_LOSE_NAMES] = "names",
    [CT_LOSE_CONTENTS] = "contents", [CT_LOSE_NAME] = "name", [CT_LOSE_FILE] = "file",
    [CT_LOSE_SECTOR] = "sector",     [CT_LOSE_TAIL] = "tail", [CT_LOSE_MIX] = "mix",
};
