/* Near caches in separate processes. This program is the reader, and runs itself as the writer. */
#include "calls.h"
#include "relay.h"

#include <cachetest/coherence.h>

#include <signal.h>

typedef struct instance {
    cache_client *cache;
    cache_coherence *coherence;
    cache_near *near;
} instance;

static cache_request request;
static char *program;
static relay *wire;
static instance reader;
static _Atomic int logged;

static void count_log(void *user G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
    logged++;
}

static instance start_on(const cache_driver *l2, const cache_coherence_options *options)
{
    instance self = {0};
    self.cache = cache_open(&request, &(cache_options){.driver = l2,
                                                       .config.target = the_server()->target,
                                                       .hooks.log = count_log});
    self.coherence = self.cache ? cache_coherence_open(self.cache, &request, options) : NULL;
    if (!self.coherence)
        g_error("%s", request.error);
    self.near = cache_coherence_near(self.coherence);
    return self;
}

static instance start(const cache_coherence_options *options)
{
    return start_on(&cache_redis_driver, options);
}

static void stop(instance *self)
{
    cache_coherence_close(self->coherence);
    cache_close(self->cache);
}

static void ignore(void *user G_GNUC_UNUSED, const void *data G_GNUC_UNUSED,
                   size_t size G_GNUC_UNUSED)
{
}

static cache_result delete_and_die(void *store, cache_call *call, const cache_key *key)
{
    bool was_a_row = cache_redis_driver.get(store, call, key, 1, (cache_sink){ignore}) == CACHE_OK;
    cache_result result = cache_redis_driver.delete_key(store, call, key);
    if (was_a_row)
        raise(SIGKILL);
    return result;
}

/*
 * usage: CHANNEL NAME [VALUE], which puts the value, or else invalidates the name. The name "fatal"
 * kills it between that and its message. $BUS names another server for the channel than L2's.
 */
static int write_once(char *channel, char *name, char *text)
{
    cache_driver l2 = cache_redis_driver;
    if (strcmp(name, "fatal") == 0)
        l2.delete_key = delete_and_die;
    const char *bus = g_getenv("BUS") ? g_getenv("BUS") : the_server()->target;
    instance writer = start_on(&l2, &(cache_coherence_options){.target = bus, .channel = channel});
    cache_result result = text
                              ? cache_near_put(writer.near, &request, name, 10 * PATIENT_MS,
                                               &cache_raw, &(cache_bytes){text, strlen(text)}, NULL)
                              : cache_near_invalidate(writer.near, &request, name);
    stop(&writer);
    return result != CACHE_OK;
}

static void in_another_process(const char *arguments)
{
    expect_exit(0, "'%s' %s", program, arguments);
}

/* The reader's channel goes through the relay, and its L2 does not. */
static void start_reader(int64_t heartbeat_ms)
{
    g_autofree char *url = g_strdup_printf(the_server()->loopback_url, wire->port);
    reader = start(&(cache_coherence_options){.target = url, .heartbeat_ms = heartbeat_ms});
}

static int set_up(void **state)
{
    logged = 0;
    wire = relay_start(the_server()->socket);
    return shell_setup(state);
}

static int tear_down(void **state)
{
    stop(&reader);
    relay_stop(wire);
    console("FLUSHALL");
    return shell_teardown(state);
}

static cache_result load(void *user G_GNUC_UNUSED, cache_request *own G_GNUC_UNUSED, void *value)
{
    *(cache_bytes *)value = (cache_bytes){strdup("loaded"), strlen("loaded")};
    return CACHE_OK;
}

static cache_source last_source;

static bool reads(const char *name, const char *text)
{
    cache_bytes value;
    assert_int_equal(cache_near_get(reader.near, &request, name, 10 * PATIENT_MS, &cache_raw,
                                    &value, load, NULL, &last_source),
                     CACHE_OK);
    bool same = strcmp(value.data, text) == 0;
    free(value.data);
    return same;
}

static cache_source assert_reads(const char *name, const char *text)
{
    if (!reads(name, text))
        fail_msg("%s is not \"%s\"", name, text);
    return last_source;
}

#define AWAIT(condition)                                                                         \
    for (int64_t end = g_get_monotonic_time() + PATIENT_MS * 1000; !(condition); g_usleep(1000)) \
    assert_true(g_get_monotonic_time() < end)

