/* Numbers strings from 0, giving equal strings the same number. They may hold any bytes. */
#ifndef CT_JSONL_NAMES_H
#define CT_JSONL_NAMES_H

#include <glib.h>

typedef struct names names;

typedef struct name {
    const char *bytes;
    size_t size;
} name;

names *names_new(void);
void names_free(names *all);

/* Copies the string if it is new. */
guint names_number(names *all, name text);

guint names_count(const names *all);
name names_text(const names *all, guint number);

#endif
