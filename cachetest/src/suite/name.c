/*
 * Stores that are given names. Any call here may be refused, so none spells out its answer.
 * No name begins with a slash or climbs above "..", since a store may use it raw as a path.
 */
#include "search/naming.h"
#include "suite/cases.h"

#include <assert.h>
#include <ctype.h>

enum {
    MOST_NAMES = 400
};

/* Names of which a store may take one for another. */
typedef struct family {
    cache_key keys[MOST_NAMES];
    size_t count;
} family;

static void include_key(family *names, cache_key key)
{
    for (size_t i = 0; i < names->count; i++) {
        if (ct_same_key(&names->keys[i], &key))
            return;
    }
    assert(names->count < MOST_NAMES);
    names->keys[names->count++] = key;
}

static void include(family *names, const ct_name *name)
{
    cache_key key;
    if (ct_key_for_name(name, &key))
        include_key(names, key);
}

/* The name is the start, the middle so many times over, and the end. */
static void include_long(family *names, const char *start, const char *middle, size_t times,
                         const char *end)
{
    char text[CT_NAME_LIMIT + 1];
    CT_FORMAT(text, "%s", start);
    while (times-- > 0)
        CT_APPEND(text, "%s", middle);
    CT_APPEND(text, "%s", end);
    ct_name name = {strlen(text)};
    memcpy(name.text, text, name.size);
    include(names, &name);
}

static void include_all(family *names, const char *const *texts)
{
    for (; *texts; texts++)
        include_long(names, *texts, "", 0, "");
}

#define INCLUDE(names, ...) include_all(names, (const char *const[]){__VA_ARGS__, NULL})

/* clang-format off */
static void reserved(family *names)
{
    INCLUDE(names, "constructor", "__proto__", "prototype", "toString", "valueOf", "hasOwnProperty",
            "length", "size", "then", "__class__", "__dict__", "keys", "get", "null", "NULL", "nil",
            "None", "undefined", "true", "false", "NaN", "0", "lock", ".lock", "LOCK", "index",
            "tmp", "data", "meta", "expires", "version", "default", "CON", "-", "-a", "[]", "{}",
            "\"\"", "a.constructor", "a");
}

static void paths(family *names)
{
    INCLUDE(names, "a/b", "a//b", "a/./b", "a\\b", "a/b/", "a/b/c", "b/a", "c/b", "b", "a", "./a",
            "a/", "a/.", "b/../a", "a.", "a..", ".a", "a.b", "a.c", "a.b.c", ".", "..", "...");
}

static void alike(family *names)
{
    INCLUDE(names, "a", "A", "ab", "aB", "AB", "a ", "a  ", " a", " ", "  ", "a b", "a  b", "a\tb",
            "a\u00a0b", "a\u200bb", "a\u00adb", "\ufeffa", "a\n", "a\r\n", "a\r\nb", "a\nb", "e",
            "\u00e9", "e\u0301", "\u00c9", "\u00e8", "\u00df", "ss", "i", "I", "\u0130", "\u0131",
            "fi", "\ufb01", "\uff41", "K", "\u212a", "\u03c3", "\u03c2", "\u0430", "\u0410",
            "\u0161", "\u4e2d", "\u6587", "\u3042", "\u30a2", "?", "??", "_", "\ufffd", "\uffff",
            "\U0001f511", "\U0001f512", "\uf511", "a\U0001f511", "a\U0001f511b", "\U00020000",
            "\U0010ffff");
}

static void numbers(family *names)
{
    INCLUDE(names, "1", "01", "1.0", "1.", "+1", " 1", "1 ", "1e0", "0x1", "1a", "\u0661", "-1",
            "0", "00", "-0", "0.0", "0e1", "0e2", "8", "010", "10", "1e1", "1_0", "1.5", "1.50",
            "4294967297", "9007199254740992", "9007199254740993", "9223372036854775807",
            "9223372036854775808", "18446744073709551617", "Infinity", "1e999", "true", "a", "b");
}