TEST(a_put_or_an_invalidation_elsewhere_evicts_that_name)
{
    start_reader(PATIENT_MS);
    assert_reads("two words", "loaded");
    assert_reads("bystander", "loaded");

    in_another_process("cache 'two words' newer");
    AWAIT(cache_near_count(reader.near).coh_applied == 1);
    assert_int_equal(assert_reads("two words", "newer"), CACHE_FROM_L2);

    in_another_process("cache 'two words'");
    AWAIT(cache_near_count(reader.near).coh_applied == 2);
    assert_int_equal(assert_reads("two words", "loaded"), CACHE_FROM_LOADER);
    assert_int_equal(assert_reads("bystander", "loaded"), CACHE_FROM_L1);
    assert_int_equal(logged, 0);
}

TEST(other_channels_junk_and_old_messages_evict_nothing)
{
    start_reader(PATIENT_MS);
    assert_reads("name", "loaded");
    in_another_process("other name newer");
    console("PUBLISH cache:near:v1 junk\nPUBLISH cache:near:v1 ??????????????name\n"
            "PUBLISH cache:near:v1 put00000000001name");
    AWAIT(cache_near_count(reader.near).coh_stale == 1);
    assert_int_equal(assert_reads("name", "loaded"), CACHE_FROM_L1);
}

TEST(a_lost_connection_empties_l1_and_so_does_its_return)
{
    start_reader(PATIENT_MS);
    assert_reads("name", "loaded");
    wire->mode = RELAY_DEAF;
    in_another_process("cache name missed");
    int connections = wire->connections;
    relay_hang_up(wire);
    AWAIT(wire->connections > connections);
    assert_false(cache_coherence_is_listening(reader.coherence));
    assert_int_equal(logged, 1);
    assert_int_equal(assert_reads("name", "missed"), CACHE_FROM_L2);

    in_another_process("cache name 'missed again'");
    wire->mode = RELAY_PASS;
    AWAIT(cache_coherence_is_listening(reader.coherence));
    assert_int_equal(assert_reads("name", "missed again"), CACHE_FROM_L2);

    in_another_process("cache name heard");
    AWAIT(cache_near_count(reader.near).coh_applied == 1);
}

TEST(a_silent_connection_counts_as_lost)
{
    start_reader(50);
    wire->mode = RELAY_DEAF;
    AWAIT(!cache_coherence_is_listening(reader.coherence));
    assert_reads("name", "loaded");
    assert_int_equal(assert_reads("name", "loaded"), CACHE_FROM_L2);
}

TEST(a_quiet_channel_does_not)
{
    start_reader(1000);
    assert_reads("name", "loaded");
    int round_trips = wire->round_trips;
    AWAIT(wire->round_trips >= round_trips + 2);
    assert_int_equal(assert_reads("name", "loaded"), CACHE_FROM_L1);
}

TEST(a_message_that_does_not_go_out_is_the_writers_error)
{
    start_reader(PATIENT_MS);
    wire->mode = RELAY_DEAF;
    cache_request brief = cache_within(reader.cache, 200);
    assert_int_equal(cache_near_invalidate(reader.near, &brief, "name"), CACHE_ERROR);
    wire->mode = RELAY_PASS;
    assert_int_equal(cache_near_invalidate(reader.near, &request, "name"), CACHE_OK);
}

TEST(a_writer_that_dies_before_its_message_leaves_nothing_old)
{
    start_reader(200);
    in_another_process("cache fatal old");
    assert_reads("fatal", "old");
    expect_exit(128 + SIGKILL, "'%s' cache fatal", program);
    AWAIT(reads("fatal", "loaded"));
}

TEST(messages_travel_over_tls_also_after_a_reconnection)
{
    relay_stop(wire);
    wire = start_tls_relay();
    g_autofree char *url = verifying_url("localhost", wire->port);
    reader = start(&(cache_coherence_options){.target = url, .heartbeat_ms = PATIENT_MS});
    for (int round = 1; round <= 2; round++) {
        AWAIT(cache_coherence_is_listening(reader.coherence));
        assert_reads("name", "loaded");
        expect_exit(0, "BUS='%s' '%s' cache name", url, program);
        AWAIT(cache_near_count(reader.near).coh_applied == (uint64_t)round);
        relay_hang_up(wire);
        AWAIT(logged == round);
    }
}

/* A failover. The relay leads to an address that moves, from a second server to L2's. */

static char *old_primary, *old_socket;
static relay *replication;

