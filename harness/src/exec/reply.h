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
} exec_greeting;

/* Fields that the line leaves out are zero. */
typedef struct exec_reply {
    uint64_t id;
    cache_result result;
    char error[CACHE_ERROR_SIZE];
    GBytes *value;  /* from get; the caller's to free */
    bool has_total; /* from increment */
    int64_t total;
    cache_traits traits;    /* from open */
    exec_greeting greeting; /* from hello */
} exec_reply;

/* Takes any bytes. On failure there is nothing to free, and *problem is a new string. */
bool exec_reply_parse(const char *line, size_t size, exec_reply *reply, char **problem);

/* The start of some output, quoted in printable ASCII, as a new string. */
char *exec_excerpt(const char *output, size_t size);

#endif
