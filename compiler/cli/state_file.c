/*
 * The lock is not on the state file, which may not exist yet and is replaced by every save. It is on the
 * draft: a file with a fixed name beside it, into which the new state is written and which is then renamed
 * over it. Only the holder renames or removes the draft, so a run holds the lock once it has locked the file
 * that still has that name. A killed run leaves at most the draft, which the next run takes over.
 */
#include "compiler/cli/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/schedule/state.h"

enum { MAX_STATE_BYTES = 1 << 30 };

struct StateFile {
    Arena *arena;
    const char *name; /* as the user gave it */
    const char *path, *draft_path, *folder;
    int draft;      /* locked; negative before that, and once it has become the state */
    void *old_text; /* mapped; a save replaces the file and never writes to it */
    size_t old_length, written;
    int failure; /* the errno of a write */
};

static Status cannot(const char *verb, const StateFile *file, int failure)
{
    return trouble("cannot %s the state file %s: %s", verb, file->name, strerror(failure));
}

static void unlock(void *object)
{
    StateFile *file = object;
    if (file->draft < 0)
        return;
    unlink(file->draft_path);
    close(file->draft);
    file->draft = -1;
}

static mode_t wanted_mode(const StateFile *file)
{
    struct stat old;
    return stat(file->path, &old) == 0 ? old.st_mode & 0777 : default_file_mode();
}

/* As far as we are allowed to. Whoever shares the state can then open the draft, to wait for it. */
static void keep_ownership(const StateFile *file, int draft)
{
    struct stat old;
    if (stat(file->path, &old) == 0 && fchown(draft, old.st_uid, old.st_gid) != 0)
        (void)!fchown(draft, (uid_t)-1, old.st_gid);
    fchmod(draft, wanted_mode(file));
}

static int open_draft(const StateFile *file)
{
    mode_t mode = wanted_mode(file) | S_IRUSR | S_IWUSR;
    mode_t mask = umask(0);
    int draft = open(file->draft_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
    umask(mask);
    return draft;
}

/* Returns an errno, which is EINTR if it is worth another try. */
static int wait_for_draft(const StateFile *file, int draft)
{
    struct stat locked, named;
    if (flock(draft, LOCK_EX) != 0 || fstat(draft, &locked) != 0)
        return errno;
    if (lstat(file->draft_path, &named) != 0)
        return errno == ENOENT ? EINTR : errno;
    if (named.st_dev != locked.st_dev || named.st_ino != locked.st_ino)
        return EINTR;
    return S_ISREG(locked.st_mode) && locked.st_nlink == 1 ? 0 : EEXIST;
}

static Status lock(StateFile *file)
{
    for (;;) {
        int draft = open_draft(file);
        int failure = draft < 0 ? errno : wait_for_draft(file, draft);
        if (!failure) {
            file->draft = draft;
            keep_ownership(file, draft);
            return STATUS_OK;
        }
        if (draft >= 0)
            close(draft);
        if (failure != EINTR)
            return trouble("cannot lock the state file %s: %s: %s", file->name, file->draft_path,
                           strerror(failure));
    }
}

static void unmap(void *object)
{
    StateFile *file = object;
    munmap(file->old_text, file->old_length);
}

/* Returns an errno. */
static int map(StateFile *file, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (status.st_size > MAX_STATE_BYTES)
        return EFBIG;
    if (status.st_size == 0)
        return 0;
    void *text = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    if (text == MAP_FAILED)
        return errno;
    file->old_text = text;
    file->old_length = (size_t)status.st_size;
    arena_defer(file->arena, unmap, file);
    return 0;
}

Status state_file_load(StateFile *file, Schedule *schedule, bool with_ended)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? STATUS_OK : cannot("read", file, errno);
    int failure = map(file, descriptor);
    close(descriptor);
    if (failure)
        return cannot("read", file, failure);
    const char *fault =
        state_load(file->arena, schedule, file->old_text ? file->old_text : "", file->old_length, with_ended);
    if (!fault)
        return STATUS_OK;
    return show_fault(E_STATE, file->name, (Position){0},
                      arena_printf(file->arena, "%s %s", file->name, fault));
}

Status state_file_lock(StateFile **file, Arena *arena, const char *path)
{
    const char *target = follow_links(arena, path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!target || !*path || same_text(path, "-") || (exists && !S_ISREG(old.st_mode)))
        return trouble("cannot keep the state in `%s`: it is not a regular file", path);
    const char *slash = strrchr(target, '/');
    const char *draft_name = arena_printf(arena, ".%s.jsl-lock", slash ? slash + 1 : target);
    StateFile *opened = *file = NEW(arena, StateFile);
    *opened = (StateFile){.arena = arena,
                          .name = path,
                          .path = target,
                          .draft_path = path_beside(arena, target, draft_name),
                          .folder = path_beside(arena, target, "."),
                          .draft = -1};
    if (exists && access(target, W_OK) != 0)
        return cannot("write", opened, errno);
    arena_defer(arena, unlock, opened);
    return lock(opened);
}

/* Makes the rename outlast a power cut, where the file system can. */
static void sync_folder(const StateFile *file)
{
    int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

static jslm_status write_draft(void *context, const char *bytes, size_t length)
{
    StateFile *file = context;
    file->written += length;
    if (file->written > MAX_STATE_BYTES)
        return JSLM_TOO_LARGE;
    file->failure = write_fully(file->draft, bytes, length);
    return file->failure ? JSLM_INVALID : JSLM_OK;
}

static Status replace(StateFile *file, Schedule *schedule)
{
    if (ftruncate(file->draft, 0) != 0)
        return cannot("write", file, errno);
    jslm_error error;
    jslm_status status = state_write(schedule, write_draft, file, &error);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (file->failure)
        return cannot("write", file, file->failure);
    if (status == JSLM_TOO_LARGE)
        return trouble("cannot write the state file %s: it would pass the limit of 1 GiB", file->name);
    if (status != JSLM_OK)
        return trouble("cannot write the state file %s: the new state %s", file->name, error.message);
    if (fsync(file->draft) != 0 || rename(file->draft_path, file->path) != 0)
        return cannot("write", file, errno);
    sync_folder(file);
    close(file->draft);
    file->draft = -1;
    return STATUS_OK;
}

Status state_file_save(StateFile *file, Schedule *schedule)
{
    Status status = replace(file, schedule);
    unlock(file);
    return status;
}
