/* Declaring types in an imported program, or finding them in the standard library. */
#ifndef JSL_IMPORT_PRINT_MODULES_H
#define JSL_IMPORT_PRINT_MODULES_H

#include "compiler/base/text.h"
#include "compiler/eval/stdlib.h"

/* The rest of the line on which the module declares the name with `keyword`, or NULL. */
const char *module_declaration(Arena *arena, const BuiltinModule *module, const char *keyword,
                               const char *name);

/* A `type` line. With a `unit`, even an empty or unknown one, it is a pool, of any `subsystem`. */
void text_add_type(Text *text, const char *name, const char *unit, const char *subsystem);

#endif
