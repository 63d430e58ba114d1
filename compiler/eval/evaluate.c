#include "compiler/eval/evaluate.h"

#include "compiler/eval/draft.h"
#include "compiler/eval/module.h"

Program *evaluate(const Source *source, const CompileOptions *options, Diagnostics *diagnostics)
{
    Evaluator evaluator = {.arena = diagnostics->arena, .diagnostics = diagnostics, .options = options};
    evaluator.prelude = module_builtin(&evaluator, "prelude");
    const Module *module = module_load(&evaluator, source, source->name);
    Program *program = NEW(evaluator.arena, Program);
    program->jobs = evaluate_jobs(&evaluator, &module->jobs);
    if (evaluator.halted)
        program->jobs.count = 0;
    return program;
}
