/*
 * What every client of a space can see of the others' calls, apart from the store. It takes no
 * lock, so a client that is paused or killed holds up nobody, and adds no order of its own.
 */
#ifndef BOARD_H
#define BOARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct board board;

/* In a file of the folder's, or for NULL in this process. NULL, with errno, if it cannot. */
board *board_open(const char *dir);
void board_close(board *b);

/*
 * Counts the calls on one subject. One that never ends, or two subjects with one tally, only make
 * the subject look busy.
 */
typedef struct tally {
    atomic_uint begun, ended;
} tally;

tally *board_tally(board *b, uint64_t subject);

typedef struct watch {
    tally *tally;
    unsigned begun;
    bool was_idle;
} watch;

watch watch_from_now(tally *t);

/* Counts a call as begun, and watches for any other. */
watch watch_as_caller(tally *t);

/* Whether no call that it watches for has been under way at any moment since. */
bool stayed_quiet(watch w);

/* The moments are from board_moment. */
typedef struct grant {
    uint64_t lock;
    uint64_t asked, granted;
    int64_t token;
} grant;

uint64_t board_moment(board *b);

/* Posts the grant. False, with the other, if a recent one of that lock is out of order with it. */
bool board_post(board *b, grant mine, grant *other);

#endif
