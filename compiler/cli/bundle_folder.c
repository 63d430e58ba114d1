/* A bundle on disk. It is made beside its place and then moved there. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/cli/message.h"
#include "compiler/cli/shipping.h"

/* Lists what jsl wrote, so that a later build replaces nothing else. */
#define MANIFEST ".jsl-bundle"

static bool write_file(Arena *arena, const char *folder, const BundleFile *file)
{
    char *path = arena_printf(arena, "%s/%s", folder, file->name);
    if (!make_folders(arena, arena_strndup(arena, path, (size_t)(strrchr(path, '/') - path)), 0777))
        return false;
    int descriptor =
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->kind == BUNDLE_PROGRAM ? 0777 : 0666);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream)
        return false;
    bool written = fwrite(file->data, 1, file->size, stream) == file->size;
    return fclose(stream) == 0 && written;
}

static bool write_files(const Bundle *bundle, const char *folder)
{
    Text names = {0};
    bool written = true;
    EACH (file, bundle->files) {
        text_printf(&names, "%s\n", file->name);
        written = written && write_file(bundle->arena, folder, file);
    }
    written = written && write_file(bundle->arena, folder,
                                    &(BundleFile){MANIFEST, text_string(&names), names.length, BUNDLE_DATA});
    text_free(&names);
    return written;
}

/* The first file under `folder` + `inner` that is not `known`; NULL if there is none. */
static const char *find_stranger(Arena *arena, const char *folder, const char *inner, const Map *known)
{
    DIR *entries = opendir(arena_printf(arena, "%s/%s", folder, inner));
    const char *stranger = entries ? NULL : inner;
    for (const struct dirent *entry; entries && !stranger && (entry = readdir(entries));) {
        const char *name = arena_printf(arena, "%s%s", inner, entry->d_name);
        struct stat status;
        if (same_text(entry->d_name, ".") || same_text(entry->d_name, "..") || map_get(known, name))
            continue;
        bool is_folder = fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                         S_ISDIR(status.st_mode);
        stranger = is_folder ? find_stranger(arena, folder, arena_printf(arena, "%s/", name), known) : name;
    }
    if (entries)
        closedir(entries);
    return stranger;
}

static Status check_replaceable(Arena *arena, const char *folder)
{
    const char *why;
    const Source *manifest = disk_loader.load(NULL, arena, arena_printf(arena, "%s/" MANIFEST, folder), &why);
    Map known = {0};
    map_put(arena, &known, MANIFEST, folder);
    for (char *names = manifest ? arena_strdup(arena, manifest->text) : NULL; names;)
        map_put(arena, &known, strsep(&names, "\n"), folder);
    const char *stranger = find_stranger(arena, folder, "", &known);
    if (stranger && !*stranger)
        return trouble("cannot write to the folder %s: %s", folder, strerror(errno));
    return stranger ? trouble("%s holds %s, which jsl did not write; give a new or an empty folder", folder,
                              stranger)
                    : STATUS_OK;
}

Status write_bundle(const Bundle *bundle, const char *given)
{
    Arena *arena = bundle->arena;
    char *existing = realpath(given, NULL);
    char *folder = arena_strdup(arena, existing ? existing : given);
    bool replaces = existing != NULL;
    free(existing);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    if (replaces && check_replaceable(arena, folder) != STATUS_OK)
        return STATUS_TROUBLE;
    char *work = arena_printf(arena, "%s.XXXXXX", folder);
    if (!mkdtemp(work))
        return trouble("cannot write %s: %s", given, strerror(errno));
    const char *fresh = arena_printf(arena, "%s/new", work), *old = arena_printf(arena, "%s/old", work);
    bool done = mkdir(fresh, 0777) == 0 && write_files(bundle, fresh) &&
                (!replaces || rename(folder, old) == 0) && rename(fresh, folder) == 0;
    int failure = errno;
    if (!done)
        (void)rename(old, folder);
    remove_folder(work);
    return done ? STATUS_OK : trouble("cannot write %s: %s", given, strerror(failure));
}
