/* The settings of sweeps, of batches, and of the jobs inside a batch; and `retry`, which they share out. */
#include "compiler/eval/settings/retry.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

/* A default is for whichever jobs can take it. */
static bool require_place(const Scope *scope, const Statement *statement, bool holds, const char *where,
                          const char *advice)
{
    if (!holds && !scope->in_defaults)
        add_advice(complain(scope, E_MISPLACED, statement->header, "`%s` is only for %s",
                            statement->head.text, where),
                   "%s", advice);
    return holds;
}

static bool require_nested(const Scope *scope, const Statement *statement, const Job *job)
{
    return require_place(scope, statement, job->batch != NULL, "a job inside a batch",
                         "put this job, and those that use it, in `batch NAME { ... }`");
}

void apply_limit(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Job *job = place->draft->job;
    int64_t limit;
    if (evaluate_positive(scope, statement->arguments.items[0], &limit) &&
        require_place(scope, statement, job->sweep != NULL, "a sweep",
                      "it bounds how many of a sweep's jobs run at once; a time limit is a `duration`") &&
        claim(scope, place, setting->name, statement->header, integer_value(limit)))
        job->limit = (Limit){limit, here(scope, statement->header)};
}

static bool evaluate_retries(const Scope *scope, const Expr *expr, int64_t *times)
{
    Value value = evaluate_expr(scope, expr);
    const Unit *unit;
    if (!value_is_number(value))
        value = reject_value(scope, expr, value, "a whole number");
    if (!to_common_unit(scope, expr->span, &value, 1, times, &unit))
        return false;
    if (*times < 0)
        add_advice(complain(scope, E_BAD_VALUE, expr->span, "`retry` cannot be negative"),
                   "write how many more times the job may run, from 0 to %d", MAX_RETRIES);
    else if (*times > MAX_RETRIES)
        add_advice(complain(scope, E_LIMIT, expr->span, "a job may be retried at most %d times", MAX_RETRIES),
                   "give each attempt a longer `duration`, or run it again with `--resume`");
    return *times >= 0 && *times <= MAX_RETRIES;
}

static bool is_in_retried_batch(const Job *job)
{
    return job->batch && (job->batch->retry.times || is_in_retried_batch(job->batch));
}

/* A default never multiplies attempts: it stays out of a batch that is retried, and see finish_batch. */
void apply_retry(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Job *job = place->draft->job;
    int64_t times;
    if (!evaluate_retries(scope, statement->arguments.items[0], &times) ||
        (scope->in_defaults && is_in_retried_batch(job)))
        return;
    Claim *held = claim(scope, place, setting->name, statement->header, integer_value(times));
    if (!held)
        return;
    held->index = scope->in_defaults;
    job->retry = times ? (Retry){times, here(scope, statement->header)} : (Retry){0};
}

void apply_service(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Job *job = place->draft->job;
    if (require_nested(scope, statement, job) &&
        claim(scope, place, setting->name, statement->header, boolean_value(true)))
        job->service = here(scope, statement->header);
}

void apply_ready(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Scope shell = *scope;
    shell.shell_text = true;
    if (require_nested(scope, statement, place->draft->job))
        apply_text(&shell, statement, place, setting);
}

void apply_config(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Job *job = place->draft->job;
    (void)setting;
    if (require_place(scope, statement, job->kind == JOB_BATCH, "a batch",
                      "it configures the batch's own Flux instance"))
        merge_attribute(scope, statement, place, &job->config);
}

/* The queue and the bank are those of the batch, whose own scheduler has neither. */
void apply_outer_text(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    if (!scope->in_defaults || !place->draft->job->batch)
        apply_text(scope, statement, place, setting);
}

void finish_batch(const Scope *scope, Draft *draft)
{
    Job *batch = draft->job;

    EACH (command, draft->commands) {
        Span span = (*command)->task.span;
        if (*command != draft->root)
            add_advice(
                complain(scope, E_BATCH_TASK, span, "a batch's command runs once, not in a slot or a task"),
                "move it to the batch's own block, where `$JSL_LAUNCH` starts the tasks; or make this a "
                "`job`");
        else if (draft->jobs.count)
            add_advice(complain(scope, E_BATCH_TASK, span, "this batch has both a command and jobs"),
                       "make the command one of its jobs");
    }
    /* The jobs that it holds take the default `retry` in its place. */
    const Claim *retry = map_get(&draft->root->claims, "retry");
    if (draft->jobs.count && retry && retry->index)
        batch->retry = (Retry){0};
    const Word *reserved = map_get(&draft->file_names, "script");
    if (reserved)
        add_advice(complain(scope, E_DUPLICATE_NAME, reserved->span,
                            "a batch keeps the file name `script` for itself"),
                   "rename the file");
    if (draft->jobs.count && !draft->commands.count) {
        draft->root->task.span = batch->span;
        PUSH(&draft->scratch, draft->commands, draft->root);
    }
}
