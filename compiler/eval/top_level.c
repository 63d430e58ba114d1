/* The statements that stand outside every job. */
#include "compiler/eval/module.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/binding.h"
#include "compiler/eval/walk.h"

static void declare_job(Scope *scope, const Statement *statement)
{
    PUSH(scope->evaluator->arena, scope->home->jobs, (Declaration){.statement = statement, .scope = *scope});
}

static void declare_defaults(Scope *scope, const Statement *statement)
{
    if (check_form(scope, statement, (Form){"defaults { ... }", PART_BLOCK, PART_BLOCK}))
        PUSH(scope->evaluator->arena, scope->home->defaults,
             (Declaration){.statement = statement, .scope = *scope});
}

static void declare_cluster(Scope *scope, const Statement *statement)
{
    Word name = declared_name(scope, statement,
                              (Form){"cluster NAME { ... }", PART_ARGUMENT | PART_BLOCK, PART_BLOCK});
    EACH (earlier, scope->home->clusters) {
        Word first = earlier->statement->arguments.items[0]->name;
        if (same_text(first.text, name.text)) {
            reject_redeclaration(scope, E_DUPLICATE_NAME, "cluster", name, first.span);
            return;
        }
    }
    if (name.text && spend(scope, name.span, scope->home->clusters.count))
        PUSH(scope->evaluator->arena, scope->home->clusters,
             (Declaration){.statement = statement, .scope = *scope});
}

static void declare_reservation(Scope *scope, const Statement *statement)
{
    Form form = {"reservation NAME { ... }", PART_ARGUMENT | PART_BLOCK, PART_BLOCK};
    if (declared_name(scope, statement, form).text)
        PUSH(scope->evaluator->arena, scope->home->reservations,
             (Declaration){.statement = statement, .scope = *scope});
    else
        scope->module->incomplete = true;
}

/* By the namespace of what is declared. */
static void (*const declarers[NAMESPACE_COUNT + 1])(Scope *scope, const Statement *statement) = {
    [NAMES_VALUES] = declare_param,       [NAMES_TEMPLATES] = declare_template,
    [NAMES_TYPES] = declare_type,         [NAMES_SUBSYSTEMS] = declare_subsystem,
    [NAMES_JOBS] = declare_job,           [NAMES_RESERVATIONS] = declare_reservation,
    [NAMES_CLUSTERS] = declare_cluster,   [NAMES_MODULES] = evaluate_use,
    [NAMESPACE_COUNT] = declare_defaults,
};

static void reject_statement(Scope *scope, const Statement *statement)
{
    Word head = statement->head;
    if (statement->kind != STATEMENT_PLAIN || setting_named(head.text) ||
        find_name(scope, NAMES_TYPES, head)) {
        add_advice(
            complain(scope, E_MISPLACED, head.span, "`%s` cannot stand outside a job", head.text), "%s",
            setting_named(head.text) ? "put it in `job NAME { ... }`, or in `defaults { ... }` for all jobs"
                                     : "put it in `job NAME { ... }`");
        return;
    }
    Nearest nearest = {.word = head.text};
    for (size_t i = 0; declaration_word_at(i); i++)
        nearest_offer(&nearest, declaration_word_at(i)->word);
    Diagnostic *unknown = complain(scope, E_UNKNOWN_WORD, head.span, "unknown declaration `%s`", head.text);
    suggest_or_advise(unknown, head.span, nearest.best, "a program is made of jobs: `job NAME { ... }`");
    scope->module->incomplete |= nearest.best != NULL;
}

static void declare(Scope *scope, const Statement *statement, void *context)
{
    (void)context;
    const DeclarationWord *word = declaration_word_of(statement);
    if (!word)
        reject_statement(scope, statement);
    else if (scope->lexical.is_top_level || word->nesting != AT_TOP_LEVEL)
        declarers[word->names](scope, statement);
    else
        add_advice(
            complain(scope, E_MISPLACED, statement->head.span, "`%s` cannot stand in a template", word->word),
            "move it to the top of the file");
}

static void lose(Scope *scope, const Statement *broken, void *context)
{
    (void)context;
    if (broken && declares_job(broken))
        declare_job(scope, broken);
    else if (broken && broken->name.text && same_text(broken->head.text, "template"))
        declare_template(scope, broken);
    else if (!broken || is_declaration_word(broken->head.text))
        scope->module->incomplete = true;
}

void declare_all(Scope *scope, const Block *block)
{
    EACH (statement, block->statements)
        if (is_hoisted(*statement))
            declare_template(scope, *statement);
    walk_statements(scope, block, &(Walker){declare, lose, NULL});
    EACH (type, scope->home->types)
        define_type(type);
}
