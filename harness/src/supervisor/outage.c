#include "supervisor/outage.h"

#include "client/shortage.h"
#include "suite/cases.h"
#include "supervisor/slots.h"

#include <string.h>

enum {
    FIRST_PROBE_US = 3000000
};

static void write_and_read(ct_case *t)
{
    expect_set(t, KEY, "a", later(t));
    expect_hit(t, KEY, "a");
}

const ct_case_def outage_probe_job = {"probe-outage", write_and_read,
                                      .needs = CT_REAL_CLOCK | CT_PATIENT};

void outage_prepare(session *s)
{
    ct_medium medium = s->settings.medium;
    s->facts.may_have_a_server = medium == CT_OVER_SOCKETS || medium == CT_THROUGH_A_BRIDGE ||
                                 (s->store->target && medium != CT_IN_MEMORY);
    if (!s->facts.may_have_a_server)
        return;
    const job_result *result =
        session_run_until(s, &outage_probe_job, NULL, 0, ct_elapsed_us() + FIRST_PROBE_US);
    memset(s->hangs, 0, sizeof s->hangs); /* the first case to hang gets the full wait */
    s->server_answered = result && result->outcome.status == CT_PASS;
}

bool outage_may_explain(const session *s, const ct_outcome *outcome)
{
    return s->server_answered && outcome->status == CT_FAIL &&
           ct_want_may_cause(outcome->failure.violation);
}

bool outage_confirm(session *s)
{
    session_cancel(s);
    const job_result *result = session_run(s, &outage_probe_job, NULL, 0);
    return result && outage_may_explain(s, &result->outcome);
}
