/* The checker, and the model under it, against brute force. */
#include "testing.h"

#include "histories.h"

#include <stdlib.h>

static void require(bool condition, const history *h, const char *complaint)
{
    if (condition)
        return;
    print_history(h);
    fail_msg("%s", complaint);
}

static void check_witness(const history *h, const ct_witness *witness)
{
    if (witness->omitted)
        return;
    history alone = {.count = witness->count};
    history among_the_rest = *h;
    among_the_rest.optional = UINT64_MAX;
    for (size_t i = 0; i < witness->count; i++) {
        alone.events[i] = h->events[witness->events[i]];
        among_the_rest.optional &= ~(UINT64_C(1) << witness->events[i]);
        require(!i || alone.events[i - 1].start <= alone.events[i].start, h,
                "witness out of order");
    }
    require(!(among_the_rest.optional >> witness->failing & 1), h, "the culprit is not shown");
    require(!some_order_explains(&alone, BY_THE_MODEL), h, "the witness alone is lawful");
    require(!some_order_explains(&among_the_rest, BY_THE_MODEL), h,
            "a call that is not shown explains the witness");
}

typedef struct coverage {
    bool allowed[CT_METHOD_COUNT][CACHE_FULL - CACHE_ERROR + 1];
    bool in_a_witness[CT_METHOD_COUNT];
} coverage;

/* So a new row of the table of operations fails here, until the histories know it. */
static void require_every_method(const coverage *met)
{
    for (ct_operation op = 0; op < CT_OPERATION_COUNT; op++)
        assert_int_equal(ct_is(op, CT_METHOD), op < CT_METHOD_COUNT);
    for (ct_operation op = 0; op < CT_METHOD_COUNT; op++) {
        if (!met->in_a_witness[op])
            fail_msg("no witness has %s", ct_operation_name(op));
        for (cache_result result = CACHE_ERROR; result <= CACHE_FULL; result++) {
            if (met->allowed[op][result - CACHE_ERROR] != ct_may_return(op, result))
                fail_msg("%s -> %s is not tried", ct_operation_name(op), ct_result_name(result));
        }
    }
}

static void compare_with_brute_force(uint64_t seed, size_t rounds, size_t shortest, size_t longest)
{
    ct_random random = {seed};
    size_t unlawful = 0;
    size_t small = 0;
    coverage met = {0};
    for (size_t round = 0; round < rounds; round++) {
        size_t count = shortest + ct_random_below(&random, longest - shortest + 1);
        history h = random_history(&random, count, (int)(round % 4));
        ct_witness witness;
        ct_ruling ruling = ct_check_history(h.events, h.count, 0, &witness);
        require(ruling != CT_UNDECIDED, &h, "undecided");
        require((ruling == CT_LAWFUL) == some_order_explains(&h, BY_THE_MODEL), &h,
                ruling == CT_LAWFUL ? "a fault was missed" : "a false alarm");
        require(ruling == CT_LAWFUL || round % 4, &h, "a lawful store was failed");
        for (size_t i = 0; ruling == CT_LAWFUL && i < h.count; i++)
            met.allowed[h.events[i].op.method][h.events[i].op.result - CACHE_ERROR] = true;
        for (size_t i = 0; ruling == CT_UNLAWFUL && i < witness.count; i++)
            met.in_a_witness[h.events[witness.events[i]].op.method] = true;
        if (ruling == CT_UNLAWFUL) {
            check_witness(&h, &witness);
            unlawful++;
            small += witness.count <= 5;
        }
    }
    assert_in_range(unlawful, rounds / 10, rounds * 9 / 10);
    assert_in_range(small, unlawful * 95 / 100, unlawful);
    require_every_method(&met);
}

TEST(short_histories_are_judged_as_by_brute_force)
{
    compare_with_brute_force(1, 40000, 2, 12);
}

TEST(histories_longer_than_a_window_are_too)
{
    compare_with_brute_force(2, 1500, 20, 40);
}

static history piece_with_ruling(ct_random *random, bool lawful)
{
    for (;;) {
        history h = random_history(random, 30, 1);
        bool self_contained = true;
        for (size_t i = 0; i < h.count; i++)
            self_contained &= h.events[i].op.result != CACHE_ERROR && h.events[i].key == 0 &&
                              h.events[i].op.method != CT_INCREMENT;
        if (self_contained && some_order_explains(&h, BY_THE_MODEL) == lawful)
            return h;
    }
}

/* With a delete between them and the clocks moved on, no piece bears on another. */
static size_t append_piece(ct_event *events, size_t count, const history *piece, int64_t offset)
{
    for (size_t i = 0; i < piece->count; i++) {
        ct_event *event = &events[count++];
        *event = piece->events[i];
        event->start += offset;
        event->end += offset;
        event->op.now += event->op.now ? offset : 0;
        event->op.expires += event->op.expires && event->op.expires != CACHE_NEVER ? offset : 0;
    }
    events[count] = (ct_event){.op.method = CT_DELETE, .start = offset + 500, .end = offset + 500};
    return count + 1;
}

TEST(a_long_history_is_as_lawful_as_its_pieces)
{
    enum {
        PIECES = 20
    };
    static ct_event events[PIECES * HISTORY_LIMIT];
    ct_random random = {4};
    for (size_t round = 0; round < 4 * PIECES; round++) {
        size_t faulty = round % 2 ? round / 4 : PIECES;
        size_t bounds[PIECES + 1] = {0};
        for (size_t i = 0; i < PIECES; i++) {
            history piece = piece_with_ruling(&random, i != faulty);
            bounds[i + 1] = append_piece(events, bounds[i], &piece, 1000 * (int64_t)i);
        }
        ct_witness witness;
        ct_ruling ruling = ct_check_history(events, bounds[PIECES], 0, &witness);
        assert_int_equal(ruling, faulty < PIECES ? CT_UNLAWFUL : CT_LAWFUL);
        if (faulty < PIECES)
            assert_in_range(witness.failing, bounds[faulty], bounds[faulty + 1] - 1);
    }
}

/*
 * The two readings differ only where a row is discarded before the call that lapses it has begun,
 * which a history cannot always rule out. The model must lie between them.
 */
TEST(the_model_agrees_with_the_contract)
{
    ct_random random = {3};
    size_t rounds = 30000;
    size_t open = 0;
    for (size_t round = 0; round < rounds; round++) {
        history h = random_history(&random, 2 + round % 9, (int)(round % 4));
        bool must = some_order_explains(&h, BY_THE_CONTRACT);
        bool may = some_order_explains(&h, BY_THE_CONTRACT_AT_ITS_LOOSEST);
        bool does = some_order_explains(&h, BY_THE_MODEL);
        require(does || !must, &h, "the model forbids what the contract allows");
        require(may || !does, &h, "the model allows what the contract forbids");
        open += must != may;
    }
    assert_in_range(open, 0, rounds / 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_histories_are_judged_as_by_brute_force),
        cmocka_unit_test(histories_longer_than_a_window_are_too),
        cmocka_unit_test(a_long_history_is_as_lawful_as_its_pieces),
        cmocka_unit_test(the_model_agrees_with_the_contract),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
