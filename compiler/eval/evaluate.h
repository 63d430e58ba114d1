#ifndef JSL_EVAL_EVALUATE_H
#define JSL_EVAL_EVALUATE_H

#include "compiler/eval/options.h"
#include "compiler/ir/program.h"

/* Parses and evaluates a source and the files that it uses. The jobs come in the order written. */
Program *evaluate(const Source *source, const CompileOptions *options, Diagnostics *diagnostics);

#endif
