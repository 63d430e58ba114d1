/* The options of `flux batch`, read from the words of directives by the rules of its own parser. */
#ifndef JSL_IMPORT_FLUX_DIRECTIVES_OPTIONS_H
#define JSL_IMPORT_FLUX_DIRECTIVES_OPTIONS_H

#include "compiler/import/flux_directives.h"

typedef struct {
    const char *name;  /* the long one, with its dashes */
    const char *value; /* or NULL */
    Span span;
    bool is_known; /* else it may be a site's own */
} FluxOption;

typedef VECTOR(FluxOption) FluxOptions;

/* In the order written. Of an option that does not add up, only the last is kept. */
FluxOptions flux_options_read(const FluxDirectives *directives, Diagnostics *diagnostics);
/* The last of that name, or NULL. */
const FluxOption *flux_option_named(const FluxOptions *options, const char *name);

#endif
