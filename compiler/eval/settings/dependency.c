/* `after`, `not-before` and `dependency`. */
#include <string.h>

#include "compiler/base/json.h"
#include "compiler/base/limits.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

static void add_dependency(const Scope *scope, Place *place, Dependency dependency)
{
    /* The batch has waited already, and its own scheduler does not know the jobs outside it. */
    if (scope->in_defaults && place->draft->job->batch)
        return;
    dependency.span = here(scope, dependency.span);
    if (++scope->evaluator->dependencies > MAX_DEPENDENCIES)
        pass_limit(scope, dependency.span, "a program may have at most 1,000,000 dependencies",
                   "wait for a whole sweep, which counts as one");
    if (!scope->evaluator->halted)
        PUSH(scope->evaluator->arena, place->draft->job->dependencies, dependency);
}

/* DEPENDENCY_OTHER after an error. */
static DependencyKind kind_of(const Scope *scope, Word condition)
{
    Nearest nearest = {.word = condition.text};
    for (DependencyKind kind = AFTER_OK; kind < DEPENDENCY_KINDS; kind++) {
        if (same_text(dependency_rules[kind].condition, condition.text))
            return kind;
        if (dependency_rules[kind].condition)
            nearest_offer(&nearest, dependency_rules[kind].condition);
    }
    Diagnostic *unknown = complain(scope, E_FORM, condition.span, "unknown condition `%s`", condition.text);
    suggest_or_advise(unknown, condition.span, nearest.best,
                      "write `after a, b` for success, or `after any`, `after failed` or `after started`");
    return DEPENDENCY_OTHER;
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
    suggest_or_advise(unknown, name.span, nearest.best,
                      draft->job->batch
                          ? "a job in a batch can wait only for the others in it; let the batch wait instead"
                          : "declare the job, or put the id of one already submitted in quotes");
    return NULL;
}

static void wait_for_jobs(const Scope *scope, const Expr *target, DependencyKind kind, Place *place)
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
    if (!jobs || !jobs->count || kind == DEPENDENCY_OTHER)
        return;
    if (jobs == &family->jobs)
        add_dependency(scope, place, dependency_on(kind, *jobs, target->span));
    else
        EACH (job, *jobs)
            add_dependency(scope, place, dependency_on(kind, (Jobs){job, 1, 1}, target->span));
}

static void wait_for(const Scope *scope, const Expr *target, DependencyKind kind, Place *place)
{
    bool is_named = target->kind == EXPR_NAME || target->kind == EXPR_CALL;
    if (kind == AFTER_READY && !(is_named && place->draft->job->batch)) {
        add_advice(
            complain(scope, E_SERVICE, target->span, "`after ready` is only for jobs inside one batch"),
            "put both jobs in `batch NAME { ... }`, or wait with `after started`");
        return;
    }
    if (is_named) {
        wait_for_jobs(scope, target, kind, place);
        return;
    }
    const char *id = evaluate_string(scope, target);
    if (id && !*id)
        add_advice(complain(scope, E_BAD_VALUE, target->span, "this job id is empty"),
                   "put the statement in an `if`");
    else if (id && kind != DEPENDENCY_OTHER)
        add_dependency(scope, place, (Dependency){.kind = kind, .value = id, .span = target->span});
}

void evaluate_after(const Scope *scope, const Statement *statement, Place *place)
{
    DependencyKind kind = kind_of(scope, statement->name);
    EACH (target, statement->arguments)
        wait_for(scope, *target, kind, place);
}

void apply_not_before(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const Expr *argument = statement->arguments.items[0];
    Value seconds = {.kind = VALUE_DECIMAL};
    if (place->draft->job->window)
        apply_start(scope, statement, place, setting);
    else if (evaluate_time(scope, argument, setting, &seconds.decimal))
        add_dependency(scope, place,
                       (Dependency){.kind = NOT_BEFORE,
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
    const char *scheme = strsep(&rest, ":"), *value = strsep(&rest, "?");
    Dependency dependency = dependency_from(scheme, value, statement->header);
    const char *fault = *scheme && value && *value ? NULL : "it is not SCHEME:VALUE";
    if (!fault && rest && spend(scope, argument->span, 32 + strlen(rest) * 4))
        fault = read_keys(rest, dependency.keys = json_owned_by(arena, json_object()));
    if (fault)
        add_advice(complain(scope, E_BAD_VALUE, argument->span, "bad dependency: %s", fault), "write `%s`",
                   setting->form.usage);
    else
        add_dependency(scope, place, dependency);
}
