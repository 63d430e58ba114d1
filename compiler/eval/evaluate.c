#include "compiler/eval/evaluate.h"

#include "compiler/eval/files/load.h"
#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/module.h"
#include "compiler/resolve/unused.h"

Program *evaluate(const Source *source, const CompileOptions *options, Diagnostics *diagnostics)
{
    Evaluator evaluator = {.arena = diagnostics->arena,
                           .diagnostics = diagnostics,
                           .options = options,
                           .steps = options->spent_steps};
    Declarations jobs = {0};
    evaluator.declared_jobs = &jobs;
    evaluator.prelude = module_builtin(&evaluator, "prelude");
    const Module *module = module_load(&evaluator, source, source->name);
    Program *program = NEW(evaluator.arena, Program);
    program->jobs = evaluate_jobs(&evaluator, &jobs, NULL);
    if (!jobs.count && file_of(module)->defaults.count)
        check_defaults(&file_of(module)->defaults.items[0].scope);
    check_headers(&evaluator);
    /* A misspelt use leaves a name unused, and that is one mistake. */
    if (!evaluator.halted && !evaluator.met_unknown_name)
        warn_of_unused(module->tree, !file_of(module)->jobs.count, diagnostics);
    if (options->insight) {
        options->insight->modules = evaluator.modules;
        options->insight->module = module;
        options->insight->sheets = evaluator.sheets;
        options->insight->halted = evaluator.halted;
    }
    program->source = source;
    program->clusters = evaluator.clusters;
    EACH (entry, evaluator.reservations.entries)
        PUSH(evaluator.arena, program->reservations, entry->value);
    if (evaluator.halted)
        program->jobs.count = program->reservations.count = program->clusters.count = 0;
    return program;
}
