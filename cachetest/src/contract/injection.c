#include "contract/injection.h"

#include <errno.h>

#define MOVES_BYTES (CT_ON(FILE_READ) | CT_ON(FILE_WRITE) | CT_ON(RECEIVE) | CT_ON(SEND))

const ct_action_row ct_actions[CT_ACTION_COUNT] = {
    [CT_NO_ACTION] = {"", "", CT_NO_EFFECT},
    [CT_PAUSE] = {"pause", "paused", CT_DELAYS},
    [CT_KILL] = {"kill", "killed", CT_KILLS_IT},
    [CT_TEAR] = {"tear", "killed partway", CT_KILLS_IT, CT_ON(FILE_WRITE)},
    [CT_CUT] = {"cut", "cut off", CT_KILLS_IT},
    [CT_FAULT_EIO] = {"eio", "given EIO", CT_FAILS_IT,
                      CT_ON(OPEN) | CT_ON(PATH) | CT_ON(FILE_READ) | CT_ON(FILE_WRITE) |
                          CT_ON(FILE_SYNC),
                      EIO},
    [CT_FAULT_EMFILE] = {"emfile", "given EMFILE", CT_FAILS_IT, CT_ON(OPEN), EMFILE},
    [CT_FAULT_ENOSPC] = {"enospc", "given a disk that fills up", CT_FAILS_IT, CT_ON(FILE_WRITE)},
    [CT_FAULT_EINTR] = {"eintr", "given EINTR", CT_FAILS_IT,
                        MOVES_BYTES | CT_ON(FILE_LOCK) | CT_ON(WAIT), EINTR},
    [CT_FAULT_SHORT] = {"short", "given a short count", CT_FAILS_IT, MOVES_BYTES},
    [CT_FAULT_REFUSED] = {"refuse", "given ECONNREFUSED", CT_FAILS_IT, CT_ON(CONNECT),
                          ECONNREFUSED},
    [CT_FAULT_RESET] = {"reset", "given a reset connection", CT_FAILS_IT, CT_ON(SEND)},
    [CT_FAULT_LOST_REPLY] = {"lose", "given a lost reply", CT_FAILS_IT, CT_ON(RECEIVE)},
    [CT_FAULT_STALL] = {"stall", "given a long delay", CT_FAILS_IT, CT_ON(SEND)},
};

bool ct_action_fits(ct_action action, const ct_point *point)
{
    unsigned fits = ct_actions[action].fits;
    return !fits || (point->kind == CT_BEFORE_SYSCALL && fits & 1U << point->io);
}