/* A name, and what a store may turn it into or hash it to. */
static void escaped(family *names)
{
    INCLUDE(names, "a/b", "a%2Fb", "a%2fb", "a%252Fb", "a_2Fb", "a_b", "a__b", "a b", "a+b",
            "a%20b", "a\nb", "a\\nb", "a'b", "a''b", "a\\'b", "a\\b", "a\\\\b", "a&b", "a&amp;b",
            "\u00e9", "%C3%A9", "\\u00e9", "\u00c3\u00a9", "a", "%61", "61", "YQ", "YQ==", "\"a\"",
            "aa>", "aa?", "aaa", "aaG", "%s", "%%", "%", "$1", "$&", "${a}", "Aa", "BB",
            "plumless", "buckeroo", "costarring", "liquid");
}

/* A name, and what a store may call the lock, the draft or the expiry that it keeps beside it. */
static void derived(family *names)
{
    INCLUDE(names, "a.lock", "a:lock", "a_lock", "a-lock", "lock:a", "lock_a", "locks:a", "a.tmp",
            ".a.tmp", "a.new", "a.bak", "a~", "a.json", "a.cache", "a.meta", "a:meta", "meta:a",
            "a.ttl", "a:ttl", "a_ttl", "ttl:a", "a.exp", "a:exp", "a.expires", "a:expires",
            "a_expires", "a:owner", "cache:a", "a:", ":a", "a:b", "a::b", "b:a", "a:1", ":1:a",
            "{a}", "{a}b", "a");
}

static void patterns(family *names)
{
    INCLUDE(names, "ab", "a", "abc", "a:b", "a*", "*", "**", "*b", "a?", "?", "a%", "%", "a_", "_",
            "a.", ".*", "a[b]", "a[", "[a-z]", "a{b,c}", "a|b", "^a", "a$", "a+", "(a)", "a\\*",
            "a\\", "a' OR '1", "a'--");
}
/* clang-format on */

/* Each ASCII character within a name, and all but letters and digits at either end. */
static void characters(family *names)
{
    INCLUDE(names, "a", "ab");
    for (int code = 0; code < 128; code++) {
        char c = (char)code;
        bool is_plain = isalnum(code);
        if (isupper(code))
            continue;
        include(names, &(ct_name){3, {'a', c, 'b'}});
        if (!is_plain)
            include(names, &(ct_name){2, {'a', c}});
        if (!is_plain && c != '/')
            include(names, &(ct_name){2, {c, 'a'}});
    }
}

/* A store may refuse the longest and cut the others, or cut a name after it has escaped it. */
static void long_ones(family *names)
{
    static const size_t sizes[] = {24, 41, 65, 101, 129, 191, CT_NAME_LIMIT};
    static const char *const wide[] = {" ", "\u00e9", "\u4e2d", "\U0001f511"};
    for (const char *const *end = (const char *const[]){"b", "c", NULL}; *end; end++) {
        for (size_t i = 0; i < CT_COUNT(sizes); i++)
            include_long(names, "", "a", sizes[i] - 1, *end);
        for (size_t i = 0; i < CT_COUNT(wide); i++)
            include_long(names, "", wide[i], (CT_NAME_LIMIT - 1) / strlen(wide[i]), *end);
        include_long(names, *end, "a", CT_NAME_LIMIT - 1, "");
        ct_name in_the_middle = {CT_NAME_LIMIT};
        memset(in_the_middle.text, 'a', CT_NAME_LIMIT);
        in_the_middle.text[CT_NAME_LIMIT / 2] = **end;
        include(names, &in_the_middle);
    }
}

typedef void gathering(family *names);

enum {
    CHARACTERS,
    ALIKE,
    PATTERNS,
    NUMBERS,
    PATHS,
    LONG_ONES,
    ESCAPED,
    DERIVED,
    RESERVED
};

static gathering *const families[] = {characters, alike,   patterns, numbers, paths,
                                      long_ones,  escaped, derived,  reserved};

/* A store that lacks the method is spared the call. */
static void offer(ct_case *t, ct_operation method, cache_key key, ct_value value)
{
    if (ct_has(t, method))
        try(t, method, key, value, later(t));
}

static void look_up(ct_case *t, cache_key key)
{
    offer(t, CT_GET, key, (ct_value){0});
}

static ct_operation writer(const ct_case *t)
{
    return ct_has(t, CT_SET) ? CT_SET : CT_ADD;
}

static void put(ct_case *t, cache_key key, ct_value value)
{
    offer(t, writer(t), key, value);
}

static void take_away(ct_case *t, cache_key key, ct_value value)
{
    offer(t, ct_has(t, CT_DELETE) ? CT_DELETE : CT_DELETE_IF, key, value);
}

