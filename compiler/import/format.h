/* Tells what a file of jobs holds by how it starts, never by its name. */
#ifndef JSL_IMPORT_FORMAT_H
#define JSL_IMPORT_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { FORMAT_JSL, FORMAT_JSON, FORMAT_YAML, FORMAT_PLAN } InputFormat;

/* `text` has a NUL at `length`. Whatever is nothing else is a program. */
InputFormat input_format(const char *text, size_t length);
/* Whether a line opens a block as `job NAME {` does, which a program with mistakes has and a script has not.
 */
bool opens_declaration(const char *text);

#endif
