/* A loader with a few fixed files, so that `use`, `script` and `file` are reached without a disk. */
#ifndef JSL_FUZZ_MEMORY_FILES_H
#define JSL_FUZZ_MEMORY_FILES_H

#include <string.h>

#include "compiler/base/source.h"

/* `context` is the source under test, which "self" names. */
static inline const Source *load_memory_file(void *context, Arena *arena, const char *path, const char **why)
{
    static const char *const files[][2] = {
        {"site.jsl", "type nic { within node }\n"},
        {"run.sh", "echo hello\r\n"},
        {"sheet.csv", "Title\r\nName;size;n\r\n\"a b\";1GiB;1\r\n$(c);2GiB;2\r\n"},
        {"data", "\xFF\xFE"},
    };
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        if (same_text(files[i][0], path))
            return source_new(arena, path, files[i][1], strlen(files[i][1]));
    *why = "there is no such file";
    return same_text(path, "self") ? context : NULL;
}

/* Each pattern that has a `*` matches the same two. */
static inline Strings glob_memory_files(void *context, Arena *arena, const char *folder, const char *pattern,
                                        const char **why)
{
    (void)context, (void)folder, (void)why;
    Strings paths = {0};
    if (strchr(pattern, '*')) {
        PUSH(arena, paths, "sheet.csv");
        PUSH(arena, paths, "run.sh");
    }
    return paths;
}

#endif
