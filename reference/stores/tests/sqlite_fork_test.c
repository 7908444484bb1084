/* The SQLite store in a program that forks while it has a handle open. */
#include "sqlite_fixture.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* What a child can be told to do. Each but QUIT is answered with a cache_result. */
typedef enum order {
    OPEN,
    LOCK,
    CLOSE_INHERITED,
    QUIT
} order;

typedef struct child {
    pid_t pid;
    int line;
} child;

static void obey(int line)
{
    handle own = {.driver = h.driver, .call.timeout_ms = 5000};
    cache_config config = {.target = "app.db", .space = "cache"};
    for (order next; read(line, &next, sizeof next) == sizeof next && next != QUIT;) {
        cache_result result = CACHE_OK;
        if (next == OPEN)
            result = own.driver->open(&own.call, &config, &own.store);
        else if (next == LOCK)
            result = add(&own, 7, T + 1, T);
        else
            h.driver->close(h.store);
        if (write(line, &result, sizeof result) != sizeof result)
            break;
    }
}

static child start_child(void)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t pid = fork();
    assert_int_not_equal(pid, -1);
    if (pid == 0) {
        close(ends[0]);
        obey(ends[1]);
        _exit(0);
    }
    close(ends[1]);
    return (child){pid, ends[0]};
}

static cache_result tell(child c, order next)
{
    cache_result result;
    assert_int_equal(write(c.line, &next, sizeof next), sizeof next);
    assert_int_equal(read(c.line, &result, sizeof result), sizeof result);
    return result;
}

static void assert_exits_well(pid_t pid)
{
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

static void dismiss(child c)
{
    assert_int_equal(write(c.line, &(order){QUIT}, sizeof(order)), sizeof(order));
    close(c.line);
    assert_exits_well(c.pid);
}

static void assert_holds_the_lock_alone(child holder)
{
    assert_int_equal(tell(holder, LOCK), CACHE_OK);
    assert_int_equal(open_with("app.db", "cache"), CACHE_OK);
    assert_int_equal(add(&h, 7, T + 1, T), CACHE_NO);
    dismiss(holder);
}

TEST(a_lock_has_one_holder_when_the_parent_closes_after_the_child_opens)
{
    open_with("app.db", "cache");
    child c = start_child();
    assert_int_equal(tell(c, OPEN), CACHE_OK);
    close_all();
    assert_holds_the_lock_alone(c);
}

TEST(or_before_the_child_opens)
{
    open_with("app.db", "cache");
    child c = start_child();
    close_all();
    assert_int_equal(open_with("app.db", "cache"), CACHE_OK);
    assert_int_equal(tell(c, OPEN), CACHE_OK);
    assert_int_equal(tell(c, LOCK), CACHE_OK);
    assert_int_equal(add(&h, 7, T + 1, T), CACHE_NO);
    dismiss(c);
}

TEST(or_had_another_space_open_by_another_path)
{
    assert_int_equal(symlink("app.db", "link.db"), 0);
    assert_int_equal(open_with("link.db", "sessions"), CACHE_OK);
    child c = start_child();
    assert_int_equal(tell(c, OPEN), CACHE_OK);
    close_all();
    assert_holds_the_lock_alone(c);
}

TEST(or_when_the_child_closes_the_handle_that_it_inherited)
{
    open_with("app.db", "cache");
    child c = start_child();
    assert_int_equal(tell(c, OPEN), CACHE_OK);
    assert_int_equal(tell(c, CLOSE_INHERITED), CACHE_OK);
    close_all();
    assert_holds_the_lock_alone(c);
}

static atomic_bool stop_writing;
static atomic_int failed_writes;

static void *keep_writing(void *unused)
{
    handle mine = {.driver = h.driver, .store = h.store};
    for (int i = 1; !stop_writing; i++) {
        failed_writes += set(&mine, 1, 1, T + i) != CACHE_OK;
        usleep(1); /* lets the child have the write lock */
    }
    return unused;
}

TEST(a_fork_in_the_middle_of_a_write_harms_neither_side)
{
    pthread_t writer;
    open_with("app.db", "cache");
    assert_int_equal(pthread_create(&writer, NULL, keep_writing, NULL), 0);
    int wins = 0, refusals = 0;
    for (int i = 0; i < 10; i++) {
        child c = start_child();
        cache_result result = tell(c, OPEN) == CACHE_OK ? tell(c, LOCK) : CACHE_ERROR;
        wins += result == CACHE_OK;
        refusals += result == CACHE_NO;
        dismiss(c);
    }
    stop_writing = true;
    pthread_join(writer, NULL);
    assert_int_equal(wins, 1);
    assert_int_equal(refusals, 9);
    assert_int_equal(failed_writes, 0);
}

static void *write_once(void *unused)
{
    failed_writes += set(&(handle){.driver = h.driver, .store = h.store}, 1, 1, T) != CACHE_OK;
    return unused;
}

TEST(a_write_that_is_locked_out_holds_up_neither_a_fork_nor_a_get)
{
    pthread_t writer;
    open_with("app.db", "cache");
    other_runs("BEGIN IMMEDIATE");
    assert_int_equal(pthread_create(&writer, NULL, write_once, NULL), 0);
    usleep(20000);
    alarm(30); /* the write has no timeout, so a call behind it would never return */
    dismiss(start_child());
    assert_int_equal(get(&h, 2, T), CACHE_NO);
    alarm(0);
    other_runs("COMMIT");
    pthread_join(writer, NULL);
    assert_int_equal(failed_writes, 0);
}

TEST(a_child_made_without_fork_is_refused_and_told_why)
{
    open_with("app.db", "cache");
    pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    assert_int_not_equal(pid, -1);
    if (pid == 0) {
        h.store = NULL;
        bool refused = open_with("app.db", "cache") == CACHE_ERROR;
        syscall(SYS_exit_group, !(refused && strstr(h.call.error, "make children with fork")));
    }
    assert_exits_well(pid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(a_lock_has_one_holder_when_the_parent_closes_after_the_child_opens),
        WITH_STORE(or_before_the_child_opens),
        WITH_STORE(or_had_another_space_open_by_another_path),
        WITH_STORE(or_when_the_child_closes_the_handle_that_it_inherited),
        WITH_STORE(a_child_made_without_fork_is_refused_and_told_why),
        WITH_STORE(a_fork_in_the_middle_of_a_write_harms_neither_side),
        WITH_STORE(a_write_that_is_locked_out_holds_up_neither_a_fork_nor_a_get),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
