#include "exec/points.h"

#include "inject/watch.h"

/* A runtime has locks that no bridge knows of, so any point may come before one. */
static ct_point point_named(const char *name)
{
    ct_point point = {.kind = strcmp(name, "lock") == 0 ? CT_BEFORE_LOCK : CT_IN_RUNTIME,
                      .acquires = true};
    CT_FORMAT(point.name, "%s", name);
    return point;
}

static void stay_paused(const exec_pause *pause)
{
    ct_relayed->stopped_at = point_named(pause->point);
    CT_FORMAT(ct_relayed->place.frames, "%s", pause->place);
    atomic_store(&ct_relayed->stopped, true);
    ct_pause(ct_relayed);
}

static void ask_for_pause(GString *request, const ct_point *point)
{
    /* A name from a replay file may be anything, and no bridge has one that needs escaping. */
    g_autofree char *name = g_strcanon(g_strdup(point->name), EXEC_POINT_LETTERS, '?');
    g_string_append_printf(request, ",\"pause\":%" G_GUINT32_FORMAT, point->nth);
    if (*name)
        g_string_append_printf(request, ",\"point\":\"%s\"", name);
}

void exec_call_watched(exec_channel *channel, GString *request, exec_reply *reply)
{
    const ct_batch *batch = ct_relayed ? &ct_relayed->batch : NULL;
    bool lists = batch && batch->dry_run;
    bool pauses = batch && batch->injection.point.nth;
    if (lists)
        g_string_append(request, ",\"trace\":true");
    if (pauses)
        ask_for_pause(request, &batch->injection.point);
    exec_channel_call(channel, request, pauses ? stay_paused : NULL, reply);

    g_auto(GStrv) names = g_steal_pointer(&reply->points);
    for (size_t i = 0; lists && names && names[i]; i++) {
        ct_point point = point_named(names[i]);
        ct_note_point(ct_relayed, &point);
    }
}
