/* Which of the unsynced changes a cut loses. Every outcome is one that Linux allows. */
#include "disk/model.h"

static bool starts_a_step(const ct_disk *disk, const ct_binding *binding)
{
    return binding == disk->bindings || binding[-1].look != binding->look;
}

static bool is_loose_sector(const ct_node *file, const ct_edit *edit)
{
    return file->was_synced && !edit->synced && edit->kind == CT_SECTOR_WRITTEN;
}

static size_t unsynced_edits(const ct_node *file)
{
    size_t count = 0;
    EACH_EDIT(file, edit)
    count += !edit->synced;
    return count;
}

static ct_unsynced count_unsynced(const ct_disk *disk)
{
    ct_unsynced unsynced = {0};
    EACH_BINDING(disk, binding)
    unsynced.names += starts_a_step(disk, binding);
    EACH_NODE(disk, file)
    {
        unsynced.files += unsynced_edits(file) > 0;
        EACH_EDIT(file, edit)
        {
            unsynced.sectors += is_loose_sector(file, edit);
            unsynced.has_growth |= file->was_synced && !edit->synced && edit->kind == CT_GROWN;
        }
    }
    return unsynced;
}

typedef struct chooser {
    ct_loss loss;
    ct_unsynced unsynced;
    ct_random random;
    uint32_t names, files, sectors; /* passed so far */
} chooser;

static bool is_nth(const chooser *c, uint32_t *passed, uint32_t count)
{
    return count && (*passed)++ == c->loss.nth % count;
}

static bool loses_name(chooser *c)
{
    switch (c->loss.kind) {
    case CT_LOSE_NAME:
        return is_nth(c, &c->names, c->unsynced.names);
    case CT_LOSE_MIX:
        return ct_random_below(&c->random, c->unsynced.names + 1) == 0;
    default:
        return c->loss.kind == CT_LOSE_ALL || c->loss.kind == CT_LOSE_NAMES;
    }
}

/* A run of the edits, or a scattering of them. */
static void lose_a_mix(chooser *c, ct_node *file, size_t count)
{
    size_t from = ct_random_below(&c->random, 2) * ct_random_below(&c->random, count + 1);
    size_t to =
        count - ct_random_below(&c->random, 2) * ct_random_below(&c->random, count - from + 1);
    uint64_t one_in = UINT64_C(1) << ct_random_below(&c->random, 3);
    bool keeps_sizes = ct_random_below(&c->random, 2);
    size_t nth = 0;
    EACH_EDIT(file, edit)
    {
        nth += !edit->synced;
        edit->lost = nth > from && nth <= to && ct_random_below(&c->random, one_in) == 0 &&
                     !(keeps_sizes && edit->kind != CT_SECTOR_WRITTEN);
    }
}

static void lose_edits(chooser *c, ct_node *file)
{
    const ct_loss_kind kind = c->loss.kind;
    bool loses_the_rest = kind == CT_LOSE_ALL || kind == CT_LOSE_DATA ||
                          (kind == CT_LOSE_FILE && is_nth(c, &c->files, c->unsynced.files));
    EACH_EDIT(file, edit)
    {
        bool is_chosen = is_loose_sector(file, edit) && is_nth(c, &c->sectors, c->unsynced.sectors);
        loses_the_rest |= kind == CT_LOSE_TAIL && is_chosen;
        edit->lost = loses_the_rest || (kind == CT_LOSE_SECTOR && is_chosen) ||
                     (kind == CT_LOSE_CONTENTS && edit->kind == CT_SECTOR_WRITTEN);
    }
}

/* Sizes reach the disk in order, and no write goes into blocks that a lost truncation still holds.
 */
static void keep_sizes_in_order(ct_node *file)
{
    bool has_lost_a_size = false;
    uint64_t ceiling = CT_END_OF_FILE;
    EACH_EDIT(file, edit)
    {
        bool is_size = edit->kind != CT_SECTOR_WRITTEN;
        edit->lost |= is_size ? has_lost_a_size : edit->at + CT_SECTOR > ceiling;
        edit->lost &= !edit->synced;
        has_lost_a_size |= is_size && edit->lost;
        if (edit->lost && edit->kind == CT_SHRUNK)
            ceiling = CT_MIN(ceiling, edit->at);
    }
}

/* A new file has no blocks until it is first written back, which is done in one pass. */
static void keep_whole_writes_in_order(ct_node *file)
{
    uint32_t first_lost = UINT32_MAX;
    EACH_EDIT(file, edit)
    first_lost = edit->lost ? CT_MIN(first_lost, edit->look) : first_lost;
    EACH_EDIT(file, edit)
    edit->lost = edit->look >= first_lost;
}

static void lose_dependent_names(ct_disk *disk)
{
    for (bool spreads = true; spreads;) {
        spreads = false;
        EACH_BINDING(disk, later)
        {
            for (size_t i = 0; i < disk->binding_count && !later->lost; i++)
                spreads |= later->lost =
                    disk->bindings[i].lost && ct_binding_needs(later, &disk->bindings[i], disk);
        }
    }
}

ct_unsynced ct_choose_losses(ct_disk *disk, ct_loss loss)
{
    chooser c = {loss, count_unsynced(disk), {loss.nth}};
    EACH_BINDING(disk, binding)
    binding->lost = starts_a_step(disk, binding) && loses_name(&c);
    lose_dependent_names(disk);
    EACH_NODE(disk, file)
    {
        size_t count = unsynced_edits(file);
        if (count == 0)
            continue;
        if (loss.kind == CT_LOSE_MIX)
            lose_a_mix(&c, file, count);
        else
            lose_edits(&c, file);
        if (file->was_synced)
            keep_sizes_in_order(file);
        else
            keep_whole_writes_in_order(file);
    }
    return c.unsynced;
}
