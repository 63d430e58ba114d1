/* The settings of a reservation, and the `within` that puts a job in one. */
#include "compiler/base/timestamp.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

bool evaluate_time(const Scope *scope, const Expr *expr, const Setting *setting, double *seconds)
{
    const char *text = evaluate_string(scope, expr), *fault = text ? timestamp_parse(text, seconds) : NULL;
    if (fault)
        add_advice(complain(scope, E_TIME, expr->span, "bad time: %s", fault), "write it like `%s`",
                   setting->form.usage);
    return text && !fault;
}

static Window *window_of(const Scope *scope, const Statement *statement, const Place *place)
{
    Window *window = place->draft->job->window;
    if (!window)
        add_advice(complain(scope, E_MISPLACED, statement->header, "`%s` is only for a reservation",
                            statement->head.text),
                   "put it in `reservation NAME { ... }`; `not-before` delays a job");
    return window;
}

void apply_start(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Window *window = window_of(scope, statement, place);
    Value seconds = {.kind = VALUE_DECIMAL};
    bool may_start_later = setting->apply == apply_not_before;
    if (!window || !evaluate_time(scope, statement->arguments.items[0], setting, &seconds.decimal))
        return;
    if (window->start.span.origin && window->may_start_later != may_start_later) {
        Diagnostic *both = complain(scope, E_WINDOW, statement->header,
                                    "a reservation has either a `start` or a `not-before`, not both");
        add_note_at(both, window->start.span, "the other is here");
        add_advice(both, "keep `start` for exactly that time, or `not-before` for the earliest from then");
    } else if (claim(scope, place, setting->name, statement->header, seconds)) {
        window->start = (TimeSetting){seconds.decimal, here(scope, statement->header)};
        window->may_start_later = may_start_later;
    }
}

static void add_member(const Scope *scope, const Expr *expr, Value name, Strings *members)
{
    if (name.kind != VALUE_STRING)
        reject_value(scope, expr, name, "a string");
    else if (!*name.string || strpbrk(name.string, ", \t\n"))
        add_advice(
            complain(scope, E_BAD_VALUE, expr->span, "a name cannot be empty, or hold a comma or a blank"),
            "give each its own string: \"alice\", \"bob\"");
    else if (spend(scope, expr->span, members->count) && !strings_contain(members, name.string))
        PUSH(scope->evaluator->arena, *members, name.string);
}

void apply_members(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Window *window = window_of(scope, statement, place);
    if (!window)
        return;
    Strings *members = same_text(setting->name, "users") ? &window->users : &window->groups;
    EACH (argument, statement->arguments) {
        Value value = evaluate_expr(scope, *argument);
        for (uint32_t i = 0; i < (value.kind == VALUE_LIST ? value.list->count : 1); i++)
            add_member(scope, *argument, value.kind == VALUE_LIST ? value.list->items[i] : value, members);
    }
}

static const Job *find_reservation(const Scope *scope, Word name)
{
    const Map *reservations = &scope->evaluator->reservations;
    const Job *found = map_get(reservations, name.text);
    if (found || scope->module->incomplete)
        return found;
    Diagnostic *unknown = complain(scope, E_UNKNOWN_NAME, name.span, "unknown reservation `%s`", name.text);
    Nearest nearest = {.word = name.text};
    EACH (entry, reservations->entries)
        nearest_offer(&nearest, entry->key);
    add_suggestion(unknown, name.span, nearest.best);
    add_advice(unknown, "the name of one that someone else made goes in quotes");
    return NULL;
}

void apply_within(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    Job *job = place->draft->job;
    const Expr *argument = statement->arguments.items[0];
    if (job->batch && !scope->in_defaults)
        add_advice(
            complain(scope, E_MISPLACED, statement->header, "a job inside a batch runs where the batch does"),
            "move `within` to the batch");
    if (job->batch)
        return;
    const Job *own = bare_name(argument) ? find_reservation(scope, argument->name) : NULL;
    const char *name = evaluate_key(scope, argument);
    if (name && !*name)
        add_advice(complain(scope, E_BAD_VALUE, argument->span, "this name is empty"),
                   "put the statement in an `if`");
    else if (name && claim(scope, place, setting->name, statement->header, string_value(name))) {
        job->within = (TextSetting){name, here(scope, statement->header)};
        job->reservation = own;
    }
}

bool suits_reservation(const Scope *scope, const Statement *statement)
{
    static const char *const words[] = {"start",   "not-before", "duration", "users", "groups",
                                        "require", "bank",       "queue",    "option"};
    if (statement->kind != STATEMENT_PLAIN)
        return statement->kind == STATEMENT_VIA;
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (same_text(words[i], statement->head.text))
            return true;
    return !setting_named(statement->head.text) || find_name(scope, NAMES_TYPES, statement->head);
}

void finish_reservation(const Scope *scope, const Draft *draft)
{
    const Job *job = draft->job;
    const char *missing = !job->window->start.span.origin ? "start"
                          : job->duration.seconds == 0    ? "duration"
                                                          : NULL;
    if (missing && !job->damaged)
        add_advice(complain(scope, E_WINDOW,
                            job->duration.span.origin && *missing == 'd' ? job->duration.span : job->span,
                            "reservation `%s` needs a %s`%s`", job->id, *missing == 'd' ? "limited " : "",
                            missing),
                   "write `%s`%s", setting_named(missing)->form.usage,
                   *missing == 's' ? ", or `not-before` for the earliest window from then" : "");
}

void evaluate_reservation(const Declaration *declaration)
{
    const Scope *scope = &declaration->scope;
    Evaluator *evaluator = scope->evaluator;
    Word name = declaration->statement->arguments.items[0]->name;
    const Job *earlier = map_get(&evaluator->reservations, name.text);
    if (earlier) {
        reject_redeclaration(scope, E_DUPLICATE_NAME, "reservation", name, earlier->span);
        return;
    }
    Job *job = NEW(evaluator->arena, Job);
    *job = (Job){.kind = JOB_RESERVATION,
                 .id = name.text,
                 .span = here(scope, name.span),
                 .window = NEW(evaluator->arena, Window),
                 .position = evaluator->reservations.entries.count};
    map_put(evaluator->arena, &evaluator->reservations, name.text, job);
    evaluate_job(scope, declaration->statement->body, job, NULL);
}
