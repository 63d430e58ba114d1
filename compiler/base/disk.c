#include "compiler/base/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/base/limits.h"

/* Reads straight into the text, which starts with room for what the file is `expected` to hold. */
static int read_all(int descriptor, Text *text, size_t expected, SizeLimit *size_limit)
{
    enum { BLOCK = 16384 };
    size_t limit = MAX_TEXT_BYTES;
    text->capacity = (expected < limit ? expected : limit) + 2; /* for the NUL, and to see the end */
    text->data = checked_realloc(NULL, text->capacity);
    for (;;) {
        if (text->length + 1 == text->capacity)
            text_grow(text, BLOCK);
        size_t room = text->capacity - text->length - 1, allowed = limit - text->length + 1;
        ssize_t got =
            TEMP_FAILURE_RETRY(read(descriptor, text->data + text->length, room < allowed ? room : allowed));
        text->length += got > 0 ? (size_t)got : 0;
        text->data[text->length] = '\0';
        if (got <= 0)
            return got < 0 ? errno : 0;
        if (text->length > limit && size_limit)
            limit = size_limit(text->data, text->length);
        if (text->length > limit)
            return EFBIG;
    }
}

Source *disk_read(Arena *arena, int descriptor, const char *name, SizeLimit *size_limit)
{
    Text text = {0};
    struct stat status;
    bool is_known = fstat(descriptor, &status) == 0;
    int failure = read_all(descriptor, &text, is_known ? (size_t)status.st_size : 0, size_limit);
    if (failure) {
        text_free(&text);
        errno = failure;
        return NULL;
    }
    arena_defer(arena, free, text.data);
    Source *source = source_new(arena, name, text_string(&text), text.length);
    if (is_known)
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

static int is_unreadable(const char *folder, int error)
{
    (void)folder;
    return error != ENOENT && error != ENOTDIR;
}

Strings disk_glob(Arena *arena, const char *folder, const char *pattern, const char **why)
{
    Text whole = {0};
    for (; *folder; folder++)
        text_printf(&whole, strchr("*?[\\", *folder) ? "\\%c" : "%c", *folder);
    text_add(&whole, pattern);
    glob_t found = {0};
    int failure = glob(text_finish(&whole, arena), GLOB_NOSORT, is_unreadable, &found);
    must_have_memory(failure != GLOB_NOSPACE);
    if (failure == GLOB_ABORTED)
        *why = "a folder on the way cannot be read";
    Strings paths = {0};
    for (size_t i = 0; !failure && i < found.gl_pathc; i++)
        PUSH(arena, paths, arena_strdup(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

/* `./p.jsl` and `$PWD/p.jsl` must give the same paths as `p.jsl`, or a resume would see other jobs. */
static Strings glob_from_caller(void *context, Arena *arena, const char *folder, const char *pattern,
                                const char **why)
{
    (void)context;
    char real[PATH_MAX], caller[PATH_MAX];
    if (*folder && realpath(folder, real) && realpath(".", caller)) {
        const char *within = arena_printf(arena, "%s/", caller), *whole = arena_printf(arena, "%s/", real);
        folder = starts_with(whole, within) ? whole + strlen(within) : whole;
    }
    return disk_glob(arena, folder, pattern, why);
}

const Loader disk_loader = {load_from_disk, NULL, glob_from_caller};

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

int write_fully(int descriptor, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

bool make_folders(Arena *arena, const char *folder, mode_t mode)
{
    if (mkdir(folder, mode) == 0 || errno == EEXIST)
        return true;
    const char *slash = strrchr(folder, '/');
    return errno == ENOENT && slash && slash > folder &&
           make_folders(arena, arena_strndup(arena, folder, (size_t)(slash - folder)), mode) &&
           (mkdir(folder, mode) == 0 || errno == EEXIST);
}
