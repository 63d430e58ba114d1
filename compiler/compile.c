#include "compiler/compile.h"

#include "compiler/check/check.h"
#include "compiler/eval/evaluate.h"

Program *compile(const Source *source, const CompileOptions *options, Diagnostics *diagnostics)
{
    Program *program = evaluate(source, options, diagnostics);
    check_program(program, diagnostics);

    return program;
}
