/* Passes connections from a loopback port to a server's socket, counting and cutting on request. */
#ifndef CT_TESTS_RELAY_H
#define CT_TESTS_RELAY_H

#include <glib.h>

typedef enum relay_mode {
    RELAY_PASS,
    RELAY_DEAF,      /* reads nothing, in either direction */
    RELAY_CUT_REPLY, /* hangs up in place of the next reply, and then passes again */
} relay_mode;

typedef struct relay {
    int port;
    _Atomic relay_mode mode;
    _Atomic int connections;
    _Atomic int round_trips; /* the times that a client began to speak */

    const char *path;
    int listener;
    GThread *thread;
    _Atomic gboolean stopping;
    _Atomic int hung_up; /* sessions up to this number are to end */
} relay;

/* The path must outlast the relay. */
relay *relay_start(const char *path);
void relay_stop(relay *stopped);

/* Ends the connections made so far, and loses what they hold. */
void relay_hang_up(relay *self);

#endif
