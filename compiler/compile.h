/* From source text to checked IR. */
#ifndef JSL_COMPILE_H
#define JSL_COMPILE_H

#include "compiler/base/diagnostic.h"
#include "compiler/eval/options.h"
#include "compiler/ir/program.h"

/*
 * Runs every pass, whatever the earlier ones found, so that one run reports every independent mistake. The
 * program lives in the diagnostics' arena. Jobs with an error are `damaged`, and not fit for a target.
 */
Program *compile(const Source *source, const CompileOptions *options, Diagnostics *diagnostics);

#endif
