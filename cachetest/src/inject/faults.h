/* Makes a system call fail in a way that it really can. */
#ifndef CT_FAULTS_H
#define CT_FAULTS_H

#include "inject/syscalls.h"

/* A request that is being held back, as a slow network would. All zeros is none. */
typedef struct ct_held {
    bool active;
    int socket;
    ino_t inode;
    uint8_t *bytes; /* each send, after its size */
    size_t size;
} ct_held;

/* What the machine forbids, of what a fault needs. */
typedef enum ct_forbidden {
    CT_ALL_ALLOWED,
    CT_NO_PEEKING,
    CT_NO_CLOSE_RANGE,
    CT_NO_BORROWING
} ct_forbidden;

/* In words for the report; NULL if all is allowed. */
const char *ct_fault_obstacle(ct_forbidden forbidden);

/*
 * Answers the call with the fault. Returns false, having let the call go on, if the fault turns
 * out not to apply or is forbidden, and then stores a ct_forbidden. CT_TEAR does its part of the
 * write and leaves the call unanswered.
 */
bool ct_fault_inject(const ct_syscall *call, ct_action fault, ct_held *held,
                     _Atomic uint32_t *forbidden);

/* Answers a later call of the same store call: the disk is still full, the network still slow. */
void ct_fault_follow(const ct_syscall *call, ct_action fault, ct_held *held);

void ct_held_deliver(ct_held *held);

#endif
