/* Kills the server and starts it again, under an open handle. */
#include "calls.h"

enum {
    WRITERS = 12,
    RESTARTS = 2,
    ROUNDS_BETWEEN = 20
};

TEST(an_idle_handle_does_not_notice_a_restart)
{
    void *store = open_store(the_server()->target, "idle");
    assert_answer(add_text(store, "before", "kept"), CACHE_OK);
    tell_server("crash", "");
    tell_server("revive", "");
    assert_answer(add_text(store, "after", "new"), CACHE_OK);
    assert_holds(store, "before", "kept");
    close_store(store);
}

typedef struct writer {
    void *store;
    int id;
    GThread *thread;
    _Atomic bool stopping;
    _Atomic int good_rounds, errors;
    int tried, confirmed; /* the latest numbers written to its counter */
    GPtrArray *locks_won;
    const char *_Atomic wrong;
} writer;

static bool answered(writer *self, cache_result result)
{
    if (result != CACHE_ERROR)
        return true;
    if (!latest_call.error[0])
        self->wrong = "an error had no message";
    self->errors++;
    g_usleep(5000);
    return false;
}

static bool write_and_read_counter(writer *self)
{
    g_autofree char *key = g_strdup_printf("counter %d", self->id);
    g_autofree char *number = g_strdup_printf("%d", ++self->tried);
    g_autoptr(GString) value = g_string_new(NULL);
    cache_result before = get_text(self->store, key, value);
    int64_t found = g_ascii_strtoll(value->str, NULL, 10);
    if (answered(self, before) && (found < self->confirmed || found >= self->tried))
        self->wrong = "a write that returned was lost";
    if (!answered(self, set_text(self->store, key, number)))
        return false;
    self->confirmed = self->tried;
    return true;
}

static bool take_new_lock(writer *self)
{
    g_autofree char *key = g_strdup_printf("lock %d %d", self->id, self->tried);
    cache_result result = add_text(self->store, key, key);
    if (result == CACHE_NO)
        self->wrong = "add lost a lock that had no rival";
    if (result == CACHE_OK)
        g_ptr_array_add(self->locks_won, g_steal_pointer(&key));
    return answered(self, result);
}

static void *write_until_stopped(void *opaque)
{
    writer *self = opaque;
    while (!self->stopping)
        self->good_rounds += write_and_read_counter(self) && take_new_lock(self);
    return NULL;
}

/* Notes what went wrong, as failing here would leave the threads running. */
static void await_growth(writer *self, _Atomic int *count, int growth, const char *otherwise)
{
    int64_t deadline = g_get_monotonic_time() + PATIENT_MS * 1000;
    for (int goal = *count + growth; *count < goal && !self->wrong; g_usleep(1000))
        if (g_get_monotonic_time() > deadline)
            self->wrong = otherwise;
}

static void await_progress(writer writers[WRITERS])
{
    for (writer *each = writers; each < writers + WRITERS; each++)
        await_growth(each, &each->good_rounds, ROUNDS_BETWEEN, "the handle did not recover");
}

TEST(a_restart_under_load_gives_errors_and_no_wrong_answer)
{
    static writer writers[WRITERS];
    void *store = open_store(the_server()->target, "busy");
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (writer){store, i, .locks_won = g_ptr_array_new_with_free_func(g_free)};
        writers[i].thread = g_thread_new("writer", write_until_stopped, &writers[i]);
    }
    for (int i = 0; i < RESTARTS; i++) {
        await_progress(writers);
        tell_server("crash", "");
        for (writer *each = writers; each < writers + WRITERS; each++)
            await_growth(each, &each->errors, 1, "a dead server gave no error");
        tell_server("revive", "");
    }
    await_progress(writers);
    for (writer *each = writers; each < writers + WRITERS; each++) {
        each->stopping = true;
        g_thread_join(each->thread);
    }

    for (writer *each = writers; each < writers + WRITERS; each++) {
        if (each->wrong)
            fail_msg("%s", each->wrong);
        for (guint i = 0; i < each->locks_won->len; i++)
            assert_holds(store, each->locks_won->pdata[i], each->locks_won->pdata[i]);
        g_ptr_array_unref(each->locks_won);
    }
    close_store(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(an_idle_handle_does_not_notice_a_restart),
        SHELL_TEST(a_restart_under_load_gives_errors_and_no_wrong_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
