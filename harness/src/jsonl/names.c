#include "jsonl/names.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct entry {
    name text;
    guint number;
    char bytes[];
} entry;

struct names {
    GHashTable *by_text;
    GPtrArray *by_number;
};

static guint hash_name(const void *key)
{
    const name *text = key;
    return (guint)XXH3_64bits(text->bytes, text->size);
}

static gboolean same_name(const void *left, const void *right)
{
    const name *a = left;
    const name *b = right;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

names *names_new(void)
{
    names *all = g_new(names, 1);
    *all = (names){g_hash_table_new(hash_name, same_name), g_ptr_array_new_with_free_func(g_free)};
    return all;
}

void names_free(names *all)
{
    g_hash_table_unref(all->by_text);
    g_ptr_array_unref(all->by_number);
    g_free(all);
}

guint names_number(names *all, name text)
{
    entry *known = g_hash_table_lookup(all->by_text, &text);
    if (!known) {
        known = g_malloc(sizeof *known + text.size);
        known->text = (name){memcpy(known->bytes, text.bytes, text.size), text.size};
        known->number = all->by_number->len;
        g_hash_table_add(all->by_text, known);
        g_ptr_array_add(all->by_number, known);
    }
    return known->number;
}

guint names_count(const names *all)
{
    return all->by_number->len;
}

name names_text(const names *all, guint number)
{
    return ((const entry *)g_ptr_array_index(all->by_number, number))->text;
}
