/* Reading sources from the file system. */
#ifndef JSL_BASE_DISK_H
#define JSL_BASE_DISK_H

#include "compiler/base/source.h"

/* Reads `descriptor` to its end. On failure returns NULL with errno set: EFBIG past `limit` bytes. */
Source *disk_read(Arena *arena, int descriptor, const char *name, size_t limit);

/* Loads regular files only: a pipe or a device named in a program would hang the build. */
extern const Loader disk_loader;

#endif
