#include "installed.h"

#include <glib.h>

static int run_script(const char *script)
{
    char *argv[] = {"sh", "-ec", (char *)script, "-", BUILD_DIR, NULL};
    int status = -1;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                 NULL, NULL, &status, NULL);
    return status;
}

int install_and_move(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp("ct-install-XXXXXX", NULL);
    if (!folder)
        return -1;
    g_autofree char *prefix = g_build_filename(folder, "moved", "here", NULL);
    g_setenv("INSTALLS", folder, TRUE);
    g_setenv("PREFIX", prefix, TRUE);
    return run_script("cmake --install \"$1\" --prefix \"$INSTALLS/first\";"
                      "mkdir \"$INSTALLS/moved\"; mv \"$INSTALLS/first\" \"$PREFIX\"");
}

int uninstall(void **state G_GNUC_UNUSED)
{
    return run_script("rm -r \"$INSTALLS\"");
}
