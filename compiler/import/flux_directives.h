/* The submission directives of RFC 36, `# flux: -N2`, split into words as `flux batch` splits them. */
#ifndef JSL_IMPORT_FLUX_DIRECTIVES_H
#define JSL_IMPORT_FLUX_DIRECTIVES_H

#include "compiler/base/diagnostic.h"

typedef struct {
    const char *text; /* without its quotes */
    Span span;
} FluxWord;

typedef struct {
    VECTOR(FluxWord) words; /* none if it is empty, or only a comment */
    Span lines;             /* whole, with the last one's ending */
    Span comment;           /* from its `#`; or no place */
} FluxDirective;

typedef VECTOR(FluxDirective) FluxDirectives;

/* The length of the sentinel that the line starts with, such as `# flux:`; or 0. */
size_t flux_sentinel_length(const char *line);

/* The script must be UTF-8 with no NUL. A directive with an error is left out. */
FluxDirectives flux_directives_read(const Source *script, Diagnostics *diagnostics);

#endif
