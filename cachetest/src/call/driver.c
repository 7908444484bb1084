/* What a driver offers, and whether that is enough to test it. */
#include "call/caller.h"

bool ct_driver_has(const cache_driver *driver, int action)
{
    const bool has[] = {
        [CT_GET] = driver->get,
        [CT_SET] = driver->set,
        [CT_ADD] = driver->add,
        [CT_DELETE] = driver->delete_key,
        [CT_DELETE_IF] = driver->delete_if,
        [CT_PRUNE] = driver->prune,
        [CT_OPEN] = driver->open,
        [CT_CLOSE] = driver->close,
        [CT_DESCRIBE] = driver->describe,
        [CT_DROP] = driver->drop,
    };
    return has[action];
}

const char *ct_driver_flaw(const cache_driver *driver, char *text, size_t capacity)
{
    static const int required[] = {CT_OPEN, CT_CLOSE, CT_GET, CT_SET, CT_DELETE};

    if (!driver)
        return "its driver is NULL";
    if (driver->abi == 0)
        return "its driver's abi is 0: set .abi = CACHE_STORE_ABI";
    if (driver->abi > CACHE_STORE_ABI) {
        ct_format(text, capacity, "it was built for the newer ABI %u, and this cachetest knows %d",
                  driver->abi, CACHE_STORE_ABI);
        return text;
    }
    for (size_t i = 0; i < CT_COUNT(required); i++) {
        if (!ct_driver_has(driver, required[i])) {
            ct_format(text, capacity, "its driver has no %s, which every store needs",
                      required[i] == CT_DELETE ? "delete_key" : ct_action_name(required[i]));
            return text;
        }
    }
    return NULL;
}
