#include "supervisor/subject.h"

#include "supervisor/secrets.h"
#include "terminal/cli.h"

static void add_word(GString *words, const char *option, const char *word)
{
    g_autofree char *masked = secrets_masked(word);
    g_autofree char *quoted = cli_shell_word(masked);
    g_autofree char *printable = cli_printable(quoted);
    g_string_append_printf(words, "%s%s", option, printable);
}

char *subject_words(const subject *store)
{
    GString *words = g_string_new(NULL);
    add_word(words, store->exec ? "--exec " : "", store->exec ? store->exec : store->store);
    if (store->target)
        add_word(words, " --target ", store->target);
    for (char **command = store->disrupt; command && *command; command++)
        add_word(words, " --disrupt ", *command);
    if (store->disrupt && store->recover_s != USUAL_RECOVER_S)
        g_string_append_printf(words, " --recover %" G_GINT64_FORMAT, store->recover_s);
    if (store->partial)
        g_string_append(words, " --partial");
    EACH_DEVIATION (each, store->allowed)
        g_string_append_printf(words, " --allow %s", ct_deviation_name(each));
    if (store->valgrind)
        g_string_append(words, " --valgrind");
    if (store->hang_s)
        g_string_append_printf(words, " --timeout %" G_GINT64_FORMAT, store->hang_s);
    return g_string_free(words, FALSE);
}

void subject_clear(subject *store)
{
    g_free(store->store);
    g_free(store->plugin);
    g_free(store->exec);
    g_free(store->target);
    g_strfreev(store->disrupt);
}
