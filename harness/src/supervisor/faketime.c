#include "supervisor/faketime.h"

#include "base/base.h"

#include <glib.h>
#include <unistd.h>

const char *find_faketime(void)
{
    static const char *const places[] = {
        "/usr/lib/" CACHETEST_ARCHITECTURE "/faketime/libfaketimeMT.so.1",
        "/usr/lib64/faketime/libfaketimeMT.so.1",
        "/usr/lib/faketime/libfaketimeMT.so.1",
        "/usr/local/lib/faketime/libfaketimeMT.so.1",
    };
    const char *chosen = g_getenv("CACHETEST_FAKETIME");
    if (CT_SANITIZED) /* it hangs them */
        return "";
    if (chosen)
        return access(chosen, R_OK) == 0 ? chosen : "";
    for (size_t i = 0; i < CT_COUNT(places); i++) {
        if (access(places[i], R_OK) == 0)
            return places[i];
    }
    return "";
}
