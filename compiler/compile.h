/* From source text to checked IR. */
#ifndef JSL_COMPILE_H
#define JSL_COMPILE_H

#include "compiler/base/diagnostic.h"
#include "compiler/eval/defines.h"
#include "compiler/eval/insight.h"
#include "compiler/ir/program.h"

typedef struct {
    Loader loader;
    Defines *defines;     /* or NULL; the caller checks for unknown names once every file is read */
    uint64_t spent_steps; /* count against the limit from the start, for a caller that cannot wait as long */
    Insight *insight;     /* or NULL */
} CompileOptions;

/*
 * Runs every pass, whatever the earlier ones found, so that one run reports every independent mistake. The
 * program lives in the diagnostics' arena. Jobs with an error are `damaged`, and not fit for a target.
 */
Program *compile(const Source *source, const CompileOptions *options, Diagnostics *diagnostics);

#endif
