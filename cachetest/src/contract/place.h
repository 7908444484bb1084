/* Where in the store's own source something happened. It is plain text, whoever supplies it. */
#ifndef CT_PLACE_H
#define CT_PLACE_H

enum {
    CT_FRAMES_SIZE = 1536
};

/* Either may be empty. */
typedef struct ct_place {
    char file[64]; /* that a system call was made on */

    /*
     * A line for each frame, the innermost first: "store.py:57 in add". A frame of machine code is
     * "PATH+0xADDRESS", without the path if the line before has it, until the command names it.
     */
    char frames[CT_FRAMES_SIZE];
} ct_place;

#endif
