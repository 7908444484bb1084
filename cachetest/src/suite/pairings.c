#include "suite/pairings.h"

/* clang-format off */
#define EXTEND {CT_EXTEND, CT_OLD_VALUE}
#define RELEASE {CT_DELETE_IF, CT_OLD_VALUE}
#define LATE(method) {method, .late = true}
#define ENDLESS(method) {method, .endless = true}
/* clang-format on */

/* Each list ends at a sketch with no moves. */
static const ct_sketch pairings[CT_ENDLESS_ROWS + 1][CT_PAIRING_LIMIT] =
    {
        [CT_EXTEND] =
            {
                {{CT_LIVE}, 2, {EXTEND, {CT_SET}}, .brief = true},
                {{CT_LIVE}, 2, {EXTEND, RELEASE}},
                {{CT_LIVE}, 2, {EXTEND, LATE(CT_ADD)}},
                {{CT_LIVE}, 2, {EXTEND, {CT_ADD}}},
                {{CT_LIVE}, 3, {EXTEND, RELEASE, {CT_ADD}}},
                {{CT_LIVE}, 2, {RELEASE, EXTEND}},
                {{CT_LIVE}, 2, {LATE(CT_ADD), EXTEND}},
                {{CT_LIVE}, 2, {LATE(CT_PRUNE), EXTEND}},
            },
        [CT_TOUCH] =
            {
                {{CT_LIVE}, 2, {{CT_TOUCH}, {CT_SET}}},
                {{CT_LIVE}, 2, {{CT_TOUCH}, {CT_DELETE}}},
                {{CT_LIVE}, 2, {{CT_TOUCH}, {CT_GET}}},
                {{CT_LIVE}, 2, {{CT_TOUCH}, {CT_INCREMENT}}},
                {{CT_LIVE}, 2, {{CT_TOUCH}, LATE(CT_ADD)}},
                {{CT_LIVE}, 2, {LATE(CT_GET), {CT_TOUCH}}},
                {{CT_LIVE}, 2, {LATE(CT_PRUNE), {CT_TOUCH}}},
            },
        [CT_INCREMENT] =
            {
                {{CT_LIVE}, 2, {{CT_INCREMENT}, {CT_INCREMENT}}},
                {{CT_ABSENT}, 2, {{CT_INCREMENT}, {CT_INCREMENT}}},
                {{CT_EXPIRED}, 2, {{CT_INCREMENT}, {CT_INCREMENT}}},
                {{CT_LIVE}, 2, {{CT_INCREMENT}, {CT_DELETE}}},
                {{CT_LIVE}, 2, {{CT_INCREMENT}, {CT_TOUCH}}},
                {{CT_LIVE}, 2, {{CT_INCREMENT}, LATE(CT_INCREMENT)}},
                {{CT_ABSENT}, 3, {{CT_INCREMENT}, {CT_DELETE}, {CT_INCREMENT}}},
                {{CT_EXPIRED}, 2, {{CT_PRUNE}, {CT_INCREMENT}}},
                {{CT_LIVE}, 2, {{CT_INCREMENT}, {CT_INCREMENT, .target = CT_OTHER_KEY}}},
            },
        [CT_CLEAR] =
            {
                {{CT_LIVE}, 2, {{CT_CLEAR}, {CT_SET}}},
                {{CT_LIVE}, 2, {{CT_INCREMENT}, {CT_CLEAR}}},
                {{CT_LIVE}, 2, {{CT_GET}, {CT_CLEAR}}},
                {{CT_LIVE}, 3, {{CT_CLEAR}, {CT_CLEAR}, {CT_GET}}},
                {{CT_LIVE}, 2, {{CT_SET}, {CT_CLEAR}}},
                {{CT_LIVE}, 2, {{CT_TOUCH}, {CT_CLEAR}}},
                {{CT_LIVE}, 3, {{CT_ADD}, {CT_CLEAR}, {CT_ADD}}},
                {{CT_LIVE}, 2, {{CT_CLEAR}, {CT_DELETE, .target = CT_OTHER_KEY}}},
            },
        [CT_ENDLESS_ROWS] =
            {
                {{CT_ABSENT}, 2, {ENDLESS(CT_ADD), ENDLESS(CT_ADD)}},
                {{CT_LIVE}, 2, {ENDLESS(CT_SET), {CT_SET}}, .brief = true},
                {{CT_LIVE}, 2, {ENDLESS(CT_SET), {CT_GET}}},
                {{CT_EXPIRED}, 2, {ENDLESS(CT_ADD), {CT_ADD}}},
                {{CT_LIVE}, 2, {{CT_EXTEND, CT_OLD_VALUE, .endless = true}, {CT_SET}}},
            },
};

size_t ct_list_pairings(const ct_case *t, int topic, ct_sketch sketches[static CT_PAIRING_LIMIT])
{
    size_t count = 0;
    for (const ct_sketch *sketch = pairings[topic]; sketch->count; sketch++) {
        if (!ct_sketch_fits(t, sketch))
            continue;
        sketches[count] = *sketch;
        sketches[count++].brief &= ct_can_be_brief(t);
    }
    return count;
}
