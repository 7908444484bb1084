#include "supervisor/load.h"

#include "contract/driver.h"

#include <dlfcn.h>
#include <string.h>

static const char *advice_for(const char *error)
{
    if (strstr(error, "__asan_") || strstr(error, "__tsan_") || strstr(error, "__ubsan_"))
        return "; a sanitized plug-in needs a cachetest built with the same CACHETEST_SANITIZE";
    if (strstr(error, "__afl_"))
        return "; for AFL++, build a fuzz target and not a plug-in: see docs/fuzzing.md";
    if (strstr(error, "executable"))
        return "; it is a program, and a fuzz target is only for cachetest fuzz and replay";
    if (strstr(error, "undefined symbol"))
        return "; link the plug-in with every library that it uses";
    return "";
}

const cache_driver *load_plugin(const char *path, char *problem, size_t capacity)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *error = dlerror();
        if (strncmp(error, path, strlen(path)) == 0)
            error += strlen(path) + strlen(": ");
        ct_format(problem, capacity, "cannot be loaded: %s%s", error, advice_for(error));
        return NULL;
    }
    const cache_driver *(*entry_point)(void);
    *(void **)&entry_point = dlsym(library, "cache_store_driver");
    if (!entry_point) {
        ct_format(problem, capacity,
                  "has no entry point cache_store_driver: add CACHE_STORE_EXPORT(your_driver)");
        return NULL;
    }
    const cache_driver *driver = entry_point();
    char text[160];
    const char *flaw = ct_driver_flaw(driver, text, sizeof text);
    if (flaw)
        ct_format(problem, capacity, "%s", flaw);
    return flaw ? NULL : driver;
}
