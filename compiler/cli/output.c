#include "compiler/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/cli/message.h"

enum { WRITE_SIZE = 48 << 10, MAX_LINKS = 40 };

Output standard_output(void)
{
    return (Output){.descriptor = STDOUT_FILENO, .name = "standard output"};
}

const char *follow_links(Arena *arena, const char *path)
{
    for (int links = 0; links < MAX_LINKS; links++) {
        if (starts_with(path, "/proc/") || starts_with(path, "/dev/fd/"))
            return NULL;
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        if (length < 0)
            return path;
        path = path_beside(arena, path, arena_strndup(arena, target, (size_t)length));
    }
    return NULL;
}

mode_t default_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `old` is NULL if there is no file yet. */
static int open_replacement(Output *output, Arena *arena, const char *destination, const struct stat *old)
{
    if (old && access(destination, W_OK) != 0)
        return -1;
    char *temporary = arena_strdup(arena, path_beside(arena, destination, ".jsl-XXXXXX"));
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    output->temporary = temporary;
    output->destination = destination;
    fchmod(descriptor, old ? old->st_mode & 0777 : default_file_mode());
    return descriptor;
}

Status output_open(Output *output, Arena *arena, const char *path)
{
    *output = standard_output();
    if (!path || same_text(path, "-") || same_text(path, "/dev/stdout"))
        return STATUS_OK;
    output->name = path;
    const char *destination = follow_links(arena, path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (destination && (!exists || S_ISREG(old.st_mode)))
        output->descriptor = open_replacement(output, arena, destination, exists ? &old : NULL);
    else
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return output->descriptor < 0 ? trouble("cannot write %s: %s", path, strerror(errno)) : STATUS_OK;
}

bool output_is_full(const Output *output)
{
    return output->pending.length >= WRITE_SIZE;
}

bool output_flush(Output *output)
{
    Text *pending = &output->pending;
    if (!output->failure)
        output->failure = write_fully(output->descriptor, pending->data, pending->length);
    text_truncate(pending, 0);
    return !output->failure;
}

Status output_close(Output *output)
{
    output_flush(output);
    text_free(&output->pending);
    bool is_ours = output->temporary || output->descriptor != STDOUT_FILENO;
    if (is_ours && close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    if (output->temporary && !output->failure && rename(output->temporary, output->destination) != 0)
        output->failure = errno;
    if (output->temporary && output->failure)
        unlink(output->temporary);
    if (!output->failure || output->failure == EPIPE)
        return STATUS_OK;
    return trouble("cannot write %s: %s", output->name, strerror(output->failure));
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file;
    struct stat other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && S_ISREG(file.st_mode) &&
           file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

Status check_output_spares_inputs(const Arguments *arguments)
{
    const char *path = flag_value(arguments, FLAG_OUTPUT);
    const Strings *inputs[] = {&arguments->files, &arguments->values[FLAG_CLUSTER],
                               &arguments->values[FLAG_STATE]};
    for (size_t i = 0; path && i < LENGTH_OF(inputs); i++)
        EACH (input, *inputs[i])
            if (is_same_file(path, *input) || (i && same_text(path, *input) && !same_text(path, "-")))
                return wrong_call(arguments->command, NULL, "`-o %s` would replace the input", path);
    return STATUS_OK;
}

Status rewrite_file(Arena *arena, const char *path, const char *bytes, size_t length, const char *filter)
{
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return trouble("cannot rewrite %s: it is not a regular file; `%s` is a filter", path, filter);
    Output output;
    if (output_open(&output, arena, path) != STATUS_OK)
        return STATUS_TROUBLE;
    if (!output.temporary) {
        output_close(&output);
        return trouble("cannot rewrite %s: it names an open descriptor; `%s` is a filter", path, filter);
    }
    text_add_bytes(&output.pending, bytes, length);
    return output_close(&output);
}
