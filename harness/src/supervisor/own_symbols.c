/*
 * The dynamic linker looks in the command's libraries first, so a plug-in's json_string would be
 * Jansson's. RTLD_DEEPBIND is no cure: it also passes over the lock hooks, libfaketime, sanitizers
 * and a preloaded allocator. So the plug-in is loaded as usual, and then bound again:
 * to its own symbols, and to the kit's shortcuts for libc's.
 */
#include "supervisor/own_symbols.h"

#include "base/base.h"
#include "inject/shortcuts.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
#define HOLDS_AN_ADDRESS(type) \
    ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT || (type) == R_X86_64_64)
#elif defined __aarch64__
#define HOLDS_AN_ADDRESS(type) \
    ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT || (type) == R_AARCH64_ABS64)
#else
#define HOLDS_AN_ADDRESS(type) false
#endif

/* The path of a plug-in that is being loaded, until it has been bound again. */
static const char *unbound;

/* A process has one allocator, one unwinder and one runtime for each sanitizer. */
static bool is_process_wide(const char *name)
{
    static const char *const prefixes[] = {"__", "_Unwind_", "_Znw", "_Zna", "_Zdl", "_Zda"};
    static const char *const allocator[] = {
        "malloc",   "calloc", "realloc", "reallocarray",   "free",          "malloc_usable_size",
        "memalign", "valloc", "pvalloc", "posix_memalign", "aligned_alloc",
    };
    bool found = false;
    for (size_t i = 0; i < CT_COUNT(prefixes); i++)
        found |= strncmp(name, prefixes[i], strlen(prefixes[i])) == 0;
    for (size_t i = 0; i < CT_COUNT(allocator); i++)
        found |= strcmp(name, allocator[i]) == 0;
    return found;
}

/* By a hook, or by something preloaded. */
static bool is_interposed(const char *name)
{
    void *in_libc = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
    return in_libc && in_libc != dlsym(RTLD_DEFAULT, name);
}

/* What was loaded for the plug-in follows it in the linker's list. */
static bool came_with(const struct link_map *plugin, void *address)
{
    Dl_info info;
    void *owner = NULL;
    dladdr1(address, &info, &owner, RTLD_DL_LINKMAP);
    while (plugin && plugin != owner)
        plugin = plugin->l_next;
    return plugin;
}

static uintptr_t dynamic_entry(const struct link_map *object, int tag)
{
    const ElfW(Dyn) *entry = object->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static const void *dynamic_table(const struct link_map *object, int tag)
{
    /* The linker relocates these entries only if they are writable. */
    uintptr_t address = dynamic_entry(object, tag);
    return (const void *)(address < object->l_addr ? address + object->l_addr : address);
}

static void overwrite(uintptr_t *slot, uintptr_t address)
{
    uintptr_t page = (uintptr_t)slot & -(uintptr_t)getpagesize();
    if (mprotect((void *)page, (uintptr_t)(slot + 1) - page, PROT_READ | PROT_WRITE) == 0)
        *slot = address;
}

/* Returns what the slot for the symbol is to hold. */
typedef uintptr_t binder(const char *name, uintptr_t held, uintptr_t addend, const void *context);

static void bind_table(const struct link_map *object, int table_tag, int size_tag, binder *bind,
                       const void *context)
{
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const ElfW(Rela) *table = dynamic_table(object, table_tag);
    size_t count = dynamic_entry(object, size_tag) / sizeof *table;
    for (size_t i = 0; i < count; i++) {
        if (!HOLDS_AN_ADDRESS(ELF64_R_TYPE(table[i].r_info)))
            continue;
        const char *name = names + symbols[ELF64_R_SYM(table[i].r_info)].st_name;
        uintptr_t *slot = (uintptr_t *)(object->l_addr + table[i].r_offset);
        uintptr_t address = bind(name, *slot, (uintptr_t)table[i].r_addend, context);
        if (address != *slot)
            overwrite(slot, address);
    }
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* The object, and each that was loaded after it. */
static void bind_from(const struct link_map *object, binder *bind, const void *context)
{
    for (; object; object = object->l_next) {
        if (dynamic_entry(object, DT_TEXTREL) || dynamic_entry(object, DT_FLAGS) & DF_TEXTREL)
            continue;
        bind_table(object, DT_RELA, DT_RELASZ, bind, context);
        bind_table(object, DT_JMPREL, DT_PLTRELSZ, bind, context);
    }
}

static const struct link_map *map_of(void *library)
{
    struct link_map *map = NULL;
    return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map : NULL;
}

static uintptr_t to_its_own(const char *name, uintptr_t held, uintptr_t addend, const void *library)
{
    void *own = dlsym((void *)library, name);
    uintptr_t address = (uintptr_t)own + addend;
    uintptr_t shortcut = ct_shortcut_for(name);
    if (!own || (held == address && !shortcut) || is_process_wide(name) || is_interposed(name))
        return held;
    if (came_with(map_of((void *)library), own))
        return address;
    return shortcut && own == dlsym(RTLD_DEFAULT, name) ? shortcut : held;
}

typedef struct redirection {
    const char *name;
    uintptr_t stand_in;
} redirection;

static uintptr_t to_stand_in(const char *name, uintptr_t held, uintptr_t addend,
                             const void *context)
{
    const redirection *wanted = context;
    bool is_meant = !addend && strcmp(name, wanted->name) == 0 &&
                    (held == (uintptr_t)dlsym(RTLD_DEFAULT, name) || held == ct_shortcut_for(name));
    return is_meant ? wanted->stand_in : held;
}

void redirect_calls(const char *name, uintptr_t stand_in)
{
    bind_from(map_of(dlopen(NULL, RTLD_NOW))->l_next, to_stand_in, &(redirection){name, stand_in});
}

static void rebind(void)
{
    const char *path = unbound;
    unbound = NULL;
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    bind_from(map_of(library), to_its_own, library);
}

/* Each library calls this profiler's hook, if there is one, just before its constructors. */
void before_constructors(void) __asm__("__gmon_start__");
__attribute__((weak, visibility("default"))) void before_constructors(void)
{
    rebind();
}

void *open_with_own_symbols(const char *path)
{
    unbound = path;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library)
        rebind(); /* if it was linked without the start files, which make that call */
    unbound = NULL;
    return library;
}