/* What is done with as many names as the store is sure to hold. */
typedef void trial(ct_case *t, const cache_key *keys, size_t count);

static void fill(ct_case *t, const cache_key *keys, size_t count)
{
    for (size_t i = 0; i < count && ct_in_time(t); i++) {
        ct_scene(t);
        look_up(t, keys[i]);
        put(t, keys[i], ct_numbered_value(i));
    }
}

static void empty(ct_case *t, const cache_key *keys, size_t count)
{
    for (size_t i = 0; i < count && ct_in_time(t); i++) {
        ct_scene(t);
        look_up(t, keys[i]);
        take_away(t, keys[i], ct_numbered_value(i));
    }
}

static void hold_apart(ct_case *t, const cache_key *keys, size_t count)
{
    fill(t, keys, count);
    empty(t, keys, count);
}

/* The others all hold the same value meanwhile, so a method that reaches one of them acts on it. */
static void call_every_method(ct_case *t, const cache_key *keys, size_t count)
{
    static const ct_operation round[] = {CT_DELETE, CT_DELETE_IF, CT_DELETE_IF, CT_GET,
                                         CT_TOUCH,  CT_EXTEND,    CT_ADD,       CT_ADD,
                                         CT_EXTEND, CT_TOUCH};
    const ct_value value = ct_text("a");
    for (size_t i = 0; i < count && ct_in_time(t); i++)
        put(t, keys[i], value);
    for (size_t i = 0; i < count && ct_in_time(t); i++) {
        ct_scene(t);
        look_up(t, keys[i]);
        for (size_t step = 0; step < CT_COUNT(round); step++)
            offer(t, round[step], keys[i], value);
    }
    offer(t, CT_PRUNE, KEY, value);
    for (size_t i = 0; i < count && ct_in_time(t); i++)
        look_up(t, keys[i]);
    offer(t, CT_CLEAR, KEY, value);
    for (size_t i = 0; i < count && ct_has(t, CT_CLEAR) && ct_in_time(t); i++)
        look_up(t, keys[i]);
}

static void hold_through_a_reopening(ct_case *t, const cache_key *keys, size_t count)
{
    ct_need_claim(t, CACHE_DURABLE);
    fill(t, keys, count);
    ct_close_all(t);
    empty(t, keys, count);
}

static void expire_one_by_one(ct_case *t, const cache_key *keys, size_t count)
{
    ct_need(t, ct_clock_jumps(t), "the store's clock cannot be moved");
    const cache_time first = later(t);
    const int64_t gap = first - ct_now(t);
    for (size_t i = 0; i < count && ct_in_time(t); i++)
        try(t, writer(t), keys[i], ct_numbered_value(i), first + (int64_t)i * gap);
    for (size_t i = 0; i < count && ct_in_time(t); i++) {
        ct_scene(t);
        look_up(t, keys[i]);
        outlive(t, first + (int64_t)i * gap);
        offer(t, CT_GET, keys[i], ct_text("a"));
    }
}

static void count_apart(ct_case *t, const cache_key *keys, size_t count)
{
    ct_need_method(t, CT_INCREMENT);
    t->manner.by = 1;
    for (size_t i = 0; i < 2 * count && ct_in_time(t); i++) {
        ct_scene(t);
        offer(t, CT_INCREMENT, keys[i % count], (ct_value){0});
    }
}

static void put_to(ct_case *t, const family *names, trial *run)
{
    ct_need_claim(t, CT_TEXT_KEYS);
    size_t batch = ct_rows_up_to(t, names->count);
    for (size_t first = 0; first < names->count && ct_in_time(t); first += batch) {
        ct_start_afresh(t, 0);
        run(t, names->keys + first, CT_MIN(batch, names->count - first));
    }
}

static void put_family_to(ct_case *t, gathering *gather, trial *run)
{
    family *names = ct_scratch(t, 1, sizeof *names);
    gather(names);
    put_to(t, names, run);
}

static void one_family_is_held_apart(ct_case *t)
{
    put_family_to(t, families[t->def->variant], hold_apart);
}

