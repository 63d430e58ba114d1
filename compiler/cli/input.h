/* The files named on the command line, and the target that their jobs are meant for. */
#ifndef JSL_CLI_INPUT_H
#define JSL_CLI_INPUT_H

#include "compiler/cli/command.h"
#include "compiler/target/target.h"

/* `path` as messages name it. */
const char *input_name(const char *path);

/* How large a file that starts so may be, and what to say of a larger one. */
size_t input_size_limit(const char *start, size_t length);
extern const char input_too_large[];

/*
 * Reads a file, or standard input for "-", into the diagnostics' arena. One past its format's limit is an
 * error among the diagnostics, and reads as empty.
 */
Status input_read(const char *path, Diagnostics *diagnostics, const Source **source);

/* The jobs of a program or of jobspecs, whichever the source holds. Never NULL. */
Program *input_program(const Arguments *arguments, const Source *source, Diagnostics *diagnostics);
/* Whether it declares something with a block, and compiles. */
bool is_sound_program(const Source *source);
/* Reports a batch script that was given in place of a program, and returns whether it is one. */
bool refuse_script(const Source *source, Diagnostics *diagnostics);
/* Call before showing a file's diagnostics: applies --deny-warnings and, for the last file, finds unknown -D.
 */
void input_conclude(const Arguments *arguments, const Source *source, Diagnostics *diagnostics);
/* Warns if a command that needs jobs was given none. */
void expect_jobs(const Program *program, const Source *source, Diagnostics *diagnostics);

/* Reads --to, --strict and --lossy. The default is `fallback`, or v2 if that is NULL. */
Status choose_target(const Arguments *arguments, const char *fallback, const Target **target,
                     TargetOptions *options);

#endif
