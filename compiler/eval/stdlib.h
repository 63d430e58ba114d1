/* The files of stdlib/, which the Makefile builds into the binary. */
#ifndef JSL_EVAL_STDLIB_H
#define JSL_EVAL_STDLIB_H

#include <stddef.h>

typedef struct {
    const char *name; /* "prelude", "std.power" */
    const char *text;
    size_t length;
} BuiltinModule;

/* Ends with an entry that has no name. */
extern const BuiltinModule builtin_modules[];

#endif
