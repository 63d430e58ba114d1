/* Everything that jsl says on standard error. */
#ifndef JSL_CLI_MESSAGE_H
#define JSL_CLI_MESSAGE_H

#include "compiler/base/diagnostic.h"
#include "compiler/cli/command.h"

/* True for a terminal, unless NO_COLOR is set or it is a dumb one. */
bool wants_colour(int descriptor);

/* Both return STATUS_TROUBLE. `command` and `meant`, the word that was probably meant, may be NULL. */
Status wrong_call(const Command *command, const char *meant, const char *format, ...) PRINTF_LIKE(3);
Status trouble(const char *format, ...) PRINTF_LIKE(1);

/* Adds a newline, and spells out what a terminal would obey. */
void show_line(const char *line);
void apply_deny_warnings(const Arguments *arguments, Diagnostics *diagnostics);
/* Sorts and shows them. Returns STATUS_BAD_INPUT if any is an error. */
Status show_diagnostics(Diagnostics *diagnostics);
/* An error in a file whose text is not at hand. Returns STATUS_BAD_INPUT. */
Status show_fault(Code code, const char *file, Position position, const char *message);
/* Once the command is done: if any error was shown, says how to learn more about the first. */
void point_to_explanation(void);

Status worse(Status a, Status b);

#endif
