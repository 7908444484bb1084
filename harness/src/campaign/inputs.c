/* Bytes that another engine made, as programs. */
#include "campaign/engines.h"
#include "terminal/cli.h"

enum {
    INPUT_FILE_LIMIT = CT_MIB /* the most that AFL++ writes */
};

static const job_result *run_input(session *s, const char *path)
{
    g_autoptr(GBytes) input = cli_read_file(path, INPUT_FILE_LIMIT);
    if (!input)
        return NULL;
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    fuzz_task task = {0};
    ct_fuzz_task_take_input(&task, bytes, size);
    return session_run(s, &ct_fuzz_input_job, &task, sizeof task);
}

bool input_fails(campaign *c, const char *path)
{
    const job_result *result = run_input(c->s, path);
    return result && result->outcome.status == CT_FAIL;
}

int search_input(campaign *c, const char *path, const char *seen_to)
{
    const job_result *result = run_input(c->s, path);
    if (!result)
        return EXIT_NOT_JUDGED;
    ct_status status = result->outcome.status;
    if (status != CT_PASS && status != CT_FAIL)
        return campaign_give_up(&result->outcome);
    c->programs++;
    if (status == CT_PASS && !seen_to)
        return EXIT_KEPT;

    job_result seen = *result;
    if (status == CT_PASS)
        CT_FORMAT(seen.outcome.failure.message, "under AFL++, the store's process %s", seen_to);
    campaign_settle(c, &seen);
    return EXIT_BROKEN;
}
