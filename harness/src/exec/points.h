/* Lets the bridge follow a watched call from point to point, in the place of the lock hooks. */
#ifndef CT_EXEC_POINTS_H
#define CT_EXEC_POINTS_H

#include "exec/channel.h"

/* As exec_channel_call. If this thread's call is watched, its points are noted or it is paused. */
void exec_call_watched(exec_channel *channel, GString *request, exec_reply *reply);

#endif
