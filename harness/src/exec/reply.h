/* One line of a child's output, parsed. */
#ifndef CT_EXEC_REPLY_H
#define CT_EXEC_REPLY_H

#include <cachetest/store.h>
#include <glib.h>
#include <stdbool.h>

#define EXEC_PROTOCOL 1

/* The largest whole number that every language's JSON carries exactly. */
#define EXEC_MOST_EXACT (UINT64_C(1) << 53)

enum {
    EXEC_GET = 1 << 0,
    EXEC_SET = 1 << 1,
    EXEC_ADD = 1 << 2,
    EXEC_DELETE = 1 << 3,
    EXEC_DELETE_IF = 1 << 4,
    EXEC_PRUNE = 1 << 5,
    EXEC_DROP = 1 << 6,
    EXEC_EXTEND = 1 << 7,
    EXEC_TOUCH = 1 << 8,
    EXEC_INCREMENT = 1 << 9,
    EXEC_CLEAR = 1 << 10
};

typedef struct exec_greeting {
    uint64_t protocol;
    char name[128];
    uint32_t methods;
    bool concurrent;
    bool counts_tasks;
    bool pauses;
    char obstacle[112]; /* to pauses, if the bridge names one */
} exec_greeting;

#define EXEC_POINT_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_- "

typedef struct exec_pause {
    char point[28];
    char place[160]; /* in the store's source */
} exec_pause;

typedef enum exec_line_kind {
    EXEC_ANSWER,
    EXEC_PAUSED, /* the answer is still to come */
    EXEC_FATAL   /* the error is a fault in the store that no answer could show */
} exec_line_kind;

/* Fields that the line leaves out are zero. */
typedef struct exec_reply {
    uint64_t id;
    exec_line_kind kind;
    cache_result result;
    char error[CACHE_ERROR_SIZE];
    GBytes *value;  /* from get; the caller's to free */
    bool has_total; /* from increment and tasks */
    int64_t total;
    GStrv points; /* from a call that was traced; the caller's to free */
    exec_pause pause;
    cache_traits traits;    /* from open */
    exec_greeting greeting; /* from hello */
} exec_reply;

/* Takes any bytes. On failure there is nothing to free, and *problem is a new string. */
bool exec_reply_parse(const char *line, size_t size, exec_reply *reply, char **problem);

/* Frees what the caller has not taken. */
void exec_reply_clear(exec_reply *reply);

/* The start of some output, quoted in printable ASCII, as a new string. */
char *exec_excerpt(const char *output, size_t size);

#endif
