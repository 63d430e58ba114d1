/* The values that a command line gives to `param`s. One set may serve several files. */
#ifndef JSL_EVAL_VALUES_DEFINES_H
#define JSL_EVAL_VALUES_DEFINES_H

#include "compiler/base/diagnostic.h"

/* Set `arena` and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    Map values;   /* text by name */
    Map declared; /* the params met so far */
} Defines;

/* Notes that a param has this name, and returns its text; NULL if it was given none. */
const char *defines_take(Defines *defines, const char *name);
/* Reports, at `place`, each name that no param had. */
void defines_check(const Defines *defines, Span place, Diagnostics *diagnostics);

#endif
