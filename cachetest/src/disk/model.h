/* What the files of the disk's model share. */
#ifndef CT_DISK_MODEL_H
#define CT_DISK_MODEL_H

#include "contract/keys.h"
#include "disk/disk.h"

#include <limits.h>

enum {
    CT_SECTOR = 512, /* the most that a disk is sure to write whole */
    CT_PAGE = 4096
};

typedef enum ct_edit_kind {
    CT_SECTOR_WRITTEN,
    CT_GROWN,
    CT_SHRUNK
} ct_edit_kind;

/* A change within a file. */
typedef struct ct_edit {
    uint64_t at;   /* the sector's offset, or the new size */
    uint32_t look; /* at which it was found */
    uint8_t kind;
    bool synced, lost;
    uint8_t bytes[CT_SECTOR];
} ct_edit;

/* A file, a folder or a link. It is held open, so that its number is not given to another. */
typedef struct ct_node {
    struct ct_node *next; /* in the order that they were found */
    int fd;
    struct stat facts;
    const char *name; /* the latest that it was given */
    unsigned names;   /* how many it has now */
    char *restored;   /* its path after the cut, or NULL */

    uint8_t *seen; /* a mapping, which has zeros past the size */
    uint64_t size;
    ct_edit *edits; /* every one since it was empty */
    size_t count, capacity;
    bool was_synced;    /* ever */
    bool awaits_write;  /* which the next look will find */
    bool was_written;   /* by a system call, since its last sync */
    bool ignores_syncs; /* since one failed */
    bool has_punched_holes;
} ct_node;

/* A name in a folder. Each of its nodes may be NULL. */
typedef struct ct_name {
    ct_node *folder;
    char *text;
    ct_node *seen;
    ct_node *synced;
    ino_t listed_as; /* by readdir, which some file systems number differently from stat */
    uint32_t listing;
} ct_name;

/* A name's change that is not synced. Those of one look, as the two of a rename, are one step. */
typedef struct ct_binding {
    size_t name;
    ct_node *former, *node;
    uint32_t look;
    bool crosses_folders;
    bool synced, lost;
} ct_binding;

struct ct_disk {
    char path[PATH_MAX];
    ct_node *root; /* the first of the nodes */
    ct_keys name_numbers;
    ct_name *names;
    ct_binding *bindings;
    size_t binding_count;
    struct stat *strangers; /* files that were synced while they had no name in the folder */
    size_t stranger_count;
    uint32_t look, listing;
    size_t edit_count; /* of all files */
    const char *doubt;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): each is a name */
#define EACH_NODE(disk, each) for (ct_node *each = (disk)->root; each; each = each->next)
#define EACH_EDIT(node, each) \
    for (ct_edit *each = (node)->edits; each < (node)->edits + (node)->count; each++)
#define EACH_NAME(disk, each) \
    for (ct_name *each = (disk)->names; each < (disk)->names + (disk)->name_numbers.count; each++)
#define EACH_BINDING(disk, each)                                                               \
    for (ct_binding *each = (disk)->bindings; each < (disk)->bindings + (disk)->binding_count; \
         each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* disk.c. Finds or makes the node that has the name in the folder; NULL if it has just gone. */
ct_node *ct_node_named(ct_disk *disk, int folder, const char *name);

/* contents.c. Each adds the edits that the file has had; the second, only if its size differs. */
void ct_look_at_contents(ct_disk *disk, ct_node *file);
void ct_look_at_size(ct_disk *disk, ct_node *file);
void ct_sync_contents(ct_disk *disk, ct_node *file, uint64_t from, uint64_t to);
void ct_forget_contents(ct_disk *disk, ct_node *file);

/* names.c. A NULL folder stands for all. */
void ct_look_at_names(ct_disk *disk);
void ct_sync_names(ct_disk *disk, const ct_node *folder);

/* Whether no file system would keep the later change without the earlier. */
bool ct_binding_needs(const ct_binding *later, const ct_binding *earlier, const ct_disk *disk);

/* choose.c. Marks what is lost, and with it whatever could not then be kept. */
ct_unsynced ct_choose_losses(ct_disk *disk, ct_loss loss);

/* restore.c. The second is for after the first. */
void ct_restore_folder(ct_disk *disk);
void ct_describe_losses(const ct_disk *disk, char *text, size_t capacity);

#endif
