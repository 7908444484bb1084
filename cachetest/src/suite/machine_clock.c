/* For a store that honours now: its machine's clock and time zone change no answer. */
#include "suite/cases.h"

#include <time.h>

#define YEAR_2038 ((INT64_C(1) << 31) * CT_SECOND)

/* Summer time from 2:00 on day 70 of each year, counted from 1 without leap days, to day 310. */
#define ZONE_WITH_SUMMER "WIN5SUM,J70,J310"

static void move_machine_to(ct_case *t, cache_time time)
{
    ct_event_step(t, CT_SET_CLOCK, NULL, time);
}

/* It opens the store at the true time, at which its server's certificate is valid. */
static void use_faked_machine(ct_case *t)
{
    ct_use(t, CT_AT_HOME);
    move_machine_to(t, ct_machine_time());
    ct_open(t);
}

static void expect_ordinary_life(ct_case *t)
{
    cache_time expires = soon(t);
    expect_set(t, KEY, "b", expires);
    expect_until(t, KEY, "b", expires);
    if (ct_has(t, CT_ADD)) {
        expect_set(t, KEY, "c", soon(t));
        outlive(t, soon(t));
        expires = soon(t);
        expect_add(t, KEY, "d", expires, CACHE_OK);
        expect_add(t, KEY, "e", later(t), CACHE_NO);
        expect_until(t, KEY, "d", expires);
    }
}

static void it_may_be_years_behind(ct_case *t)
{
    use_faked_machine(t);
    move_machine_to(t, ct_machine_time() - 9 * CT_YEAR);
    expect_ordinary_life(t);
}

static void expect_to_ride_out(ct_case *t, cache_time machine_time)
{
    ct_scene(t);
    bool has_room = ct_capacity(t) > 1 && ct_has(t, CT_ADD);
    expect_set(t, KEY, "a", later(t));
    if (has_room)
        expect_add(t, OTHER_KEY, "lock", later(t), CACHE_OK);
    move_machine_to(t, machine_time);
    if (has_room) {
        expect_hit(t, OTHER_KEY, "lock");
        expect_delete(t, OTHER_KEY);
    }
    expect_hit(t, KEY, "a");
    if (ct_has(t, CT_ADD))
        expect_add(t, KEY, "x", later(t), CACHE_NO);
    if (ct_has(t, CT_PRUNE))
        expect_prune(t);
    expect_hit(t, KEY, "a");
    expect_ordinary_life(t);
}

static void it_may_step_back(ct_case *t)
{
    use_faked_machine(t);
    expect_to_ride_out(t, ct_machine_time() - 5 * CT_SECOND);
    expect_to_ride_out(t, ct_machine_time() - CT_DAY);
}

static void it_may_leap_ahead(ct_case *t)
{
    use_faked_machine(t);
    expect_to_ride_out(t, ct_now(t) - 30 * CT_DAY);
}

static void it_may_pass_2038(ct_case *t)
{
    use_faked_machine(t);
    ct_need(t, ct_now(t) < YEAR_2038, "that date has passed");
    t->history->origin = t->now = YEAR_2038 + 30 * CT_DAY;
    move_machine_to(t, YEAR_2038 - CT_DAY);
    expect_to_ride_out(t, YEAR_2038 + CT_DAY);
}

static void summer_time_changes_nothing(ct_case *t)
{
    ct_need_injected_clock(t);
    ct_use(t, CT_AT_HOME);
    ct_event_step(t, CT_SET_ZONE, ZONE_WITH_SUMMER, 0);
    struct tm date;
    gmtime_r(&(time_t){ct_now(t) / CT_SECOND}, &date);
    /* Each change; and before it, the time whose UTC reading the zone skips or repeats. */
    static const struct tm changes[] = {{.tm_mon = 2, .tm_mday = 11, .tm_hour = 3},
                                        {.tm_mon = 2, .tm_mday = 11, .tm_hour = 7},
                                        {.tm_mon = 10, .tm_mday = 6, .tm_hour = 2},
                                        {.tm_mon = 10, .tm_mday = 6, .tm_hour = 6}};
    int year = date.tm_year + 1;
    for (size_t i = 0; i < CT_COUNT(changes); i++) {
        date = changes[i];
        date.tm_year = year;
        cache_time change = t->history->origin = timegm(&date) * CT_SECOND;
        for (int64_t minutes = -90; minutes < 90; minutes += 30) {
            ct_move_to(t, change + minutes * CT_MINUTE);
            ct_scene(t);
            ct_note(t, "at T%s, summer time %s", i % 2 ? "" : "+4h", i / 2 ? "ends" : "begins");
            cache_time expires = after(t, 30 * CT_MINUTE);
            expect(t, minutes % 60 ? CT_SET : a_write(t), KEY, ct_text("a"), expires, CACHE_OK);
            expect_hit(t, KEY, "a");
            if (ct_has(t, CT_ADD))
                expect_add(t, KEY, "b", expires, CACHE_NO);
            expect_until(t, KEY, "a", expires);
        }
    }
}

#define MACHINE(id, run, claim, hint)          \
    {                                          \
        id, run, claim, hint, 0, CT_REAL_CLOCK \
    }

const ct_case_def ct_machine_clock_cases[] = {
    MACHINE("clock/machine-behind", it_may_be_years_behind,
            "the machine's clock being years behind changes no answer", CT_SECRET_CLOCK),
    MACHINE("clock/machine-steps-back", it_may_step_back,
            "the machine's clock stepping back changes no answer",
            "rows carry the machine's time of writing, and the latest wins or the future is "
            "distrusted"),
    MACHINE("clock/machine-leaps-ahead", it_may_leap_ahead,
            "the machine's clock harms no row until it passes the row's expiry",
            "rows are cleared away by their age, or by a lifetime of the back end's own"),
    MACHINE("clock/machine-in-2038", it_may_pass_2038, "the machine's clock may pass 2038",
            "a timestamp of the store's own is kept in 32 bits"),
    MACHINE("clock/summer-time", summer_time_changes_nothing, "summer time changes no answer",
            "times are kept or compared as local dates"),
    {0},
};