/* The longest list adds little to the others here, and much to the time that a slow store takes. */
static void put_families_to(ct_case *t, trial *run)
{
    for (size_t i = 0; i < CT_COUNT(families); i++) {
        if (i != CHARACTERS || ct_depth_of(t) == CT_DEEP)
            put_family_to(t, families[i], run);
    }
}

static void every_method_tells_names_apart(ct_case *t)
{
    put_families_to(t, call_every_method);
}

static void counters_tell_names_apart(ct_case *t)
{
    put_families_to(t, count_apart);
}

static void each_name_has_its_expiry(ct_case *t)
{
    put_families_to(t, expire_one_by_one);
}

/* Any character may be a file's separator. */
static void names_outlive_their_handle(ct_case *t)
{
    for (size_t i = 0; i < CT_COUNT(families); i++)
        put_family_to(t, families[i], hold_through_a_reopening);
}

static void names_drawn_at_random_are_held_apart(ct_case *t)
{
    family *names = ct_scratch(t, 1, sizeof *names);
    for (size_t round = 0; round < ct_calls(t, 1, 8, 200); round++) {
        names->keys[0] = KEY;
        names->count = 1;
        for (int draw = 0; draw < 40; draw++) {
            const cache_key *earlier = &names->keys[ct_random_below(&t->random, names->count)];
            include_key(names,
                        ct_key_with_like_name(earlier, (uint32_t)ct_random_next(&t->random)));
        }
        put_to(t, names, hold_apart);
    }
}

/* The first space's name is the second's and an "a". */
static void a_space_does_not_run_into_a_name(ct_case *t)
{
    ct_need_claim(t, CT_TEXT_KEYS);
    family *names = ct_scratch(t, 1, sizeof *names);
    INCLUDE(names, "b", "ab");
    ct_event_step(t, CT_NAME_SPACES, CT_NAME_IS_PREFIX, 0);
    put(t, names->keys[0], ct_text("first"));
    ct_use(t, CT_OTHER_SPACE_HANDLE);
    look_up(t, names->keys[1]);
    put(t, names->keys[1], ct_text("second"));
}

const ct_case_def ct_name_cases[] = {
    {"name/every-character", one_family_is_held_apart, "every character of a name counts",
     "awkward characters are dropped, turned into one such as _, or read as wildcards", CHARACTERS},
    {"name/alike", one_family_is_held_apart, "case, accents and spaces all count",
     "names are folded, trimmed or normalized, as by a column's collation", ALIKE},
    {"name/patterns", one_family_is_held_apart, "a name is never a pattern",
     "the name goes into a glob, a LIKE or a regular expression", PATTERNS},
    {"name/numbers", one_family_is_held_apart, "names that are one number are different names",
     "the name is compared loosely, or kept in a column that turns it into a number", NUMBERS},
    {"name/paths", one_family_is_held_apart, "names that are one path are different names",
     "the name is used raw as a path; write it in hex, or hash it", PATHS},
    {"name/long", one_family_is_held_apart, "all 200 bytes of a name count",
     "the name is cut to fit a column or a file name; refuse it, or hash it", LONG_ONES},
    {"name/escaped", one_family_is_held_apart, "a name and its escaped form are different names",
     "the escape character is not escaped itself, or a short hash stands in for the name", ESCAPED},
    {"name/derived", one_family_is_held_apart, "a name and its extensions are different names",
     "a row's lock, draft or expiry is kept under a name that another row may have", DERIVED},
    {"name/reserved", one_family_is_held_apart, "no name is special",
     "rows are kept as an object's properties, or beside the store's own files", RESERVED},
    {"name/every-method", every_method_tells_names_apart, "a call touches its own name alone",
     "one method escapes or compares names otherwise than the rest"},
    {"name/counters", counters_tell_names_apart, "each name has a counter of its own",
     "increment escapes or compares names otherwise than set"},
    {"name/expiries", each_name_has_its_expiry, "each name has an expiry of its own",
     "expiries are kept apart from values, under names that are escaped otherwise"},
    {"name/reopened", names_outlive_their_handle, "every name is read back as it was written",
     "a name holds the separator of the file that it is saved in"},
    {"name/after-the-space", a_space_does_not_run_into_a_name,
     "a space and a name together are like no other pair",
     "the space is put before the name with nothing between them"},
    {"name/at-random", names_drawn_at_random_are_held_apart, "any two names are different names",
     "names are cleaned or escaped in a way that loses something"},
    {0},
};
