/*
 * The fields of one line of a history. YAJL reads it, since building Jansson's tree for every line
 * takes far longer than judging the whole history does.
 */
#ifndef CT_JSONL_FIELDS_H
#define CT_JSONL_FIELDS_H

#include <glib.h>
#include <stdbool.h>

typedef enum label {
    CLIENT,
    OP,
    KEY,
    VALUE,
    EXPIRES,
    NOW,
    START,
    END,
    RESULT,
    BY,
    TOTAL,
    FAULT,
    LABEL_COUNT
} label;

enum {
    LABEL_SIZE = 8
};

extern const char label_names[LABEL_COUNT][LABEL_SIZE];

typedef enum field_kind {
    ABSENT, /* or null, which many encoders write for a field that they have nothing for */
    STRING,
    NUMBER,
    OTHER
} field_kind;

typedef struct field {
    field_kind kind;
    bool named;
    char *text; /* a string's bytes, a number as written, or words such as "an array"; then a NUL */
    size_t size;
    char room[48]; /* where the text is, if it fits */
} field;

typedef struct fields {
    field of[LABEL_COUNT];
} fields;

/* Fills in zeroed fields. Returns NULL, or what is wrong with the line, to be freed. */
char *fields_parse(fields *found, const char *text, size_t size);

void fields_clear(fields *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fields, fields_clear)

#endif
