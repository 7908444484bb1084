#include "contract/operation.h"

#define IN_DRIVER(field) offsetof(cache_driver, field)
#define ON_A_KEY (CT_METHOD | CT_WATCHABLE | CT_TAKES_KEY)
#define STORES (CT_TAKES_VALUE | CT_TAKES_EXPIRY | CT_CHANGES | CT_STORES)
#define RENEWS (CT_TAKES_EXPIRY | CT_TAKES_NOW | CT_MAY_SAY_NO | CT_FINDS | CT_CHANGES)

const ct_operation_row ct_operations[CT_OPERATION_COUNT] = {
    [CT_GET] = {"get",
                ON_A_KEY | CT_TAKES_NOW | CT_MAY_SAY_NO | CT_DELIVERS | CT_FINDS | CT_REQUIRED,
                IN_DRIVER(get), CT_GET,
                "get reads, or clears away an expired row, outside its lock"},
    [CT_SET] = {"set", ON_A_KEY | STORES | CT_BLIND | CT_REQUIRED, IN_DRIVER(set), CT_GET,
                "set deletes and inserts, or writes value and expiry, in two steps"},
    [CT_ADD] = {"add", ON_A_KEY | STORES | CT_TAKES_NOW | CT_MAY_SAY_NO | CT_FOR_LOCKS,
                IN_DRIVER(add), CT_SET,
                "add looks and then writes, and lets go of its lock in between"},
    [CT_DELETE] = {"delete", ON_A_KEY | CT_CHANGES | CT_BLIND | CT_REQUIRED, IN_DRIVER(delete_key),
                   CT_GET, "delete finds and then unlinks, in two steps"},
    [CT_DELETE_IF] = {"delete_if",
                      ON_A_KEY | CT_TAKES_VALUE | CT_MAY_SAY_NO | CT_FINDS | CT_CHANGES |
                          CT_FOR_LOCKS,
                      IN_DRIVER(delete_if), CT_DELETE,
                      "delete_if compares and then deletes, in two steps"},
    [CT_PRUNE] = {"prune", CT_METHOD | CT_WATCHABLE | CT_TAKES_NOW | CT_EVERY_KEY, IN_DRIVER(prune),
                  CT_PRUNE, "prune lists expired rows and deletes them without looking again"},
    [CT_EXTEND] = {"extend", ON_A_KEY | RENEWS | CT_TAKES_VALUE | CT_FOR_LOCKS | CT_EXTRA,
                   IN_DRIVER(extend), CT_TOUCH,
                   "extend compares and then writes the expiry, in two steps"},
    [CT_TOUCH] = {"touch", ON_A_KEY | RENEWS | CT_EXTRA, IN_DRIVER(touch), CT_GET,
                  "touch reads the row and then writes it back, in two steps"},
    [CT_INCREMENT] = {"increment",
                      ON_A_KEY | CT_COUNTS | CT_TAKES_EXPIRY | CT_TAKES_NOW | CT_CHANGES |
                          CT_STORES | CT_EXTRA,
                      IN_DRIVER(increment), CT_INCREMENT,
                      "increment reads, writes or sets the expiry in a step of its own"},
    [CT_CLEAR] = {"clear",
                  CT_METHOD | CT_WATCHABLE | CT_EVERY_KEY | CT_CHANGES | CT_BLIND | CT_EXTRA,
                  IN_DRIVER(clear), CT_CLEAR,
                  "clear takes no lock, or replaces a table that another call still uses"},

    [CT_OPEN] = {"open", CT_WATCHABLE | CT_REQUIRED, IN_DRIVER(open), CT_OPEN},
    [CT_CLOSE] = {"close", CT_WATCHABLE | CT_EVERY_KEY | CT_REQUIRED, IN_DRIVER(close), CT_CLOSE},
    [CT_DESCRIBE] = {"describe", 0, IN_DRIVER(describe), CT_DESCRIBE},
    [CT_DROP] = {"drop", 0, IN_DRIVER(drop), CT_DROP},

    [CT_KILL_PROCESS] = {"kill", CT_EVERY_KEY, 0, CT_CLOSE},
    [CT_CUT_POWER] = {"cut", CT_EVERY_KEY, 0, CT_CUT_POWER},
    [CT_BEGIN_DISRUPTION] = {"begin", CT_EVERY_KEY | CT_DISRUPTS, 0, CT_BEGIN_DISRUPTION},
    [CT_END_DISRUPTION] = {"end", CT_EVERY_KEY | CT_DISRUPTS, 0, CT_END_DISRUPTION},
    [CT_SET_CLOCK] = {"clock", CT_EVERY_KEY, 0, CT_SET_CLOCK},
    [CT_SET_ZONE] = {"zone", CT_EVERY_KEY | CT_TAKES_TEXT, 0, CT_SET_ZONE},
    [CT_NAME_SPACES] = {"names", CT_EVERY_KEY | CT_TAKES_TEXT, 0, CT_NAME_SPACES},
    [CT_NOTE] = {"", CT_EVERY_KEY | CT_TAKES_TEXT, 0, CT_NOTE},
};

const char *ct_operation_name(unsigned operation)
{
    return operation < CT_OPERATION_COUNT ? ct_operations[operation].name : "";
}

bool ct_may_return(ct_operation operation, cache_result result)
{
    return result == CACHE_OK || result == CACHE_ERROR ||
           (result == CACHE_NO && ct_is(operation, CT_MAY_SAY_NO)) ||
           (result == CACHE_FULL && ct_is(operation, CT_STORES));
}

const char *ct_result_name(cache_result result)
{
    static const char *const names[] = {"error", "ok", "no", "full"};
    return result >= CACHE_ERROR && result <= CACHE_FULL ? names[result - CACHE_ERROR] : NULL;
}
