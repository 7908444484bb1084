#include "supervisor/symbols.h"

#include "inject/stack.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

/* Of a long stack. Its two ends say most: a library that is built in may fill the middle. */
enum {
    INNERMOST = 2,
    OUTERMOST = 3,
    NESTING_LIMIT = 32
};

/* The frames of the best sort that a stack has are the store's own. */
typedef enum sort {
    OF_A_LIBRARY,
    WITHOUT_SOURCE,
    WITH_SOURCE
} sort;

typedef struct named {
    sort sort;
    char text[160];
} named;

typedef struct binary {
    char *path;
    Dwfl *session;
    Dwfl_Module *module; /* or NULL */
} binary;

static int find_nothing(Dwfl_Module *module G_GNUC_UNUSED, void **user G_GNUC_UNUSED,
                        const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                        const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                        GElf_Word checksum G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
    return -1;
}

static void binary_clear(binary *b)
{
    g_free(b->path);
    dwfl_end(b->session);
}

/* The usual search for separate debug information would ask a debuginfod server. */
static binary binary_open(char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing};
    binary b = {path, dwfl_begin(&callbacks)};
    if (b.session && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        b.module = dwfl_report_elf(b.session, "", path, -1, 0, true);
    dwfl_report_end(b.session, NULL, NULL);
    return b;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* What a language's own library has had inlined, such as std::mutex::lock, is not the store's. */
static void add_source_frame(GArray *frames, const char *file, Dwarf_Word line, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_name, &attribute));
    bool is_standard = g_regex_match_simple("^/usr/(include|lib|bin/\\.\\.)/|^/rustc/", file, 0, 0);
    named frame = {is_standard ? OF_A_LIBRARY : WITH_SOURCE};
    CT_FORMAT(frame.text, "%s:%" G_GUINT64_FORMAT " in %s", base_name(file), line,
              name ? name : "a function");
    g_array_append_val(frames, frame);
}

/* The function that has the address, and each inlined within it. Returns how many there are now. */
static size_t find_functions(Dwarf_Die *parent, Dwarf_Addr address, Dwarf_Die *found, size_t count)
{
    Dwarf_Die child;
    for (int last = dwarf_child(parent, &child); !last; last = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool has_it = dwarf_haspc(&child, address) > 0;
        if (has_it && tag != DW_TAG_lexical_block && count < NESTING_LIMIT)
            found[count++] = child;
        size_t deeper = has_it || tag == DW_TAG_namespace || tag == DW_TAG_structure_type
                            ? find_functions(&child, address, found, count)
                            : count;
        if (has_it || deeper > count)
            return deeper;
    }
    return count;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* Each unit is asked in turn, since Clang writes no index of their addresses. */
static bool add_source_frames(GArray *frames, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, &bias)) &&
           dwarf_haspc(unit, address - bias) <= 0)
        continue;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    Dwarf_Files *files = NULL;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return false;

    Dwarf_Die functions[NESTING_LIMIT];
    size_t count = find_functions(unit, address - bias, functions, 0);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    for (size_t i = count; file && i-- > 0;) {
        add_source_frame(frames, file, (Dwarf_Word)line, &functions[i]);
        file = dwarf_filesrc(files, number_of(&functions[i], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&functions[i], DW_AT_call_line);
    }
    return count > 0;
}

static void add_frames(GArray *frames, const binary *b, Dwarf_Addr address)
{
    bool is_library = ct_is_system_library(b->path);
    if (b->module && !is_library && add_source_frames(frames, b->module, address))
        return;
    GElf_Off offset = 0;
    GElf_Sym symbol = {0};
    const char *name =
        b->module ? dwfl_module_addrinfo(b->module, address, &offset, &symbol, NULL, NULL, NULL)
                  : NULL;
    named frame = {is_library ? OF_A_LIBRARY : WITHOUT_SOURCE};
    CT_FORMAT(frame.text, "%s", base_name(b->path));
    if (!is_library)
        CT_APPEND(frame.text, "+0x%" G_GINT64_MODIFIER "x", address);
    if (name && offset < symbol.st_size)
        CT_APPEND(frame.text, " in %s", name);
    g_array_append_val(frames, frame);
}

static GArray *name_all(const char *text)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(named));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    binary b = {0};
    for (char **line = lines; *line; line++) {
        const char *address = g_strrstr(*line, "+0x");
        if (address && address > *line) {
            binary_clear(&b);
            b = binary_open(g_strndup(*line, (size_t)(address - *line)));
        }
        named as_it_is = {WITH_SOURCE};
        CT_FORMAT(as_it_is.text, "%s", *line);
        if (address && b.path)
            add_frames(frames, &b, g_ascii_strtoull(address + 1, NULL, 16));
        else if (**line)
            g_array_append_val(frames, as_it_is);
    }
    binary_clear(&b);
    return frames;
}

char *name_frames(const char *frames, bool with_callee)
{
    g_autoptr(GArray) all = name_all(frames);
    const named *first = (const named *)all->data;
    sort best = WITHOUT_SOURCE;
    for (guint i = 0; i < all->len; i++)
        best = MAX(best, first[i].sort);
    size_t count = 0;
    for (guint i = 0; i < all->len; i++)
        count += first[i].sort == best;

    GString *text = g_string_new(NULL);
    for (size_t i = 0, nth = 0; i < all->len; i++) {
        if (first[i].sort != best)
            continue;
        if (with_callee && nth == 0 && i > 0)
            g_string_append_printf(text, "%s\n", first[i - 1].text);
        if (nth < INNERMOST || nth + OUTERMOST >= count || count == INNERMOST + OUTERMOST + 1)
            g_string_append_printf(text, "%s\n", first[i].text);
        else if (nth == INNERMOST)
            g_string_append_printf(text, "%zu more frames\n", count - INNERMOST - OUTERMOST);
        nth++;
    }
    return g_string_free(text, FALSE);
}
