#include "execute/spaces.h"

#include "execute/calls.h"
#include "execute/clock.h"
#include "execute/disruption.h"
#include "execute/power.h"
#include "inject/coverage.h"

#include <errno.h>
#include <sys/random.h>

enum {
    USUAL_NAME_LENGTH = 16
};

static void choose_name(char name[static CT_SPACE_NAME_LIMIT + 1], size_t length)
{
    uint8_t noise[CT_SPACE_NAME_LIMIT] = {0};
    while (getrandom(noise, sizeof noise, 0) < 0 && errno == EINTR)
        continue;
    memcpy(name, "ct_", sizeof "ct_");
    for (size_t i = strlen(name); i < length; i++)
        name[i] = (char)('a' + noise[i] % 26);
    name[length] = '\0';
}

static void make_space(ct_case *t, unsigned space, const char *name)
{
    CT_FORMAT(t->shared->spaces[space], "%s", name);
    char path[PATH_MAX];
    ct_space_folder(t->shared, space, path);
    if (!ct_folder_make(&t->folders, path)) {
        t->shared->spaces[space][0] = '\0';
        ct_give_up(t, "cannot make the folder %.400s: %s", path, strerror(errno));
    }
    ct_space *model = &t->oracle.spaces[space];
    model->lapsed_through = CT_MAX(model->lapsed_through, ct_lapsed_by_machine(t));
}

void ct_make_like_spaces(ct_case *t, bool prefix)
{
    ct_remove_spaces(t);
    char name[CT_SPACE_NAME_LIMIT + 1];
    choose_name(name, CT_SPACE_NAME_LIMIT);
    char *last = &name[CT_SPACE_NAME_LIMIT - 1];
    *last = 'a';
    make_space(t, 0, name);
    *last = prefix ? '\0' : 'b';
    make_space(t, 1, name);
}

bool ct_space_is_held(const ct_case *t, unsigned space, unsigned leaving)
{
    for (unsigned handle = 0; handle < CT_HANDLES; handle++) {
        if (t->handles[handle].open && ct_space_of(handle) == space && !(leaving >> handle & 1))
            return true;
    }
    return false;
}

void ct_space_was_left(ct_case *t, unsigned space)
{
    ct_space *model = &t->oracle.spaces[space];
    if (model->writes && !ct_claims(t, CACHE_DURABLE))
        model->closed_before = model->writes + 1;
}

void ct_admit_handle(ct_case *t, unsigned handle, unsigned others_opening)
{
    unsigned space = ct_space_of(handle);
    if (others_opening || ct_space_is_held(t, space, 0))
        ct_need_claim(t, CACHE_SHARED);
    if (!t->shared->spaces[space][0]) {
        char name[CT_SPACE_NAME_LIMIT + 1];
        choose_name(name, USUAL_NAME_LENGTH);
        make_space(t, space, name);
    }
    t->oracle.latest_now[handle] = 0;
}

static ct_call *call_for(ct_case *t, ct_operation op, unsigned handle, bool implied)
{
    const ct_step step = {(uint8_t)op, (uint8_t)(handle < CT_CLIENTS ? handle : 0), (uint8_t)handle,
                          .patient = t->manner.patient, .at = ct_now(t)};
    for (unsigned failures = 0;; implied = true) {
        bool may_recover = ct_is_recovering(t);
        ct_call *call = ct_record(t, &step, implied);
        ct_perform_alone(t, call);
        if (call->result != CACHE_ERROR || !may_recover)
            return call;
        ct_await_recovery(t, failures++);
        ct_make_room(t, 1);
    }
}

void ct_open_handle(ct_case *t, unsigned handle, bool implied)
{
    if (t->handles[handle].open)
        return;
    ct_need(t, !ct_is_disrupted(t), "a handle has to be open before a disruption begins");
    ct_admit_handle(t, handle, 0);
    ct_need_client(t, handle < CT_CLIENTS ? handle : 0);
    ct_make_room(t, 1);
    ct_call *call = call_for(t, CT_OPEN, handle, implied);
    t->handles[handle].open = call->result == CACHE_OK;
    t->handles[handle].impaired = false;
    ct_uphold(t, ct_oracle_judge(&t->oracle, call, 1));
}

