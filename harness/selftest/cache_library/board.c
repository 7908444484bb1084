#include "board.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    TALLIES = 1 << 14,
    POSTS = 32,
};

/* The seal is a hash of the rest, so a post that is half written is passed over. */
typedef struct post {
    _Atomic uint64_t lock, asked, granted;
    _Atomic int64_t token;
    _Atomic uint64_t seal;
} post;

struct board {
    _Atomic uint64_t moments, posted;
    post posts[POSTS];
    tally tallies[TALLIES];
};

static board *map(int flags, int fd)
{
    board *b = mmap(NULL, sizeof *b, PROT_READ | PROT_WRITE, flags, fd, 0);
    return b == MAP_FAILED ? NULL : b;
}

board *board_open(const char *dir)
{
    if (!dir)
        return map(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/board", dir);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;
    board *b = ftruncate(fd, sizeof *b) == 0 ? map(MAP_SHARED, fd) : NULL;
    int failure = errno;
    close(fd);
    errno = failure;
    return b;
}

void board_close(board *b)
{
    munmap(b, sizeof *b);
}

tally *board_tally(board *b, uint64_t subject)
{
    return &b->tallies[subject % TALLIES];
}

watch watch_from_now(tally *t)
{
    unsigned ended = t->ended, begun = t->begun;
    return (watch){t, begun, begun == ended};
}

watch watch_as_caller(tally *t)
{
    unsigned ended = t->ended, begun = ++t->begun;
    return (watch){t, begun, begun == ended + 1};
}

bool stayed_quiet(watch w)
{
    return w.was_idle && w.tally->begun == w.begun;
}

uint64_t board_moment(board *b)
{
    return ++b->moments;
}

static uint64_t seal_of(const grant *g)
{
    return XXH3_64bits(g, sizeof *g);
}

static bool is_wrongly_before(const grant *first, const grant *second)
{
    return first->granted < second->asked && first->token >= second->token;
}

/* It writes before it reads, so of two that post at once at least one sees the other. */
bool board_post(board *b, grant mine, grant *other)
{
    post *own = &b->posts[b->posted++ % POSTS];
    own->lock = mine.lock;
    own->asked = mine.asked;
    own->granted = mine.granted;
    own->token = mine.token;
    own->seal = seal_of(&mine);
    for (const post *p = b->posts; p < b->posts + POSTS; p++) {
        if (p->lock != mine.lock)
            continue;
        *other = (grant){mine.lock, p->asked, p->granted, p->token};
        if (p->seal == seal_of(other) &&
            (is_wrongly_before(other, &mine) || is_wrongly_before(&mine, other)))
            return false;
    }
    return true;
}
