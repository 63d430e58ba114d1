/* `run`, and the statements that say how a command becomes tasks. */
#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

/* Writing out one member of a range takes about as long as this many steps of an expression. */
enum { STEPS_PER_RANGE_MEMBER = 12 };

bool begin_command(const Scope *scope, const Statement *statement, Place *place)
{
    if (place->task.span.origin) {
        Diagnostic *second = complain(scope, E_DUPLICATE_SETTING, statement->header,
                                      "duplicate command: this block already has a task");
        add_note_at(second, place->task.span, "the first is here");
        add_advice(
            second,
            "to run one after the other use a `script`; to run both at once put each in `task { ... }`");
        return false;
    }
    place->task.span = here(scope, statement->header);
    PUSH(&place->draft->scratch, place->draft->commands, place);
    return true;
}

static void add_argument(const Scope *scope, const Expr *word, Value value, Strings *command)
{
    const char *text = value_text(scope, word->span, value);
    if (!text || !spend(scope, word->span, value_weight(string_value(text))))
        return;
    if (strstr(text, "{{"))
        add_advice(complain(scope, W_FLUX_TEMPLATE, word->span, "Flux would expand the `{{` in this word"),
                   "pass it through `env` or a `script` if it is meant as it is");
    PUSH(scope->evaluator->arena, *command, text);
}

static void add_word(const Scope *scope, const Expr *word, Strings *command)
{
    bool is_lone = word->kind == EXPR_WORD && word->operands.count == 1;
    Value value = evaluate_expr(scope, is_lone ? word->operands.items[0] : word);
    if (!value_is_sequence(value) || value.is_json) {
        add_argument(scope, word, value, command);
        return;
    }
    uint64_t length = sequence_length(value);
    if (length > MAX_MEMBERS)
        pass_limit(scope, word->span, "a list may have at most 2^24 members",
                   "pass the ends of the range instead");
    else if (value.kind == VALUE_RANGE)
        spend(scope, word->span, length * STEPS_PER_RANGE_MEMBER);
    for (uint64_t i = 0; i < length && !scope->evaluator->halted; i++)
        add_argument(scope, word, sequence_at(value, i), command);
}

/* `run A=1 app` would look for a program called `A=1`. */
static bool sets_variable(const char *program)
{
    size_t name = strspn(program, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    return name && program[name] == '=';
}

void evaluate_run(const Scope *scope, const Statement *statement, Place *place)
{
    Evaluator *evaluator = scope->evaluator;
    size_t earlier_values = evaluator->error_values;
    uint32_t words = statement->arguments.count;
    Strings command = {arena_alloc(evaluator->arena, words * sizeof(char *)), 0, words};
    EACH (word, statement->arguments)
        add_word(scope, *word, &command);
    if (!begin_command(scope, statement, place) || evaluator->error_values > earlier_values)
        return;
    place->task.command = command;
    if (!command.count || !*command.items[0]) {
        add_advice(complain(scope, E_FORM, statement->header, "`run` has no program"),
                   "write `run PROGRAM ARGUMENT...`");
        return;
    }
    const Expr *program = statement->arguments.items[0];
    if (program->kind == EXPR_WORD && program->operands.items[0]->kind == EXPR_PIECE &&
        sets_variable(command.items[0]))
        add_advice(complain(scope, E_SHELL_SYNTAX, program->span,
                            "setting a variable before a command needs a shell"),
                   "write `env NAME = VALUE`, or use a `script`");
}

void apply_task(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    (void)setting;
    Place *task = place_new(place->draft, place->resource);
    task->is_task = true;
    evaluate_body(scope, statement->body, task);
    if (!task->task.span.origin && !place->draft->may_lack_task) {
        add_advice(complain(scope, E_NO_TASK, statement->header, "this task has no command"),
                   "add a `run` or a `script`");
        place->draft->may_lack_task = true;
    }
}

void apply_tasks(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    TaskCount count = {.kind = TASKS_TOTAL, .span = here(scope, statement->header)};
    bool valid = evaluate_positive(scope, statement->arguments.items[0], &count.number);
    if (same_text(statement->phrase.text, "per") && bare_name(statement->phrase_value)) {
        const Type *type = find_type(scope, statement->phrase_value->name);
        if (!type)
            return;
        count.kind = type->role == ROLE_SLOT ? TASKS_PER_SLOT : TASKS_PER_RESOURCE;
        count.per_type = type->role == ROLE_SLOT ? NULL : type->name;
        count.per_count = count.per_type ? count.number : 0;
    } else if (statement->phrase.text &&
               (!same_text(statement->phrase.text, "total") || statement->phrase_value)) {
        reject_phrase(scope, statement, setting->form.usage);
        return;
    }
    Text whole = {0};
    text_add_integer(&whole, count.number);
    text_add(&whole, count.per_type ? count.per_type : count.kind == TASKS_TOTAL ? "" : "slot");
    Value written = string_value(text_finish(&whole, scope->scratch));
    if (valid && claim(scope, place, setting->name, statement->header, written))
        place->task.count = count;
}

void apply_distribution(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const char *text = evaluate_string(scope, statement->arguments.items[0]);
    if (text && claim(scope, place, setting->name, statement->header, string_value(text)))
        place->task.distribution = (TextSetting){text, here(scope, statement->header)};
}
