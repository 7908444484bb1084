#include "contract/driver.h"

#include <string.h>

bool ct_driver_has(const cache_driver *driver, ct_operation operation)
{
    if (ct_operations[operation].traits & CT_EXTRA && driver->abi < 2)
        return false; /* its struct ends before that member */
    void (*function)(void);
    memcpy(&function, (const char *)driver + ct_operations[operation].function, sizeof function);
    return !ct_is_call(operation) || function;
}

const char *ct_driver_flaw(const cache_driver *driver, char *text, size_t capacity)
{
    if (!driver)
        return "its driver is NULL";
    if (driver->abi == 0)
        return "its driver's abi is 0: set .abi = CACHE_STORE_ABI";
    if (driver->abi > CACHE_STORE_ABI) {
        ct_format(text, capacity, "it was built for the newer ABI %u, and this cachetest knows %d",
                  driver->abi, CACHE_STORE_ABI);
        return text;
    }
    for (ct_operation op = 0; op < CT_OPERATION_COUNT; op++) {
        bool is_excused = ct_is(op, CT_METHOD) && ct_has_locks_alone(driver);
        if (ct_is(op, CT_REQUIRED) && !ct_driver_has(driver, op) && !is_excused) {
            ct_format(text, capacity, "its driver has no %s, which every store needs%s",
                      op == CT_DELETE ? "delete_key" : ct_operation_name(op),
                      ct_is(op, CT_METHOD) ? ", unless it has only add and delete_if" : "");
            return text;
        }
    }
    return NULL;
}