static int set_up_two_servers(void **state)
{
    int status = shell_setup(state);
    old_primary = g_strchomp(g_strdup(expect_exit(0, "$SOURCE/harness/servers start redis")->out));
    old_socket = old_primary + strlen("unix://");
    expect_exit(0, "ln -s %s address", old_socket);
    wire = relay_start("address");
    replication = relay_start(the_server()->socket);
    replication->mode = RELAY_DEAF;
    return status;
}

static int tear_down_two_servers(void **state)
{
    stop(&reader);
    relay_stop(wire);
    relay_stop(replication);
    expect_exit(0, "$SOURCE/harness/servers stop %s", old_primary);
    g_free(old_primary);
    console("FLUSHALL");
    return shell_teardown(state);
}

/* It keeps its connections, and follows the new primary over a wire too deaf to sync by. */
static void demote_the_old_primary(void)
{
    expect_exit(0, "redis-cli -s %s REPLICAOF 127.0.0.1 %d", old_socket, replication->port);
}

static void move_the_address(void)
{
    expect_exit(0, "ln -s %s moved && mv -T moved address", the_server()->socket);
}

TEST(a_reader_on_a_demoted_primary_serves_nothing_that_it_held)
{
    start_reader(200);
    assert_reads("name", "loaded");
    demote_the_old_primary();
    in_another_process("cache name missed");
    AWAIT(reads("name", "missed"));
    assert_false(cache_coherence_is_listening(reader.coherence));
    assert_int_equal(assert_reads("name", "missed"), CACHE_FROM_L2);
}

TEST(a_writer_on_a_demoted_primary_finds_the_new_one)
{
    start_reader(PATIENT_MS);
    instance writer = reader;
    reader = start(&(cache_coherence_options){.target = the_server()->target});
    assert_reads("name", "loaded");
    demote_the_old_primary();
    move_the_address();
    assert_int_equal(cache_near_invalidate(writer.near, &request, "name"), CACHE_OK);
    AWAIT(cache_near_count(reader.near).size == 0);
    stop(&writer);
}

TEST(one_that_cannot_fails_and_tells_the_readers_through_l2)
{
    reader = start(&(cache_coherence_options){.target = the_server()->target});
    assert_reads("name", "loaded");
    demote_the_old_primary();
    expect_exit(1, "BUS=%s '%s' cache name newer", old_primary, program);
    AWAIT(reads("name", "newer"));
}

TEST(so_does_one_that_published_before_the_old_primary_knew)
{
    start_reader(200);
    instance writer = reader;
    reader = start(&(cache_coherence_options){.target = the_server()->target});
    assert_reads("name", "loaded");
    assert_int_equal(cache_near_invalidate(writer.near, &request, "name"), CACHE_OK);
    demote_the_old_primary();
    AWAIT(!cache_coherence_is_listening(writer.coherence));
    stop(&writer);
    AWAIT(cache_near_count(reader.near).size == 0);
}

TEST(open_needs_a_target)
{
    start_reader(PATIENT_MS);
    assert_null(cache_coherence_open(reader.cache, &request, NULL));
    assert_contains(request.error, "no default");
}

int main(int argc, char **argv)
{
    if (argc > 2)
        return write_once(argv[1], argv[2], argv[3]);
    program = g_file_read_link("/proc/self/exe", NULL);
#define COHERENCE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
#define FAILOVER_TEST(test) \
    cmocka_unit_test_setup_teardown(test, set_up_two_servers, tear_down_two_servers)
    const struct CMUnitTest tests[] = {
        COHERENCE_TEST(a_put_or_an_invalidation_elsewhere_evicts_that_name),
        COHERENCE_TEST(other_channels_junk_and_old_messages_evict_nothing),
        COHERENCE_TEST(a_lost_connection_empties_l1_and_so_does_its_return),
        COHERENCE_TEST(a_silent_connection_counts_as_lost),
        COHERENCE_TEST(a_quiet_channel_does_not),
        COHERENCE_TEST(a_message_that_does_not_go_out_is_the_writers_error),
        COHERENCE_TEST(a_writer_that_dies_before_its_message_leaves_nothing_old),
        COHERENCE_TEST(messages_travel_over_tls_also_after_a_reconnection),
        FAILOVER_TEST(a_reader_on_a_demoted_primary_serves_nothing_that_it_held),
        FAILOVER_TEST(a_writer_on_a_demoted_primary_finds_the_new_one),
        FAILOVER_TEST(one_that_cannot_fails_and_tells_the_readers_through_l2),
        FAILOVER_TEST(so_does_one_that_published_before_the_old_primary_knew),
        COHERENCE_TEST(open_needs_a_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
