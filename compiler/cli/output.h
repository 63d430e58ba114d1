/* Where results go. A regular file is replaced whole or not at all; anything else is written as it is. */
#ifndef JSL_CLI_OUTPUT_H
#define JSL_CLI_OUTPUT_H

#include <sys/types.h>

#include "compiler/base/disk.h"
#include "compiler/cli/command.h"

typedef struct {
    Text pending; /* add results here */
    int descriptor;
    int failure; /* the errno of the first failed write */
    const char *name;
    const char *temporary, *destination; /* both set when a file is being replaced */
} Output;

Output standard_output(void);
/* A `path` of NULL or "-" is standard output. */
Status output_open(Output *output, Arena *arena, const char *path);
/* Whether enough is pending to be worth a write. */
bool output_is_full(const Output *output);
/* Writes what is pending. False once there is no point in going on. */
bool output_flush(Output *output);
/* Flushes and puts the file in place. A reader that has gone away is no failure. */
Status output_close(Output *output);
/* Replaces a regular file. For anything else it complains, and points to the command `filter`. */
Status rewrite_file(Arena *arena, const char *path, const char *bytes, size_t length, const char *filter);

/*
 * Where a chain of symbolic links ends, whether or not a file is there. NULL if it never does, or if it names
 * an open descriptor as /dev/stdout does: the file behind that is someone else's to replace.
 */
const char *follow_links(Arena *arena, const char *path);
/* What the umask gives a new file. */
mode_t default_file_mode(void);
/* Complains if `-o` names a file that the command reads. */
Status check_output_spares_inputs(const Arguments *arguments);

#endif
