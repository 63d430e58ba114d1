/* The file system: reading sources, writing, and making and removing folders. */
#ifndef JSL_BASE_DISK_H
#define JSL_BASE_DISK_H

#include <sys/types.h>

#include "compiler/base/source.h"

/* How large a file that starts like this may be; at least MAX_TEXT_BYTES. */
typedef size_t SizeLimit(const char *start, size_t length);

/*
 * Reads `descriptor` to its end. On failure returns NULL with errno set: EFBIG past the limit, which is
 * MAX_TEXT_BYTES if `size_limit` is NULL.
 */
Source *disk_read(Arena *arena, int descriptor, const char *name, SizeLimit *size_limit);

/* The loader's `glob`, but each path starts with `folder` as it is given. */
Strings disk_glob(Arena *arena, const char *folder, const char *pattern, const char **why);

/* Loads regular files only: a pipe or a device named in a program would hang the build. */
extern const Loader disk_loader;

/* Returns 0, or the errno of the write that failed. */
int write_fully(int descriptor, const char *bytes, size_t length);

/* As `mkdir -p`. False with errno set. */
bool make_folders(Arena *arena, const char *folder, mode_t mode);

/* Removes a folder of our own making and all that it holds, following no symbolic link. */
void remove_folder(const char *folder);

#endif
