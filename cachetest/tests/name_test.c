#include "search/naming.h"
#include "testing.h"

#define NAME(literal) (&(ct_name){sizeof(literal) - 1, literal})

static bool same_name(const ct_name *a, const ct_name *b)
{
    return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

TEST(a_name_comes_back_from_its_key)
{
    ct_name longest = {CT_NAME_LIMIT};
    memset(longest.text, 'a', CT_NAME_LIMIT - 1);
    const ct_name *names[] = {NAME("a"), NAME("\0"), NAME("aaa\u00e9\u00e9\u00e9\U0010ffff"),
                              NAME("thirty bytes is the most: 0123"), &longest};
    for (size_t i = 0; i < CT_COUNT(names); i++) {
        cache_key key;
        assert_true(ct_key_for_name(names[i], &key));
        ct_name back = ct_name_of(&key);
        assert_true(same_name(&back, names[i]));
    }
    char text[64];
    ct_name_text(text, sizeof text, &longest);
    assert_string_equal(text, "199 x \"a\" + \"\\x00\"");
}

TEST(what_is_no_name_or_does_not_fit_has_no_key)
{
    const ct_name *names[] = {NAME(""),
                              NAME("\x80"),
                              NAME("\xc3"),
                              NAME("\xc0\xaf"),
                              NAME("\xed\xa0\x80"),
                              NAME("\xf4\x90\x80\x80"),
                              NAME("thirty bytes is the most: 01234")};
    for (size_t i = 0; i < CT_COUNT(names); i++)
        assert_false(ct_key_for_name(names[i], &(cache_key){0}));
}

TEST(keys_one_byte_apart_never_share_a_name)
{
    cache_key key;
    ct_key_for_name(NAME("aaaaa\u00e9bb"), &key);
    const ct_name name = ct_name_of(&key);
    for (size_t i = 0; i < CACHE_KEY_SIZE * 255; i++) {
        cache_key near = key;
        near.bytes[i / 255] ^= (uint8_t)(1 + i % 255);
        ct_name other = ct_name_of(&near);
        assert_false(same_name(&name, &other));
    }
}

TEST(a_drawn_name_stays_in_its_folder)
{
    cache_key key = {0};
    for (uint32_t number = 0; number < 20000; number++) {
        key = ct_key_with_like_name(&key, number);
        ct_name name = ct_name_of(&key);
        assert_true(ct_key_spells_name(&key));
        assert_true(name.text[0] != '/' && !memmem(name.text, name.size, "..", 2));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_comes_back_from_its_key),
        cmocka_unit_test(what_is_no_name_or_does_not_fit_has_no_key),
        cmocka_unit_test(keys_one_byte_apart_never_share_a_name),
        cmocka_unit_test(a_drawn_name_stays_in_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
