#include "compiler/base/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/base/limits.h"

static int read_all(int descriptor, Text *text, SizeLimit *size_limit)
{
    size_t limit = MAX_TEXT_BYTES;
    char block[16384];
    for (;;) {
        ssize_t got = read(descriptor, block, sizeof block);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return errno;
        if (got > 0 && text->length + (size_t)got > limit && size_limit)
            limit = size_limit(text->data, text->length);
        if (got > 0 && text->length + (size_t)got > limit)
            return EFBIG;
        if (got > 0)
            text_add_bytes(text, block, (size_t)got);
    }
}

Source *disk_read(Arena *arena, int descriptor, const char *name, SizeLimit *size_limit)
{
    Text text = {0};
    int failure = read_all(descriptor, &text, size_limit);
    if (failure) {
        text_free(&text);
        errno = failure;
        return NULL;
    }
    arena_defer(arena, free, text.data);
    Source *source = source_new(arena, name, text_string(&text), text.length);
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        source->identity = arena_printf(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return source;
}

static const Source *load_from_disk(void *context, Arena *arena, const char *path, const char **why)
{
    (void)context;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        *why = strerror(errno);
        return NULL;
    }
    const Source *source = NULL;
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        *why = "it is not a regular file";
    else if (!(source = disk_read(arena, descriptor, path, NULL)))
        *why = errno == EFBIG ? "it is larger than the limit of 16 MiB" : strerror(errno);
    close(descriptor);
    return source;
}

const Loader disk_loader = {load_from_disk, NULL};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
