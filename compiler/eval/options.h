/* What a caller tells the evaluator. */
#ifndef JSL_EVAL_OPTIONS_H
#define JSL_EVAL_OPTIONS_H

#include "compiler/base/diagnostic.h"
#include "compiler/eval/insight.h"
#include "compiler/eval/values/defines.h"

typedef struct {
    Loader loader;
    Defines *defines;     /* or NULL; the caller checks for unknown names once every file is read */
    uint64_t spent_steps; /* count against the limit from the start, for a caller that cannot wait as long */
    Insight *insight;     /* or NULL */
} CompileOptions;

#endif
