/* Tells what a file of jobs holds by how it starts, never by its name. */
#ifndef JSL_IMPORT_FORMAT_H
#define JSL_IMPORT_FORMAT_H

#include <stddef.h>

typedef enum { FORMAT_JSL, FORMAT_JSON, FORMAT_YAML, FORMAT_PLAN } InputFormat;

/* `text` has a NUL at `length`. Whatever is nothing else is a program. */
InputFormat input_format(const char *text, size_t length);

#endif
