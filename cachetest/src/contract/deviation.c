#include "contract/deviation.h"

#include <string.h>

#define GAPS " ,\t\r\n"

const ct_deviation_row ct_deviation_rows[CT_DEVIATION_COUNT] = {
    [CT_ERROR_AS_MISS] = {"error-as-miss", "answers a miss when its I/O fails", CT_NO_SESSIONS},
    [CT_ERROR_AS_NO] = {"error-as-no", "answers no when its I/O fails"},
    [CT_RACY_ADD] = {"racy-add", "looks and writes in two steps in add", CT_NO_LOCKS},
    [CT_REENTRANT_ADD] = {"reentrant-add", "answers ok to an add of the holder's own value",
                          .is_mimicked = true},
    [CT_EARLY_EXPIRY] = {"early-expiry", "lets a row die a little early", CT_NO_LOCKS, true},
    [CT_LATE_EXPIRY] = {"late-expiry", "lets a row live up to a second late", .is_mimicked = true},
    [CT_EXPIRED_BLOCKS_ADD] = {"expired-blocks-add", "answers no to an add on an expired row",
                               CT_NO_LOCKS, true},
    [CT_PLAIN_EVICTION] = {"plain-eviction", "evicts a live row while an expired one holds a place",
                           .is_mimicked = true},
    [CT_LOST_ROW] = {"lost-row",
                     "loses a live row in a race, a kill, a fault, a disruption or a refused write",
                     CT_NO_LOCKS | CT_NO_SESSIONS},
};

static ct_deviation named(const char *name, size_t length)
{
    EACH_DEVIATION (each, CT_ALL_DEVIATIONS) {
        if (strlen(ct_deviation_name(each)) == length &&
            strncasecmp(ct_deviation_name(each), name, length) == 0)
            return each;
    }
    return CT_NO_DEVIATION;
}

bool ct_deviations_read(const char *list, ct_deviations *set, char *problem, size_t capacity)
{
    list += strspn(list, GAPS);
    do {
        size_t length = strcspn(list, GAPS);
        if (!named(list, length)) {
            char names[200];
            ct_deviations_text(names, sizeof names, CT_ALL_DEVIATIONS, ", ");
            ct_format(problem, capacity, "takes one of %s, not \"%.*s\"", names,
                      (int)CT_MIN(length, 60), list);
            return false;
        }
        *set |= CT_JUST(named(list, length));
        list += length + strspn(list + length, GAPS);
    } while (*list);
    return true;
}

void ct_deviations_text(char *text, size_t capacity, ct_deviations set, const char *gap)
{
    text[0] = '\0';
    EACH_DEVIATION (each, set)
        ct_append(text, capacity, "%s%s", text[0] ? gap : "", ct_deviation_name(each));
}
