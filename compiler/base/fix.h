/* Applying the fixes that diagnostics carry. */
#ifndef JSL_BASE_FIX_H
#define JSL_BASE_FIX_H

#include "compiler/base/diagnostic.h"

/* The replacement of a fix that has one, with its lines ended as its file's are. */
const char *fix_text(Arena *arena, const Fix *fix);

/* A fix that was applied. */
typedef struct {
    Code code;
    const char *fault, *old_text, *new_text;
    uint32_t offset; /* in the mended text */
} Mend;

typedef VECTOR(Mend) Mends;
typedef void Examine(const Source *source, Diagnostics *diagnostics, const void *context);

/*
 * Applies the first fix of each diagnostic that `examine` finds in the source itself, again and again until
 * none is left or a bound is reached. Adds them to `mends`, and returns the mended text under the same name.
 */
const Source *mend_source(Arena *arena, const Source *source, Examine *examine, const void *context,
                          Mends *mends);

#endif
