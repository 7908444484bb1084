/*
 * Where pidfd_getfd is forbidden, as in most containers, a client's process runs a thread that
 * passes its descriptors to the interceptor over a socket.
 */
#ifndef CT_LENDER_H
#define CT_LENDER_H

#include <stdbool.h>
#include <sys/types.h>

bool ct_getfd_is_forbidden(pid_t process);

/* Starts the thread, which answers on the socket until that is closed. */
void ct_start_lending(int socket);

/* Our own descriptor for one of the process at the socket's other end; or -1. */
int ct_ask_lender(int socket, int theirs);

#endif
