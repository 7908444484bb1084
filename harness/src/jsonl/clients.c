#include "jsonl/clients.h"

#include "jsonl/call.h"

typedef struct turn {
    guint64 line;
    int64_t start;
    int64_t end;
} turn;

static int by_time(const void *left, const void *right)
{
    const turn *a = left;
    const turn *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* A client may start a call as its last one ends. */
static const turn *first_early_turn(const GArray *turns)
{
    const turn *each = &g_array_index(turns, turn, 0);
    for (guint i = 1; i < turns->len; i++) {
        if (each[i].start < each[i - 1].end)
            return &each[i];
    }
    return NULL;
}

static bool takes_turns(gint64 client, GArray *turns, GError **error)
{
    /* Most files have them in order already. */
    if (!first_early_turn(turns))
        return true;
    g_array_sort(turns, by_time);
    const turn *early = first_early_turn(turns);
    return !early ||
           history_refuse(error, early->line,
                          "client %" G_GINT64_FORMAT " starts this call before its call "
                          "on line %" G_GUINT64_FORMAT " ends; give each thread its own number",
                          client, early[-1].line);
}

static int by_number(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return (*(const gint64 *)left > *(const gint64 *)right) -
           (*(const gint64 *)left < *(const gint64 *)right);
}

bool history_count_clients(history *calls, GError **error)
{
    g_autoptr(GTree) clients =
        g_tree_new_full(by_number, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < calls->events->len; i++) {
        const ct_event *event = &g_array_index(calls->events, ct_event, i);
        history_source *source = &g_array_index(calls->sources, history_source, i);
        GArray *turns = g_tree_lookup(clients, &source->client);
        if (!turns) {
            turns = g_array_new(FALSE, FALSE, sizeof(turn));
            g_tree_insert(clients, &source->client, turns);
        }
        /* A client may go on after a call that it gave up on. */
        turn taken = {source->line, event->start,
                      event->end == CT_NEVER_RETURNED ? event->start : event->end};
        g_array_append_val(turns, taken);
    }
    calls->clients = (guint)g_tree_nnodes(clients);
    for (GTreeNode *node = g_tree_node_first(clients); node; node = g_tree_node_next(node)) {
        if (!takes_turns(*(gint64 *)g_tree_node_key(node), g_tree_node_value(node), error))
            return false;
    }
    return true;
}
