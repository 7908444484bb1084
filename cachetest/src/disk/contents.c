/* Finds what has changed within a file, sector by sector. */
#include "disk/model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK = 64 * CT_KIB, /* a whole number of pages on every machine */
    EDIT_LIMIT = 256 * CT_MIB / CT_SECTOR
};

#define TOO_LARGE "it writes over 256 MiB to its folder before the cut"

static size_t mapped_size(uint64_t size)
{
    return (size / CHUNK + 1) * CHUNK;
}

static ct_edit *add_edit(ct_disk *disk, ct_node *file, ct_edit_kind kind, uint64_t at)
{
    if (file->count == file->capacity) {
        file->capacity = 2 * file->capacity + 16;
        file->edits = ct_resize(file->edits, file->capacity, sizeof *file->edits);
    }
    if (++disk->edit_count > EDIT_LIMIT)
        ct_disk_doubt(disk, TOO_LARGE);
    ct_edit *edit = &file->edits[file->count++];
    *edit = (ct_edit){at, disk->look, (uint8_t)kind};
    return edit;
}

/* A mapping, since a file may be huge and mostly a hole. */
static bool resize_seen(ct_node *file, uint64_t size)
{
    void *seen =
        file->seen ? mremap(file->seen, mapped_size(file->size), mapped_size(size), MREMAP_MAYMOVE)
                   : mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (seen == MAP_FAILED)
        return false;
    file->seen = seen;
    if (size < file->size)
        memset(file->seen + size, 0, mapped_size(size) - size);
    file->size = size;
    return true;
}

/* A write makes a file longer page by page, as each reaches the disk. */
static void compare_chunk(ct_disk *disk, ct_node *file, uint64_t start, uint64_t old_size)
{
    static const uint8_t zeros[CT_SECTOR];
    uint8_t now[CHUNK + CT_SECTOR];
    ssize_t size =
        pread(file->fd, now, CT_MIN(CHUNK - start % CHUNK, file->size - start), (off_t)start);
    if (size < 0)
        ct_disk_doubt(disk, "a file in its folder cannot be read");
    if (size <= 0 || memcmp(now, file->seen + start, (size_t)size) == 0)
        return;
    memcpy(now + size, zeros, CT_SECTOR);
    for (uint64_t at = start; at < start + (uint64_t)size; at += CT_SECTOR) {
        const uint8_t *sector = now + (at - start);
        if (file->awaits_write && at % CT_PAGE == 0 && at > old_size)
            add_edit(disk, file, CT_GROWN, at);
        if (memcmp(sector, file->seen + at, CT_SECTOR) == 0)
            continue;
        memcpy(file->seen + at, sector, CT_SECTOR);
        memcpy(add_edit(disk, file, CT_SECTOR_WRITTEN, at)->bytes, sector, CT_SECTOR);
    }
}

/* The start of the next sector that may not be a hole. */
static uint64_t next_data(const ct_node *file, uint64_t from)
{
    off_t found = file->has_punched_holes ? (off_t)from : lseek(file->fd, (off_t)from, SEEK_DATA);
    if (found < 0)
        return errno == ENXIO ? file->size : from;
    return CT_MAX(from, (uint64_t)found / CT_SECTOR * CT_SECTOR);
}

static void look(ct_disk *disk, ct_node *file, bool at_all_of_it)
{
    const uint64_t old_size = file->size;
    if (disk->doubt || fstat(file->fd, &file->facts) != 0 || !S_ISREG(file->facts.st_mode))
        return;
    const uint64_t size = (uint64_t)file->facts.st_size;
    if (size == old_size && !at_all_of_it)
        return;
    if (!resize_seen(file, size)) {
        ct_disk_doubt(disk, TOO_LARGE);
        return;
    }
    disk->look++;
    if (size < old_size)
        add_edit(disk, file, CT_SHRUNK, size);
    uint64_t at = at_all_of_it ? 0 : old_size / CT_SECTOR * CT_SECTOR;
    for (; (at = next_data(file, at)) < size && !disk->doubt; at += CHUNK - at % CHUNK)
        compare_chunk(disk, file, at, old_size);
    if (size > old_size)
        add_edit(disk, file, CT_GROWN, size);
}

void ct_look_at_contents(ct_disk *disk, ct_node *file)
{
    look(disk, file, true);
}

/* What was written over the rest is found at the next sync, which spares reading it each time. */
void ct_look_at_size(ct_disk *disk, ct_node *file)
{
    look(disk, file, false);
}

void ct_sync_contents(ct_disk *disk, ct_node *file, uint64_t from, uint64_t to)
{
    ct_look_at_contents(disk, file);
    from -= from % CT_PAGE;
    EACH_EDIT(file, edit)
    edit->synced |=
        edit->kind != CT_SECTOR_WRITTEN || (edit->at >= from && edit->at - edit->at % CT_PAGE < to);
    file->was_synced = true;
    file->was_written = false;
}

void ct_forget_contents(ct_disk *disk, ct_node *file)
{
    if (file->seen)
        munmap(file->seen, mapped_size(file->size));
    disk->edit_count -= file->count;
    free(file->edits);
}
