/* Which threads count as a store's own. The plan depends on that, so it must not go by timing. */
#include "base/proc.h"
#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void *await_unlock(void *mutex)
{
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

TEST(a_helper_is_not_counted)
{
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[2];
    pthread_mutex_lock(&gate);
    pthread_create(&threads[0], NULL, await_unlock, &gate);
    int64_t before = ct_proc_lasting_threads(getpid());
    pthread_create(&threads[1], NULL, await_unlock, &gate);
    assert_int_equal(ct_proc_lasting_threads(getpid()), before + 1);
    pthread_setname_np(threads[1], CT_HELPER_NAME);
    assert_int_equal(ct_proc_lasting_threads(getpid()), before);
    pthread_mutex_unlock(&gate);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    assert_int_equal(ct_proc_lasting_threads(getpid()), before - 1);
}

/* Until it is waited for, it stays as a thread does for a moment after it has been joined. */
TEST(nor_is_a_thread_that_has_exited)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    assert_int_equal(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_int_equal(ct_proc_status(child, "Threads"), 1);
    assert_int_equal(ct_proc_lasting_threads(child), 0);
    waitpid(child, NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_helper_is_not_counted),
        cmocka_unit_test(nor_is_a_thread_that_has_exited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
