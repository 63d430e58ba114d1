/* From `job` and `batch` statements to jobs. All get their names before any is read, so `after` may look
 * ahead. */

#include "compiler/base/limits.h"
#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/list.h"

static void describe_values(const Job *job, Text *words)
{
    text_add_frame_values(words, (const Frame *)job->span.origin);
}

static void describe_member(const Origin *origin, Text *words)
{
    const Frame *frame = (const Frame *)origin;
    text_printf(words, "in job `%s`, with ", frame->name);
    text_add_frame_values(words, frame);
}

static Span row_of_member(const Origin *origin)
{
    const Frame *frame = (const Frame *)origin;
    const Binding *binding = frame->values;
    Span row = {0};
    for (uint32_t left = frame->count; left && !row.origin; left--, binding = binding->outer)
        row = value_place(binding_value(binding));
    return row;
}

static Job *add_job(const Scope *scope, Family *family, const char *id)
{
    Arena *arena = scope->evaluator->arena;
    const Statement *statement = family->declaration->statement;
    Job *job = NEW(arena, Job);
    job->kind = statement->kind == STATEMENT_BATCH ? JOB_BATCH : JOB_PLAIN;
    job->id = id;
    job->span = here(scope, statement->name.span);
    job->sweep = family->sweep;
    PUSH(arena, family->jobs, job);
    return job;
}

/* `scope` has the member's values. */
static void add_member(const Scope *scope, Family *family, int64_t number)
{
    Arena *arena = scope->evaluator->arena;
    const Statement *statement = family->declaration->statement;
    Text id = {0};
    text_add(&id, statement->name.text);
    text_add_char(&id, '.');
    text_add_integer(&id, number);
    Frame *frame = NEW(arena, Frame);
    *frame = (Frame){{scope->origin->source, here(scope, statement->header), describe_member, row_of_member},
                     text_finish(&id, arena),
                     scope->lexical.bindings,
                     statement->arguments.count};
    Scope member = *scope;
    member.origin = &frame->origin;
    add_job(&member, family, frame->name);
}

static bool reserve_jobs(const Scope *scope, Span span, uint64_t count)
{
    Evaluator *evaluator = scope->evaluator;
    if (count > MAX_JOBS - evaluator->jobs)
        pass_limit(scope, span, "a program may have at most 100,000 jobs",
                   "sweep over fewer values, or let each job take several");
    else
        evaluator->jobs += count;
    return !evaluator->halted;
}

/* Call before each further job. */
static bool sample_is_full(const Scope *scope, Family *family)
{
    Insight *insight = scope->evaluator->options->insight;
    if (insight && insight->sweep_sample && family->jobs.count >= insight->sweep_sample)
        insight->sampled = family->sweep->is_sample = true;
    return family->sweep->is_sample;
}

/*
 * Goes through the combinations from one variable on; a later one's values may depend on the earlier ones.
 * Unless `making`, it only counts them against the limit. False after an error.
 */
static bool combine(const Scope *scope, Family *family, uint32_t index, bool making)
{
    const Exprs *variables = &family->declaration->statement->arguments;
    const Expr *variable = variables->items[index];
    Value values = evaluate_sequence(scope, variable);
    if (values.kind == VALUE_ERROR)
        return false;
    uint64_t length = sequence_length(values);
    bool is_last = index + 1 == variables->count;
    if (is_last && !making)
        return reserve_jobs(scope, family->declaration->statement->header, length);
    bool named_by_value = variables->count == 1 && values.kind == VALUE_RANGE && !values.range->unit;
    for (uint64_t i = 0; i < length && !(making && sample_is_full(scope, family)); i++) {
        BoundValue passing = {{.name = &variable->name}, sequence_at(values, i)};
        Scope inner = *scope;
        if (making)
            bind_lasting(&inner, &variable->name, passing.value);
        else
            scope_declare(NULL, &inner.lexical, NAMES_VALUES, variable->name.text, &passing);
        if (is_last)
            add_member(&inner, family, named_by_value ? passing.value.integer : family->jobs.count);
        else if (!combine(&inner, family, index + 1, making))
            return false;
    }
    return true;
}

static void make_sweep(Family *family)
{
    const Statement *statement = family->declaration->statement;
    Scope scope = family->declaration->scope;
    Arena *arena = scope.evaluator->arena;
    scope_enter(&scope.lexical, SCOPE_BLOCK);
    family->sweep = NEW(arena, Sweep);
    *family->sweep =
        (Sweep){.name = statement->name.text, .describe = describe_values, .identify = identify_member};
    EACH (variable, statement->arguments)
        PUSH(arena, family->sweep->variables, (*variable)->name.text);
    family->is_broken = !check_parameters(&scope, &statement->arguments) ||
                        !combine(&scope, family, 0, false) || !combine(&scope, family, 0, true);
    if (family->is_broken && !scope.evaluator->halted) {
        /* One job with no values, so that the body's own mistakes are still found. */
        EACH (variable, statement->arguments)
            bind_lasting(&scope, &(*variable)->name, ERROR_VALUE);
        add_member(&scope, family, 0);
        family->jobs.items[family->jobs.count - 1]->damaged = true;
    }
    family->sweep->jobs = family->jobs;
    if (!family->jobs.count)
        add_advice(complain(&scope, W_EMPTY_SWEEP, statement->header, "this sweep makes no job"),
                   "check for an empty list, or a range that ends below its start");
}

static void make_family(Family *family, Map *by_name)
{
    const Scope *scope = &family->declaration->scope;
    const Statement *statement = family->declaration->statement;
    const Family *earlier = map_get(by_name, statement->name.text);
    if (earlier) {
        const Declaration *first = earlier->declaration;
        reject_redeclaration(scope, E_DUPLICATE_JOB, "job", statement->name,
                             here(&first->scope, first->statement->name.span));
    } else {
        map_put(scope->scratch, by_name, statement->name.text, family);
    }
    family->is_broken = statement->kind == STATEMENT_BROKEN;
    if (!family->is_broken && statement->arguments.count)
        make_sweep(family);
    else if (!family->is_broken && reserve_jobs(scope, statement->name.span, 1))
        add_job(scope, family, statement->name.text);
}

static void evaluate_family(const Family *family, const Map *by_name)
{
    Scope scope = family->declaration->scope;
    EACH (job, family->jobs) {
        if (family->sweep) {
            scope.origin = (*job)->span.origin;
            scope.lexical.bindings = ((const Frame *)scope.origin)->values;
        }
        if (!scope.evaluator->halted)
            evaluate_job(&scope, family->declaration->statement->body, *job, by_name);
    }
}

Jobs evaluate_jobs(Evaluator *evaluator, const Declarations *declarations, Job *batch)
{
    Jobs jobs = {0};
    Map by_name = {0};
    Family *families = arena_alloc(evaluator->arena, declarations->count * sizeof *families);
    for (uint32_t i = 0; i < declarations->count && !evaluator->halted; i++) {
        families[i].declaration = &declarations->items[i];
        make_family(&families[i], &by_name);
        EACH (job, families[i].jobs) {
            (*job)->position = jobs.count;
            (*job)->batch = batch;
            PUSH(evaluator->arena, jobs, *job);
        }
    }
    for (uint32_t i = 0; i < declarations->count && !evaluator->halted; i++)
        evaluate_family(&families[i], &by_name);
    return jobs;
}
