#include "execute/disruption.h"

#include "execute/calls.h"
#include "oracle/occasions.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    NAP_MS = 100,
    FIRST_RETRY_MS = 20
};

struct sockaddr_un ct_disrupter_address(int scratch)
{
    struct sockaddr_un address = {AF_UNIX};
    CT_FORMAT(address.sun_path, "/proc/self/fd/%d/disrupter", scratch);
    return address;
}

void ct_need_disruptions(ct_case *t)
{
    ct_need(t, t->shared->settings.disruption_count, "no --disrupt command was given");
}

static void ask_to_begin(ct_case *t, uint8_t command)
{
    int scratch = open(t->shared->settings.scratch, O_PATH | O_CLOEXEC);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct sockaddr_un address = ct_disrupter_address(scratch);
    bool asked = connect(line, (const struct sockaddr *)&address, sizeof address) == 0 &&
                 send(line, &command, 1, MSG_NOSIGNAL) == 1;
    int error = errno;
    close(scratch);
    if (!asked) {
        close(line);
        ct_give_up(t, "the --disrupt command cannot be run: %s", strerror(error));
    }
    t->disruption = (ct_disruption){.is_under_way = true, .awaits_answer = true, .line = line};
}

static void ask_to_end(ct_disruption *d)
{
    shutdown(d->line, SHUT_WR);
    d->is_ending = d->awaits_answer = true;
}

/* Waits so long for the command to return. It is false only if that has failed. */
static bool hear_answer(ct_case *t, int wait_ms)
{
    ct_disruption *d = &t->disruption;
    bool has_answer = poll(&(struct pollfd){d->line, POLLIN, 0}, 1, wait_ms) > 0;
    ct_beat(&t->shared->clients[0]);
    if (!has_answer)
        return true;
    uint8_t succeeded = 0;
    recv(d->line, &succeeded, 1, 0);
    d->awaits_answer = false;
    ct_oracle_disturb(&t->oracle);
    if (d->is_ending) {
        close(d->line);
        int64_t recover_by_us = ct_elapsed_us() + t->shared->settings.recover_ms * 1000;
        *d = (ct_disruption){.recover_by_us = succeeded ? recover_by_us : 0};
    }
    return succeeded;
}

static bool has_returned_within(ct_case *t, int wait_ms)
{
    if (t->disruption.awaits_answer && !hear_answer(t, wait_ms))
        ct_give_up(t, "the --disrupt command failed");
    return !t->disruption.awaits_answer;
}

bool ct_command_has_returned(ct_case *t)
{
    return has_returned_within(t, 0);
}

void ct_start_disrupting(ct_case *t, const ct_step *step)
{
    const ct_settings *settings = &t->shared->settings;
    ct_need_disruptions(t);
    bool begins = step->op == CT_BEGIN_DISRUPTION;
    if (!begins && !ct_is_disrupted(t))
        return;
    /* A finding's file can be replayed with its one command alone. */
    ct_step event = *step;
    size_t command = step->disruption % settings->disruption_count;
    event.value = ct_text(settings->disruptions[command]);
    if (begins)
        ct_end_any_disruption(t);
    ct_record_event(t, &event, false);
    ct_oracle_disturb(&t->oracle);
    if (begins)
        ask_to_begin(t, (uint8_t)command);
    else
        ask_to_end(&t->disruption);
    ct_technique_used(t, CT_DISRUPTIONS);
}

void ct_disrupt(ct_case *t, const ct_step *step)
{
    ct_start_disrupting(t, step);
    while (!has_returned_within(t, NAP_MS))
        continue;
}

void ct_end_any_disruption(ct_case *t)
{
    while (ct_is_disrupted(t)) {
        if (!t->disruption.awaits_answer)
            ask_to_end(&t->disruption);
        hear_answer(t, NAP_MS);
    }
}

bool ct_is_recovering(const ct_case *t)
{
    return t->disruption.recover_by_us && ct_elapsed_us() < t->disruption.recover_by_us;
}

void ct_await_recovery(ct_case *t, unsigned failures)
{
    int64_t left_ms = (t->disruption.recover_by_us - ct_elapsed_us()) / 1000 + 1;
    ct_pool_linger(&t->host->pool, CT_MIN(FIRST_RETRY_MS << CT_MIN(failures, 6), left_ms));
}
