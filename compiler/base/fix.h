/* Applying the fixes that diagnostics carry. */
#ifndef JSL_BASE_FIX_H
#define JSL_BASE_FIX_H

#include "compiler/base/diagnostic.h"

/* The replacement of a fix that has one, with its lines ended as its file's are. */
const char *fix_text(Arena *arena, const Fix *fix);

#endif
