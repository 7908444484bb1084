#include "prepared.h"

#include <stdlib.h>

cache_prepared *cache_prepared_find(cache_prepared **list, cache_attempt *attempt, const char *text)
{
    int number = 0;
    for (; *list; list = &(*list)->next, number++)
        if ((*list)->text == text)
            return *list;
    *list = malloc(sizeof **list);
    if (*list)
        **list = (cache_prepared){.text = text, .number = number};
    else
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
    return *list;
}

void cache_prepared_forget_all(cache_prepared **list)
{
    while (*list) {
        cache_prepared *first = *list;
        *list = first->next;
        free(first);
    }
}
