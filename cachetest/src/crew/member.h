/* Starting and ending the thread or process in one seat. */
#ifndef CT_MEMBER_H
#define CT_MEMBER_H

#include "points/tap.h"
#include "run/case.h"

#include <pthread.h>

/* A thread of this process, which serves the seat or else starts a process to and waits for it. */
typedef struct ct_member {
    bool hired;
    ct_host *host;
    unsigned seat;
    char *const *variables; /* lent until the process has started */
    bool for_one_case;
    pthread_t thread;
    _Atomic pid_t pid; /* of the process that serves the seat */
    int wait_status;
    ct_tap *tap;
    const char *untapped;
} ct_member;

/* Returns once the seat is CT_IDLE, or CT_GONE because its process would not start. */
void ct_member_start(ct_member *member);

/* Asks an idle seat to stop, or clears away one that is gone. */
void ct_member_stop(ct_member *member);

void ct_member_kill(ct_member *member);

/* The processor time that the seat has used. */
int64_t ct_member_cpu_us(const ct_member *member);

/* Whether the seat waits by the store's choice: not for a processor, a disk or its tap. */
bool ct_member_asleep(const ct_member *member);

#endif
