#include "compiler/site/file.h"

#include <errno.h>
#include <stdlib.h>

#include "compiler/base/limits.h"
#include "compiler/base/text.h"
#include "runtime/formats/error.h"

enum { BLOCK_BYTES = 4096 };

/* Stops at the end, or just past the limit. */
static void read_up_to(FILE *file, Text *text, size_t limit)
{
    char block[BLOCK_BYTES];
    for (size_t got; text->length <= limit && (got = fread(block, 1, sizeof block, file));)
        text_add_bytes(text, block, got);
}

/* The start of a file need not show its format: it may be all comments. */
static ClusterFile read_whole(Arena *arena, FILE *file, Text *text, const char *path, const char *name,
                              size_t limit)
{
    ClusterFile result = {0};
    read_up_to(file, text, limit);
    bool is_cluster = cluster_is_in(text_string(text), text->length);
    if (is_cluster)
        read_up_to(file, text, INT32_MAX);
    if (ferror(file))
        cluster_fail(&result.error, CLUSTER_UNREADABLE, NOWHERE, "%s", strerror(errno));
    else if (!is_cluster)
        result.source = source_new(arena, name, text_string(text), text->length);
    else if (text->length > INT32_MAX)
        cluster_fail(&result.error, CLUSTER_TOO_LARGE, NOWHERE, "the file is larger than 2 GiB");
    else
        result.cluster = cluster_read_named(text->data, text->length, path, &result.error);
    return result;
}

ClusterFile cluster_file_read(Arena *arena, const char *path, const char *name, SizeLimit *jobs_limit)
{
    ClusterFile result = {0};
    FILE *file = path ? fopen(path, "rbe") : stdin;
    if (!file) {
        cluster_fail(&result.error, CLUSTER_UNREADABLE, NOWHERE, "%s", strerror(errno));
        return result;
    }
    Text text = {0};
    read_up_to(file, &text, 0);
    const char *start = text_string(&text);
    /* JSON and XML may be too large to hold. */
    if (cluster_starts_foreign(start) && (!jobs_limit || cluster_is_in(start, text.length)))
        result.cluster = cluster_read_rest(start, text.length, file, &result.error);
    else
        result = read_whole(arena, file, &text, path, name,
                            jobs_limit ? jobs_limit(start, text.length) : MAX_TEXT_BYTES);
    if (result.source)
        arena_defer(arena, free, text.data);
    else
        text_free(&text);
    if (path)
        fclose(file);
    return result;
}
