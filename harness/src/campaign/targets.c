#include "campaign/targets.h"

#include "target/target.h"
#include "terminal/cli.h"

#include <string.h>
#include <unistd.h>

static bool file_holds(const char *path, const char *text)
{
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    return bytes && memmem(bytes, g_mapped_file_get_length(file), text, strlen(text));
}

bool recognize_target(subject *store)
{
    store->is_fuzz_target = file_holds(store->plugin, FUZZ_TARGET_MARK);
    if (!store->is_fuzz_target)
        return true;
    if (store->valgrind)
        return cli_reject("--valgrind is for plug-ins; a fuzz target has its own sanitizers");
    return access(store->plugin, X_OK) == 0 ||
           cli_reject("%s is a fuzz target, but may not be executed: chmod +x it", store->store);
}

bool suits_afl(const subject *store)
{
    if (!store->is_fuzz_target || !file_holds(store->plugin, "##SIG_AFL_PERSISTENT##"))
        return cli_reject("--engine afl needs the store built as an AFL++ target, as with "
                          "cachetest_add_fuzzer in CMake; see docs/fuzzing.md");
    g_autofree char *afl = g_find_program_in_path("afl-fuzz");
    return afl || cli_reject("--engine afl needs afl-fuzz on the PATH; Debian has it in afl++");
}
