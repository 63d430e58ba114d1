/* From `job` statements to jobs. All get their names before any is read, so `after` may look ahead. */
#include "compiler/base/limits.h"
#include "compiler/eval/draft.h"

bool declares_job(const Statement *statement)
{
    return statement->name.text &&
           (same_text(statement->head.text, "job") || same_text(statement->head.text, "batch"));
}

static void add_job(Evaluator *evaluator, Family *family, Jobs *jobs)
{
    const Declaration *declaration = family->declaration;
    Job *job = NEW(evaluator->arena, Job);
    job->id = declaration->statement->name.text;
    job->span = here(&declaration->scope, declaration->statement->name.span);
    job->position = jobs->count;
    PUSH(evaluator->arena, family->jobs, job);
    PUSH(evaluator->arena, *jobs, job);
}

Jobs evaluate_jobs(Evaluator *evaluator, const Declarations *declarations)
{
    Jobs jobs = {0};
    Map by_name = {0};
    Family *families = arena_alloc(evaluator->arena, declarations->count * sizeof *families);
    for (uint32_t i = 0; i < declarations->count && !evaluator->halted; i++) {
        const Declaration *declaration = families[i].declaration = &declarations->items[i];
        Word name = declaration->statement->name;
        const Family *earlier = map_get(&by_name, name.text);
        if (earlier)
            reject_redeclaration(&declaration->scope, E_DUPLICATE_JOB, "job", name,
                                 earlier->declaration->statement->name.span);
        else
            map_put(evaluator->arena, &by_name, name.text, &families[i]);
        if (jobs.count == MAX_JOBS)
            pass_limit(&declaration->scope, name.span, "a program may have at most 100,000 jobs",
                       "split the program");
        if (declaration->statement->kind != STATEMENT_BROKEN)
            add_job(evaluator, &families[i], &jobs);
    }
    for (uint32_t i = 0; i < declarations->count && !evaluator->halted; i++)
        EACH (job, families[i].jobs)
            evaluate_job(&families[i].declaration->scope, families[i].declaration->statement->body, *job,
                         &by_name);
    return jobs;
}
