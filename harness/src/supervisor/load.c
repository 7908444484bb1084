#include "supervisor/load.h"

#include "contract/driver.h"
#include "supervisor/leak_tracer.h"
#include "supervisor/own_symbols.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <string.h>

static const char *advice_for(const char *error)
{
    if (strstr(error, "__ubsan_"))
        return "; add -fsanitize-trap=undefined to its flags, or build it with GCC";
    if (strstr(error, "__afl_"))
        return "; for AFL++, build a fuzz target and not a plug-in: see docs/fuzzing.md";
    if (strstr(error, "executable"))
        return "; it is a program, and a fuzz target is only for cachetest fuzz and replay";
    if (strstr(error, "cannot open shared object file"))
        return "; install the package that has that library";
    if (strstr(error, "undefined symbol"))
        return "; link the plug-in with every library that it uses";
    return "";
}

static bool lies_within(const ElfW(Shdr) * section, size_t size)
{
    return section->sh_offset <= size && section->sh_size <= size - section->sh_offset;
}

/* Whether the ELF file cannot do without the symbol. */
static bool imports(const char *file, size_t size, const char *symbol)
{
    const ElfW(Ehdr) *header = (const void *)file;
    if (size < sizeof *header || memcmp(file, ELFMAG, SELFMAG) != 0 || header->e_shoff > size ||
        header->e_shnum > (size - header->e_shoff) / sizeof(ElfW(Shdr)))
        return false;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    const ElfW(Shdr) *table = sections;
    while (table < sections + header->e_shnum && table->sh_type != SHT_DYNSYM)
        table++;
    if (table == sections + header->e_shnum || table->sh_link >= header->e_shnum)
        return false;
    const ElfW(Shdr) *names = &sections[table->sh_link];
    if (!lies_within(table, size) || !lies_within(names, size))
        return false;
    const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbols[i].st_info) == STB_GLOBAL &&
            symbols[i].st_name + strlen(symbol) < names->sh_size &&
            strcmp(file + names->sh_offset + symbols[i].st_name, symbol) == 0)
            return true;
    }
    return false;
}

/* These runtimes have to be in a process from its start, and may end one that loads them later. */
static const char *missing_sanitizer(const char *path)
{
    static const struct {
        const char *symbol;
        const char *name;
    } sanitizers[] = {{"__asan_init", "address"}, {"__tsan_init", "thread"}};
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    for (size_t i = 0; bytes && i < CT_COUNT(sanitizers); i++) {
        if (!dlsym(RTLD_DEFAULT, sanitizers[i].symbol) &&
            imports(bytes, g_mapped_file_get_length(file), sanitizers[i].symbol))
            return sanitizers[i].name;
    }
    return NULL;
}

const cache_driver *load_plugin(const char *path, char *problem, size_t capacity)
{
    const char *sanitizer = missing_sanitizer(path);
    if (sanitizer) {
        ct_format(problem, capacity,
                  "is built with -fsanitize=%s: build it without, or build cachetest with the same "
                  "compiler and -DCACHETEST_SANITIZE=%s",
                  sanitizer, sanitizer);
        return NULL;
    }
    void *library = open_with_own_symbols(path);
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
    ct_trace_leak = trace_leak;
    const cache_driver *driver = entry_point();
    char text[160];
    const char *flaw = ct_driver_flaw(driver, text, sizeof text);
    if (flaw)
        ct_format(problem, capacity, "%s", flaw);
    return flaw ? NULL : driver;
}
