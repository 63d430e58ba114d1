/* The resource shapes of RFC 46, such as `slot=4/node/core=2`. */
#ifndef JSL_IMPORT_SHAPE_H
#define JSL_IMPORT_SHAPE_H

#include "compiler/import/jobspec/document.h"
#include "compiler/ir/program.h"

/* The `resources` list that the shape stands for, with no value after an error. */
Parsed shape_parse(const Source *shape, Diagnostics *diagnostics);

/* A program of one job, whose command is a placeholder; or NULL after an error. */
Program *import_shape(const Source *shape, Diagnostics *diagnostics);

#endif
