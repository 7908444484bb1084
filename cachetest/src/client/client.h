/* Starting and ending one client's thread or process. */
#ifndef CT_CLIENT_H
#define CT_CLIENT_H

#include "client/caller.h"
#include "inject/interceptor.h"
#include "inject/runtime.h"

#include <pthread.h>
#include <sys/types.h>

enum {
    CT_NEVER_STARTED = -1 /* in place of a wait status */
};

/* What clients are made from. */
typedef struct ct_site {
    ct_store store;
    ct_shared *shared;
    char *const *peer_command; /* starts a process that calls ct_serve; or NULL */
    int shared_fd;             /* which that process finds open, under the same number */
    const ct_runtime *runtime; /* where this process's calls are relayed to; or NULL */
} ct_site;

/* A thread of this process, which makes the calls, or else starts a process to and waits for it. */
typedef struct ct_client {
    ct_site *site; /* NULL unless it is running */
    unsigned number;
    char *const *variables; /* lent until the process has started */
    bool is_special;        /* its environment is not the usual one */
    pthread_t thread;
    _Atomic pid_t pid; /* of the process that makes the calls */
    int wait_status;
    ct_interceptor *interceptor;
    const char *obstacle; /* why there is none */
} ct_client;

/* Returns false, leaving wait_status, if its thread or process would not start. */
bool ct_client_start(ct_client *client, ct_site *site, unsigned number, char *const *variables);

/* Asks an idle client to stop, or clears away one that is gone. */
void ct_client_stop(ct_client *client);

/* With SIGKILL, and waits until nothing is left of it. */
void ct_client_kill(ct_client *client);

/* The processor time that the client has used. */
int64_t ct_client_cpu_us(const ct_client *client);

/* Whether it waits by the store's choice: not for a processor, a disk or its interceptor. */
bool ct_client_asleep(const ct_client *client);

/* The runtime that works for it, if it is a thread that relays its calls. */
static inline const ct_runtime *ct_runtime_of(const ct_client *client)
{
    return ct_is_process(client->number) ? NULL : client->site->runtime;
}

static inline ct_mailbox *ct_mailbox_of(const ct_client *client)
{
    return &client->site->shared->clients[client->number].mailbox;
}

#endif
