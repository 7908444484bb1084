/* What the engines share. */
#include "campaign/engines.h"
#include "supervisor/outage.h"
#include "terminal/cli.h"

enum {
    SHRINKING_S = 30,
    REPLAYS = 3
};

void campaign_settle(campaign *c, const job_result *result)
{
    c->found = finding_new(result, &session_facts(c->s)->traits);
    bool is_suspect = outage_may_explain(c->s, &result->outcome);
    session_cancel(c->s);
    c->lost_server = is_suspect && outage_confirm(c->s);
    if (c->lost_server)
        return;
    int64_t began = ct_elapsed_us();
    finding_shrink(c->found, c->s, began + SHRINKING_S * G_USEC_PER_SEC);
    finding_look_for_a_plainer_cause(c->found, c->s, began + SHRINKING_S * G_USEC_PER_SEC);
    if (c->found->program)
        finding_confirm(c->found, c->s, c->found->hung ? 1 : REPLAYS,
                        ct_elapsed_us() + SHRINKING_S * G_USEC_PER_SEC);
    c->deadline_us += ct_elapsed_us() - began;
}

int campaign_give_up(const ct_outcome *outcome)
{
    cli_refuse("the search cannot go on: %s", outcome->failure.message);
    return outcome->status == CT_SKIP ? EXIT_NOT_JUDGED : EXIT_UNDECIDED;
}
