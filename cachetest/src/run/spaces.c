#include "run/spaces.h"

#include "crew/crew.h"
#include "run/clock.h"
#include "run/journal.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

enum {
    USUAL_NAME_LENGTH = 16
};

void ct_use(ct_case *t, unsigned seat, unsigned handle)
{
    t->seat = (uint8_t)seat;
    t->handle = (uint8_t)handle;
    t->handles[handle].space = handle == CT_OTHER_SPACE_HANDLE;
}

void ct_use_first_handle(ct_case *t)
{
    ct_use(t, 0, 0);
}

void ct_use_second_handle(ct_case *t)
{
    ct_use(t, 0, CT_SECOND_HANDLE);
}

void ct_use_other_space(ct_case *t)
{
    ct_use(t, 0, CT_OTHER_SPACE_HANDLE);
}

void ct_random_space_name(char name[static CT_SPACE_NAME_LIMIT + 1], size_t length)
{
    uint8_t noise[CT_SPACE_NAME_LIMIT] = {0};
    while (getrandom(noise, sizeof noise, 0) < 0 && errno == EINTR)
        continue;
    memcpy(name, "ct_", sizeof "ct_");
    for (size_t i = strlen(name); i < length; i++)
        name[i] = (char)('a' + noise[i] % 26);
    name[length] = '\0';
}

static void folder_of(const ct_case *t, unsigned space, char path[static PATH_MAX])
{
    ct_format(path, PATH_MAX, "%s/%s", t->stage->settings.scratch, t->stage->spaces[space]);
}

void ct_make_space(ct_case *t, unsigned space, const char *name)
{
    CT_FORMAT(t->stage->spaces[space], "%s", name);
    char path[PATH_MAX];
    folder_of(t, space, path);
    if (!ct_folder_make(&t->folders, path)) {
        t->stage->spaces[space][0] = '\0';
        ct_skip(t, "cannot make the folder %.400s: %s", path, strerror(errno));
    }
    t->spaces[space] = (ct_space){.lapsed_through = ct_lapsed_by_machine(t)};
}

ct_call *ct_plan_open(ct_case *t)
{
    unsigned space = t->handles[t->handle].space;
    if (!t->stage->spaces[space][0]) {
        char name[CT_SPACE_NAME_LIMIT + 1];
        ct_random_space_name(name, USUAL_NAME_LENGTH);
        ct_make_space(t, space, name);
    }
    return ct_journal_add(t, CT_OPEN, NULL, NULL, 0);
}

void ct_opened(ct_case *t, const ct_call *call)
{
    t->handles[call->handle] = (ct_handle){
        .open = call->progress == CT_RETURNED && call->result == CACHE_OK, .space = call->space};
}

static void run_or_fail(ct_case *t, ct_call *call)
{
    ct_journal_run(t, call);
    if (call->action == CT_OPEN)
        ct_opened(t, call);
    if (call->result != CACHE_OK)
        ct_fail_at(t, call, "%s", call->abuse ? ct_abuse_text(call->abuse) : "expected ok");
}

void ct_open(ct_case *t)
{
    if (!t->handles[t->handle].open)
        run_or_fail(t, ct_plan_open(t));
}

void ct_close(ct_case *t, unsigned handle)
{
    if (!t->handles[handle].open)
        return;
    t->handles[handle].open = false;
    ct_call *call = ct_journal_add(t, CT_CLOSE, NULL, NULL, 0);
    call->handle = (uint8_t)handle;
    call->space = t->handles[handle].space;
    call->seat = handle < CT_SEATS ? (uint8_t)handle : 0;
    ct_journal_run(t, call);
}

void ct_close_all(ct_case *t)
{
    for (unsigned handle = CT_HANDLES; handle-- > 0;)
        ct_close(t, handle);
}

void ct_remove_space(ct_case *t, unsigned space)
{
    ct_call *drop = NULL;
    if (ct_has(t, CT_DROP)) {
        drop = ct_journal_add(t, CT_DROP, NULL, NULL, 0);
        drop->space = (uint8_t)space;
        ct_journal_run(t, drop);
    }
    char path[PATH_MAX];
    folder_of(t, space, path);
    ct_folder_discard(&t->folders, path);
    ct_rows_free(&t->spaces[space].rows);
    t->stage->spaces[space][0] = '\0';
    if (drop && drop->result != CACHE_OK)
        ct_fail_at(t, drop, "%s", drop->abuse ? ct_abuse_text(drop->abuse) : "expected ok");
}

void ct_remove_spaces(ct_case *t)
{
    ct_use_first_handle(t);
    t->timeout_ms = CT_CALL_TIMEOUT_MS;
    ct_close_all(t);
    for (unsigned space = 0; space < CT_SPACES; space++) {
        if (t->stage->spaces[space][0])
            ct_remove_space(t, space);
    }
}

void ct_start_afresh(ct_case *t)
{
    ct_remove_spaces(t);
    ct_journal_clear(t);
    ct_clock_reset(t);
}

void ct_learn_traits(ct_case *t)
{
    ct_settings *settings = &t->stage->settings;
    settings->traits = (cache_traits){0};
    ct_open(t);
    if (ct_has(t, CT_DESCRIBE)) {
        run_or_fail(t, ct_journal_add(t, CT_DESCRIBE, NULL, NULL, 0));
        settings->traits = t->stage->seats[0].described;
    }
    settings->traits_known = true;
    ct_start_afresh(t);
}
