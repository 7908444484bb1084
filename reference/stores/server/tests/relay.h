/* Passes connections from a loopback port to a server's socket, counting and cutting on request. */
#ifndef CT_TESTS_RELAY_H
#define CT_TESTS_RELAY_H

#include <glib.h>

typedef enum relay_mode {
    RELAY_PASS,
    RELAY_DEAF,        /* reads nothing, in either direction */
    RELAY_CUT_REPLY,   /* hangs up in place of the next reply, and then passes again */
    RELAY_CUT_REQUEST, /* the same, in the middle of the next request */
} relay_mode;

typedef struct relay {
    int port;
    _Atomic relay_mode mode;
    _Atomic int connections;
    _Atomic int round_trips; /* the times that a client began to speak */
    _Atomic int lag_ms;      /* before each reply */

    const char *path;
    int server_port;
    int listener;
    GThread *thread;
    _Atomic gboolean stopping;
    _Atomic int muted;   /* sessions up to this number are deaf */
    _Atomic int hung_up; /* sessions up to this number are to end */
} relay;

/* The path must outlast the relay. */
relay *relay_start(const char *path);
relay *relay_start_to_port(int server_port);
void relay_stop(relay *stopped);

/* Ends the connections made so far, and loses what they hold. */
void relay_hang_up(relay *self);

/* Has the connections made so far fall silent, as a firewall does that has forgotten them. */
void relay_mute(relay *self);

/* A socket that listens on a loopback address. A port of 0 is replaced by a free one. */
int listen_on(const char *address, int *port);

#endif
