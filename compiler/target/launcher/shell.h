/* Writing shell scripts: their arguments, and only those functions of a library that a script calls. */
#ifndef JSL_TARGET_LAUNCHER_SHELL_H
#define JSL_TARGET_LAUNCHER_SHELL_H

#include "compiler/base/text.h"

/* `shell_add_word`, after a blank. */
void shell_add_argument(Text *text, Shell shell, const char *word);

/* Whether the word stands in the text, and not as a part of a longer name. */
bool shell_mentions(const char *text, size_t length, const char *word);

typedef enum { WITH_COMMENTS, COMPACT } LibraryStyle;

/*
 * Appends the functions that `code` calls, and those that they call. A library is a script of functions, each
 * with its comment and parted from the next by a blank line. Of two with one name, the first counts. The list
 * ends with NULL.
 */
void shell_add_functions(Text *text, const Text *code, const char *const *libraries, LibraryStyle style);

#endif
