/* The clients of a history, each of which makes one call at a time. */
#ifndef CT_JSONL_CLIENTS_H
#define CT_JSONL_CLIENTS_H

#include "jsonl/history.h"

/* Fills in calls->clients, or says which two calls of one client overlap. */
bool history_count_clients(history *calls, GError **error);

#endif
