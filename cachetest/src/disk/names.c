/* Finds the names that have been made, moved and removed. */
#include "disk/model.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t number_of_name(ct_disk *disk, ct_node *folder, const char *text)
{
    const uint64_t parts[] = {(uintptr_t)folder, ct_hash(text, strlen(text))};
    const cache_key key = ct_hashed_key(ct_hash(parts, sizeof parts));
    size_t known = disk->name_numbers.count;
    size_t number = ct_key_number(&disk->name_numbers, &key);
    if (number == known) {
        size_t size = strlen(text) + 1;
        disk->names = ct_resize(disk->names, known + 1, sizeof *disk->names);
        disk->names[number] = (ct_name){folder, memcpy(ct_alloc(size, 1), text, size)};
    }
    return number;
}

static void bind(ct_disk *disk, size_t number, ct_node *node)
{
    ct_name *name = &disk->names[number];
    if (node == name->seen)
        return;
    disk->bindings = ct_resize(disk->bindings, disk->binding_count + 1, sizeof *disk->bindings);
    disk->bindings[disk->binding_count++] = (ct_binding){number, name->seen, node};
    if (name->seen)
        name->seen->names--;
    name->seen = node;
    if (node) {
        node->names++;
        node->name = name->text;
    }
}

static void list_folder(ct_disk *disk, ct_node *folder)
{
    _Alignas(struct dirent64) char buffer[32 * CT_KIB];
    lseek(folder->fd, 0, SEEK_SET);
    for (ssize_t size; (size = getdents64(folder->fd, buffer, sizeof buffer)) > 0;) {
        const struct dirent64 *entry;
        for (ssize_t at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)(buffer + at);
            if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
                continue;
            size_t number = number_of_name(disk, folder, entry->d_name);
            ct_name *name = &disk->names[number];
            if (!name->seen || name->listed_as != entry->d_ino)
                bind(disk, number, ct_node_named(disk, folder->fd, entry->d_name));
            name->listed_as = entry->d_ino;
            name->listing = disk->listing;
        }
    }
}

static void list_every_folder(ct_disk *disk)
{
    disk->listing++;
    EACH_NODE(disk, node)
    {
        if (S_ISDIR(node->facts.st_mode))
            list_folder(disk, node);
    }
    EACH_NAME(disk, name)
    {
        if (name->listing != disk->listing)
            bind(disk, (size_t)(name - disk->names), NULL);
    }
}

/* Another thread's rename may be under way, and half of one must not pass for a step. */
void ct_look_at_names(ct_disk *disk)
{
    const size_t first = disk->binding_count;
    for (size_t known = SIZE_MAX; known != disk->binding_count && !disk->doubt;) {
        known = disk->binding_count;
        list_every_folder(disk);
    }
    disk->look++;
    bool crosses_folders = false;
    for (size_t i = first; i < disk->binding_count; i++)
        crosses_folders |= disk->names[disk->bindings[i].name].folder !=
                           disk->names[disk->bindings[first].name].folder;
    for (size_t i = first; i < disk->binding_count; i++) {
        disk->bindings[i].look = disk->look;
        disk->bindings[i].crosses_folders = crosses_folders;
    }
}

/* So a file that is moved, or linked and then unlinked, always has one of its names. */
bool ct_binding_needs(const ct_binding *later, const ct_binding *earlier, const ct_disk *disk)
{
    return later->look == earlier->look ||
           (later > earlier &&
            (later->name == earlier->name || (later->former && later->former == earlier->node) ||
             (later->crosses_folders && disk->names[later->name].folder == earlier->node)));
}

void ct_sync_names(ct_disk *disk, const ct_node *folder)
{
    ct_look_at_names(disk);
    EACH_BINDING(disk, each)
    each->synced = !folder || disk->names[each->name].folder == folder;
    for (bool spreads = true; spreads;) {
        spreads = false;
        EACH_BINDING(disk, needed)
        {
            for (size_t i = 0; i < disk->binding_count && !needed->synced; i++)
                spreads |= needed->synced =
                    disk->bindings[i].synced && ct_binding_needs(&disk->bindings[i], needed, disk);
        }
    }
    size_t left = 0;
    EACH_BINDING(disk, each)
    {
        if (each->synced)
            disk->names[each->name].synced = each->node;
        else
            disk->bindings[left++] = *each;
    }
    disk->binding_count = left;
}
