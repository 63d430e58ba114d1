/* `after`, `not-before` and `dependency`. */
#include <string.h>

#include "compiler/base/json.h"
#include "compiler/base/limits.h"
#include "compiler/eval/expression.h"
#include "compiler/eval/setting.h"

static bool reserve_dependencies(const Scope *scope, Span span, size_t count)
{
    scope->evaluator->dependencies += count;
    if (scope->evaluator->dependencies > MAX_DEPENDENCIES)
        pass_limit(scope, span, "a program may have at most 1,000,000 dependencies",
                   "let one job wait for the whole sweep, and the others wait for that job");
    return !scope->evaluator->halted;
}

static void add_dependency(const Scope *scope, Place *place, Dependency dependency)
{
    /* The batch has waited already, and its own scheduler does not know the jobs outside it. */
    if (scope->in_defaults && place->draft->job->batch)
        return;
    dependency.span = here(scope, dependency.span);
    if (reserve_dependencies(scope, dependency.span, 1))
        PUSH(scope->evaluator->arena, place->draft->job->dependencies, dependency);
}

static const char *scheme_of(const Scope *scope, Word condition)
{
    static const char *const schemes[][2] = {
        {"any", "afterany"}, {"failed", "afternotok"}, {"started", "after"}, {"ready", "ready"}};
    if (!condition.text)
        return "afterok";
    Nearest nearest = {.word = condition.text};
    for (size_t i = 0; i < LENGTH_OF(schemes); i++) {
        if (same_text(schemes[i][0], condition.text))
            return schemes[i][1];
        nearest_offer(&nearest, schemes[i][0]);
    }
    Diagnostic *unknown = complain(scope, E_FORM, condition.span, "unknown condition `%s`", condition.text);
    add_suggestion(unknown, condition.span, nearest.best);
    if (!nearest.best)
        add_advice(unknown,
                   "write `after a, b` for success, or `after any`, `after failed` or `after started`");
    return NULL;
}

static Family *find_family(const Scope *scope, const Draft *draft, Word name)
{
    name.text = arena_strndup(scope->scratch, name.text, strcspn(name.text, "."));
    name.span.end = name.span.start + (uint32_t)strlen(name.text);
    Family *family = map_get(draft->siblings, name.text);
    Diagnostic *unknown = family || scope->module->incomplete
                              ? NULL
                              : complain(scope, E_UNKNOWN_JOB, name.span, "unknown job `%s`", name.text);
    if (!unknown)
        return family;
    Nearest nearest = {.word = name.text};
    EACH (entry, draft->siblings->entries)
        if (!same_text(entry->key, draft->job->id))
            nearest_offer(&nearest, entry->key);
    add_suggestion(unknown, name.span, nearest.best);
    if (!nearest.best)
        add_advice(unknown,
                   draft->job->batch
                       ? "a job in a batch can wait only for the others in it; let the batch wait instead"
                       : "declare the job, or put the id of one already submitted in quotes");
    return NULL;
}

static void wait_for_jobs(const Scope *scope, const Expr *target, const char *scheme, Place *place)
{
    const Draft *draft = place->draft;
    /* A default's names are those of the program's jobs, and it does not make one of them wait for itself. */
    if (scope->in_defaults && (!draft->siblings || draft->job->batch))
        return;
    Family *family = find_family(scope, draft, target->name);
    if (family && scope->in_defaults && family->jobs.count &&
        (family->sweep ? family->sweep == draft->job->sweep : family->jobs.items[0] == draft->job))
        return;
    const Jobs *jobs = family ? find_members(scope, target, family) : NULL;
    for (uint32_t i = 0; jobs && scheme && i < jobs->count; i++)
        add_dependency(
            scope, place,
            (Dependency){
                .scheme = scheme, .value = jobs->items[i]->id, .job = jobs->items[i], .span = target->span});
}

static void wait_for(const Scope *scope, const Expr *target, const char *scheme, Place *place)
{
    bool is_named = target->kind == EXPR_NAME || target->kind == EXPR_CALL;
    if (same_text(scheme, "ready") && !(is_named && place->draft->job->batch)) {
        add_advice(
            complain(scope, E_SERVICE, target->span, "`after ready` is only for jobs inside one batch"),
            "put both jobs in `batch NAME { ... }`, or wait with `after started`");
        return;
    }
    if (is_named) {
        wait_for_jobs(scope, target, scheme, place);
        return;
    }
    const char *id = evaluate_string(scope, target);
    if (id && !*id)
        add_advice(complain(scope, E_BAD_VALUE, target->span, "this job id is empty"),
                   "put the statement in an `if`");
    else if (id && scheme)
        add_dependency(scope, place, (Dependency){.scheme = scheme, .value = id, .span = target->span});
}

void evaluate_after(const Scope *scope, const Statement *statement, Place *place)
{
    const char *scheme = scheme_of(scope, statement->name);
    EACH (target, statement->arguments)
        wait_for(scope, *target, scheme, place);
}

void apply_not_before(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const Expr *argument = statement->arguments.items[0];
    Value seconds = {.kind = VALUE_DECIMAL};
    if (evaluate_time(scope, argument, setting, &seconds.decimal))
        add_dependency(scope, place,
                       (Dependency){.scheme = "begin-time",
                                    .value = value_text(scope, argument->span, seconds),
                                    .span = statement->header});
}

/* Returns the fault, or NULL. */
static const char *read_keys(char *query, json_t *keys)
{
    for (char *pair; (pair = strsep(&query, "&;"));) {
        const char *key = strsep(&pair, "=");
        if (!pair || !*key)
            return "what follows the `?` is not KEY=VALUE";
        if (json_object_get(keys, key) || same_text(key, "scheme") || same_text(key, "value"))
            return "a key is given twice";
        if (same_text(key, "type") && !same_text(pair, "in") && !same_text(pair, "out") &&
            !same_text(pair, "inout"))
            return "its type is not `in`, `out` or `inout`";
        if (same_text(key, "scope") && !same_text(pair, "user") && !same_text(pair, "global"))
            return "its scope is not `user` or `global`";
        json_object_set_new(keys, key, json_string(pair));
    }
    return NULL;
}

void apply_dependency(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Arena *arena = scope->evaluator->arena;
    const Expr *argument = statement->arguments.items[0];
    const char *text = evaluate_string(scope, argument);
    if (!text)
        return;
    char *rest = arena_strdup(arena, text);
    Dependency dependency = {.scheme = strsep(&rest, ":"), .span = statement->header};
    dependency.value = strsep(&rest, "?");
    const char *fault =
        *dependency.scheme && dependency.value && *dependency.value ? NULL : "it is not SCHEME:VALUE";
    if (!fault && rest && spend(scope, argument->span, 32 + strlen(rest) * 4))
        fault = read_keys(rest, dependency.keys = json_owned_by(arena, json_object()));
    if (fault)
        add_advice(complain(scope, E_BAD_VALUE, argument->span, "bad dependency: %s", fault), "write `%s`",
                   setting->form.usage);
    else
        add_dependency(scope, place, dependency);
}