void ct_set_handle_aside(ct_case *t)
{
    ct_newcomers *all = &t->host->newcomers;
    if (all->handle_count == CT_NEWCOMER_LIMIT)
        ct_close_handle(t, CT_SECOND_HANDLE, true);
    if (t->handles[CT_SECOND_HANDLE].open)
        all->handles[all->handle_count++] = t->host->site.store.handles[CT_SECOND_HANDLE];
    t->handles[CT_SECOND_HANDLE].open = false;
}

static void close_those_set_aside(ct_case *t)
{
    ct_newcomers *all = &t->host->newcomers;
    void **second = &t->host->site.store.handles[CT_SECOND_HANDLE];
    void *newest = *second;
    while (all->handle_count > 0) {
        ct_dismiss_newcomers(all);
        ct_make_room(t, 1);
        *second = all->handles[--all->handle_count];
        call_for(t, CT_CLOSE, CT_SECOND_HANDLE, true);
    }
    *second = newest;
}

void ct_close_handle(ct_case *t, unsigned handle, bool implied)
{
    if (handle == CT_SECOND_HANDLE)
        close_those_set_aside(t);
    if (!t->handles[handle].open)
        return;
    t->handles[handle].open = false;
    ct_coverage_suspend(); /* a case that fails has had no chance to */
    ct_dismiss_newcomers(&t->host->newcomers);
    call_for(t, CT_CLOSE, handle, implied);
    if (!ct_space_is_held(t, ct_space_of(handle), 0))
        ct_space_was_left(t, ct_space_of(handle));
}

void ct_remove_space(ct_case *t, unsigned space)
{
    ct_shared *shared = t->shared;
    if (shared->keeps)
        ct_keep_space(shared->settings.scratch, shared->spaces[space], space, t->def->id);
    ct_call *drop = NULL;
    if (ct_has(t, CT_DROP))
        drop = call_for(t, CT_DROP, space ? CT_OTHER_SPACE_HANDLE : 0, true);
    char path[PATH_MAX];
    ct_space_folder(t->shared, space, path);
    ct_folder_discard(&t->folders, path);
    ct_rows_free(&t->oracle.spaces[space].rows);
    t->oracle.spaces[space] = (ct_space){0};
    t->shared->spaces[space][0] = '\0';
    if (drop)
        ct_uphold(t, ct_oracle_judge(&t->oracle, drop, 1));
}

void ct_remove_spaces(ct_case *t)
{
    ct_end_any_disruption(t);
    ct_expect_no_cut(t);
    t->oracle.first_deferred = NULL;
    for (unsigned handle = CT_HANDLES; handle-- > 0;) {
        ct_close_handle(t, handle, true);
        t->handles[handle].retries = 0;
    }
    for (unsigned space = 0; space < CT_SPACES; space++) {
        if (t->shared->spaces[space][0])
            ct_remove_space(t, space);
    }
    t->has_killed = false;
}

void ct_renew_spaces(ct_case *t, cache_time origin)
{
    ct_settle(t);
    ct_remove_spaces(t);
    ct_pool_stop_special(&t->host->pool);
    memset(t->handles, 0, sizeof t->handles);
    ct_record_event(t, &(ct_step){CT_DROP, .at = ct_clock_reset(t, origin)}, false);
}

void ct_start_afresh(ct_case *t, cache_time origin)
{
    ct_renew_spaces(t, origin);
    /* A little is kept, since what one space leaves behind may be what fails the next. */
    ct_history *history = t->history;
    if (history->count == 1 || history->count > CT_HISTORY_LIMIT / 8)
        ct_history_clear(history, history->calls[history->count - 1].step.at);
    history->begin = history->scene = history->count;
}

void ct_learn_traits(ct_case *t)
{
    ct_settings *settings = &t->shared->settings;
    settings->traits = (cache_traits){0};
    ct_open_handle(t, 0, false);
    if (ct_has(t, CT_DESCRIBE)) {
        call_for(t, CT_DESCRIBE, 0, true);
        settings->traits = t->shared->clients[0].described;
    }
    if (ct_has_locks_alone(t->host->site.store.driver))
        settings->traits.max_value_size = CT_MIN(ct_max_value(t), CT_OWNER_LIMIT);
    settings->traits_known = true;
    ct_start_afresh(t, 0);
}
