/* The settings that give a job its software. */
#include <string.h>

#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

/* Bash would take each carriage return for a part of the line's last word. */
static const char *with_plain_line_ends(const Scope *scope, const char *text)
{
    if (!strstr(text, "\r\n"))
        return text;
    Text plain = {0};
    for (; *text; text++)
        text_add_repeated(&plain, *text, !starts_with(text, "\r\n"));
    return text_finish(&plain, scope->evaluator->arena);
}

void apply_setup(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    if (statement->document && statement->arguments.count) {
        reject_form(scope, statement, setting->form.usage);
        return;
    }
    Scope shell = *scope;
    shell.shell_text = true;
    const char *text = statement->document ? statement->document->text
                                           : evaluate_string(&shell, statement->arguments.items[0]);
    if (!text || !*text || !spend(scope, statement->header, value_weight(string_value(text))))
        return;
    if (statement->document)
        warn_of_insertion(scope, statement->document);
    PUSH(scope->evaluator->arena, place->draft->job->setups,
         (Setup){statement->document ? with_plain_line_ends(scope, text) : text, scope->in_defaults,
                 here(scope, statement->header)});
}

void apply_container_command(const Scope *scope, const Statement *statement, Place *place,
                             const Setting *setting)
{
    const Expr *argument = statement->arguments.items[0];
    Value list = evaluate_expr(scope, argument);
    if (list.kind != VALUE_LIST) {
        reject_value(scope, argument, list, "a list");
        return;
    }
    Strings words = {0};
    for (uint64_t i = 0; i < sequence_length(list); i++) {
        const char *word = value_text(scope, argument->span, sequence_at(list, i));
        if (!word || !spend(scope, argument->span, value_weight(string_value(word))))
            return;
        PUSH(scope->evaluator->arena, words, word);
    }
    if (!words.count || !*words.items[0])
        add_advice(complain(scope, E_BAD_VALUE, argument->span, "`%s` has no program", setting->name),
                   "write it like `%s`", setting->form.usage);
    else if (claim(scope, place, setting->name, statement->header, list))
        place->draft->job->container_command = (ContainerCommand){words, here(scope, statement->header)};
}
