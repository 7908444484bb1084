/* Pruning and clearing an SQL table that is too large for one statement. */
#include "calls.h"

#include <inttypes.h>

#define TARGET (the_server()->target)

static cache_result prune(void *store)
{
    return the_server()->driver->prune(store, &latest_call, NOW);
}

/* Every tenth row is live. In Postgres, about fourteen fill a page. */
static void fill(const char *table, int rows)
{
    close_store(open_store(TARGET, table));
    console(server_is("mysql")
                ? "INSERT INTO %s SELECT UNHEX(SHA2(seq, 256)), REPEAT('x', 500), %" PRId64
                  " + (seq %% 10 = 0)"
                  " FROM seq_1_to_%d"
                : "INSERT INTO %s SELECT sha256(int4send(n)), repeat('x', 500)::bytea, %" PRId64
                  " + (n %% 10 = 0)::int"
                  " FROM generate_series(1, %d) n",
            table, NOW, rows);
}

/* Stands in for a great many rows: each takes a millisecond to delete. */
static void slow_down(const char *table)
{
    if (server_is("mysql"))
        console("CREATE TRIGGER %1$s BEFORE DELETE ON %1$s FOR EACH ROW DO SLEEP(0.001)", table);
    else
        console("CREATE FUNCTION %1$s() RETURNS trigger LANGUAGE plpgsql AS"
                " $$ BEGIN PERFORM pg_sleep(0.001); RETURN OLD; END $$;"
                " CREATE TRIGGER slow BEFORE DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION %1$s()",
                table);
}

static int64_t rows_of(const char *table)
{
    return g_ascii_strtoll(console("SELECT count(*) FROM %s", table), NULL, 10);
}

TEST(the_steps_leave_no_key_out)
{
    fill("many", 20000);
    void *store = open_store(TARGET, "many");
    for (int byte = 0; byte <= 0xff; byte++) {
        cache_key edges[2] = {{{(uint8_t)byte}}};
        memset(&edges[1], byte, sizeof edges[1]);
        for (int i = 0; i < 2; i++)
            assert_answer(the_server()->driver->set(store, &latest_call, &edges[i],
                                                    (cache_value){(const uint8_t *)"", 0}, NOW),
                          CACHE_OK);
    }
    assert_answer(prune(store), CACHE_OK);
    assert_int_equal(rows_of("many"), 2000);
    assert_answer(clear(store), CACHE_OK);
    assert_int_equal(rows_of("many"), 0);
    close_store(store);
}

TEST(it_fits_within_the_servers_limit_on_a_statement)
{
    fill("limited", 600);
    slow_down("limited");
    console(server_is("mysql") ? "SET GLOBAL max_statement_time = 0.4"
                               : "ALTER ROLE kit SET statement_timeout = 400");
    void *store = open_store(TARGET, "limited");
    console(server_is("mysql") ? "SET GLOBAL max_statement_time = 0" : "ALTER ROLE kit RESET ALL");
    assert_answer(prune(store), CACHE_OK);
    assert_int_equal(rows_of("limited"), 60);
    close_store(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHELL_TEST(the_steps_leave_no_key_out),
        SHELL_TEST(it_fits_within_the_servers_limit_on_a_statement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
