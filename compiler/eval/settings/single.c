/* Settings that give the whole job a value. */

#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"
#include "compiler/ir/signal.h"
#include "compiler/ir/total.h"
#include "compiler/syntax/constraint.h"

void apply_text(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const char *text = evaluate_string(scope, statement->arguments.items[0]);
    if (text && !*text)
        add_advice(complain(scope, E_BAD_VALUE, statement->header, "`%s` is empty", setting->name),
                   "leave the statement out, or put it in an `if`");
    else if (text && claim(scope, place, setting->name, statement->header, string_value(text)))
        *(TextSetting *)((char *)place->draft->job + setting->field) =
            (TextSetting){text, here(scope, statement->header)};
}

void apply_path(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    warn_of_tilde(scope, statement->arguments.items[0]);
    apply_text(scope, statement, place, setting);
}

void apply_output(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    warn_of_slurm_patterns(scope, statement->arguments.items[0]);
    apply_path(scope, statement, place, setting);
}

void apply_duration(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const Expr *argument = statement->arguments.items[0];
    double seconds = 0;
    if (!means_unlimited(bare_name(argument))) {
        if (!evaluate_seconds(scope, argument, &seconds))
            return;
        if (seconds == 0)
            add_fix(
                complain(scope, E_BAD_VALUE, argument->span, "a duration of zero would be read as no limit"),
                literal_span(argument), "unlimited", "write `unlimited` if that is meant");
    }
    /* A default is no reason to refuse a job: it just ends with its batch. */
    const Job *timed = job_timed_batch(place->draft->job);
    if (scope->in_defaults && timed && seconds > timed->duration.seconds)
        seconds = 0;
    if (claim(scope, place, setting->name, statement->header, decimal_value(seconds)))
        place->draft->job->duration = (TimeSetting){seconds, here(scope, statement->header)};
}

void apply_preemption(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    double seconds;
    if (evaluate_seconds(scope, statement->arguments.items[0], &seconds) &&
        claim(scope, place, setting->name, statement->header, decimal_value(seconds)))
        place->draft->job->preemptible_after = (TimeSetting){seconds, here(scope, statement->header)};
}

void apply_inheritance(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    bool inherits;
    if (evaluate_boolean(scope, statement->arguments.items[0], &inherits) &&
        claim(scope, place, setting->name, statement->header, boolean_value(inherits)))
        place->draft->job->clean_environment = inherits ? (Span){0} : here(scope, statement->header);
}

static bool find_signal(const Scope *scope, const Expr *expr, Signal *found)
{
    const char *name = evaluate_string(scope, expr);
    if (!name)
        return false;
    Nearest nearest = {.word = starts_with(name, "SIG") ? name + 3 : name};
    for (size_t i = 0; signal_at(i); i++) {
        *found = *signal_at(i);
        if (same_text(found->name, nearest.word))
            return true;
        nearest_offer(&nearest, found->name);
    }
    Diagnostic *unknown = complain(scope, E_BAD_VALUE, expr->span, "unknown signal `%s`", name);
    if (nearest.best)
        add_suggestion(unknown, literal_span(expr), arena_printf(scope->scratch, "\"%s\"", nearest.best));
    else
        add_advice(unknown, "name one such as \"USR1\" or \"TERM\"");
    return false;
}

void apply_signal(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Signal signal = {0};
    bool is_known = find_signal(scope, statement->arguments.items[0], &signal);
    if (!evaluate_seconds(scope, statement->arguments.items[1], &signal.before.seconds) || !is_known)
        return;
    signal.before.span = here(scope, statement->header);
    Value both = string_value(arena_printf(scope->scratch, "%s %a", signal.name, signal.before.seconds));
    if (claim(scope, place, setting->name, statement->header, both))
        place->draft->job->signal = signal;
}

void apply_require(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Evaluator *evaluator = scope->evaluator;
    const Expr *argument = statement->arguments.items[0];
    const char *query = evaluate_string(scope, argument), *fault = NULL;
    if (!query || !spend(scope, argument->span, value_weight(string_value(query))))
        return;
    json_t *constraint = map_get(&evaluator->constraints, query);
    /* Parsing is dear, and its memory is jansson's and not the arena's. */
    if (!constraint && spend(scope, argument->span, value_weight(string_value(query)) * 256))
        constraint = constraint_parse(evaluator->arena, query, &fault);
    if (!constraint) {
        add_advice(complain(scope, E_CONSTRAINT, argument->span, "bad constraint: %s", fault ? fault : ""),
                   "write it like `%s`", setting->form.usage);
        return;
    }
    map_put(evaluator->arena, &evaluator->constraints, query, constraint);
    PUSH(evaluator->arena, place->draft->job->requirements,
         (Requirement){constraint, here(scope, statement->header)});
}

void apply_option(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    static const char *const targets[] = {"flux",       "slurm",       "slurm-request", "srun",
                                          "kubernetes", "minicluster", "aws-batch",     "google-batch"};
    const Expr *target = statement->arguments.items[0];
    const char *text = evaluate_string(scope, statement->arguments.items[1]);
    Nearest nearest = {.word = bare_name(target)};
    if (!nearest.word) {
        reject_form(scope, statement, setting->form.usage);
        return;
    }
    for (size_t i = 0; i < LENGTH_OF(targets); i++)
        nearest_offer(&nearest, targets[i]);
    if (!same_text(nearest.best, nearest.word)) {
        Diagnostic *unknown = complain(scope, E_BAD_VALUE, target->span, "unknown target `%s`", nearest.word);
        add_suggestion(unknown, target->span, nearest.best);
        add_advice(unknown, "options go to flux, slurm, slurm-request, srun, kubernetes, minicluster, "
                            "aws-batch or google-batch");
    } else if (text) {
        PUSH(scope->evaluator->arena, place->draft->job->options,
             (Option){nearest.word, text, here(scope, statement->header)});
    }
}
