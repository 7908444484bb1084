#include "supervisor/secrets.h"
#include "testing.h"

TEST(passwords_are_masked_however_they_are_written)
{
    static const char *const pairs[][2] = {
        {"postgresql://app:s3cret@db/shop", "postgresql://app:***@db/shop"},
        {"redis://:s3cret@db", "redis://:***@db"},
        {"mysql://app:s@3/c#ret@db:3306/shop", "mysql://app:***@db:3306/shop"},
        {"app:s3cret@tcp(db)/shop", "app:***@tcp(db)/shop"},
        {"host=db password=s3cret user=app", "host=db password=*** user=app"},
        {"host=db PASSWORD = 's3 cr\\'et' user=app", "host=db PASSWORD = *** user=app"},
        {"host=db;pwd={s3;cret};user=app", "host=db;pwd=***;user=app"},
        {"redis://db?password=s3cret&db=2", "redis://db?password=***&db=2"},
        {"PGPASSWORD=s3cret python3 store.py", "PGPASSWORD=*** python3 store.py"},
        {"mysql://app@db:3306/shop", "mysql://app@db:3306/shop"},
        {"max_size=50", "max_size=50"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *masked = secrets_masked(pairs[i][0]);
        assert_string_equal(masked, pairs[i][1]);
    }
}

TEST(a_password_is_scrubbed_as_typed_and_as_decoded)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    secrets_collect(secrets, "db://me:p%40ss%22word@host password='two words' pwd={a;b;c}");
    char text[] = "p%40ss%22word, p@ss\"word, p@ss\\\"word, two words, a;b;c.";
    secrets_scrub(secrets, text);
    assert_string_equal(text, "***, ***, ***, ***, ***.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passwords_are_masked_however_they_are_written),
        cmocka_unit_test(a_password_is_scrubbed_as_typed_and_as_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
