#include "execute/power.h"

#include "execute/calls.h"
#include "execute/spaces.h"
#include "inject/recorder.h"

static void mark_processes(ct_case *t, bool is_recorded)
{
    for (unsigned client = CT_FIRST_PROCESS; client < CT_CLIENTS; client++)
        t->shared->clients[client].mailbox.is_recorded = is_recorded;
}

static noreturn void skip_for(ct_case *t, const char *obstacle)
{
    ct_technique_barred(t, CT_POWER_CUTS, obstacle);
    ct_skip(t, "no power cut can be tried: %s", obstacle);
}

void ct_need_power_cuts(ct_case *t)
{
    ct_need_claim(t, CACHE_SYNCED);
    ct_need_claim(t, CACHE_DURABLE);
    ct_need_client(t, CT_FIRST_PROCESS);
    if (t->host->pool.clients[CT_FIRST_PROCESS].obstacle)
        skip_for(t, t->host->pool.clients[CT_FIRST_PROCESS].obstacle);
}

void ct_prepare_for_a_cut(ct_case *t)
{
    if (ct_is_recording())
        return;
    ct_need_power_cuts(t);
    for (unsigned handle = 0; handle < CT_HANDLES; handle++)
        ct_close_handle(t, handle, true);
    ct_admit_handle(t, CT_FIRST_PROCESS, 0);

    char folder[PATH_MAX];
    ct_space_folder(t->shared, 0, folder);
    ct_start_recording(folder, t->shared->settings.out_of_process);
    mark_processes(t, true);
}

void ct_expect_no_cut(ct_case *t)
{
    mark_processes(t, false);
    ct_disk *disk = ct_stop_recording();
    if (disk)
        ct_disk_free(disk);
}

void ct_cut_power(ct_case *t, ct_loss loss, bool implied)
{
    for (unsigned client = CT_FIRST_PROCESS; client < CT_CLIENTS; client++) {
        if (t->host->pool.clients[client].site)
            ct_client_kill(&t->host->pool.clients[client]);
        t->handles[client].open = t->handles[client].has_own_clock = false;
    }
    t->has_killed = true;
    mark_processes(t, false);
    ct_disk *disk = ct_stop_recording();
    const ct_aftermath after = ct_disk_cut(disk, loss);
    ct_disk_free(disk);
    if (after.doubt)
        skip_for(t, after.doubt);
    if (after.syncs_elsewhere || (after.is_empty && t->oracle.spaces[0].writes))
        ct_technique_barred(t, CT_POWER_CUTS, "it keeps rows outside the one folder that is cut");
    else
        ct_technique_used(t, CT_POWER_CUTS);

    t->unsynced = after.unsynced;
    CT_FORMAT(t->history->lost, "%s", after.lost);
    ct_record_event(t, &(ct_step){CT_CUT_POWER, .at = t->now, .loss = loss}, implied);
}
