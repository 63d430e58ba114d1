/* The statements that stand outside every job. */
#include "compiler/eval/binding.h"
#include "compiler/eval/draft.h"
#include "compiler/eval/module.h"
#include "compiler/eval/setting.h"
#include "compiler/eval/walk.h"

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
    if (declared_name(scope, statement,
                      (Form){"reservation NAME { ... }", PART_ARGUMENT | PART_BLOCK, PART_BLOCK})
            .text)
        PUSH(scope->evaluator->arena, scope->home->reservations,
             (Declaration){.statement = statement, .scope = *scope});
    else
        scope->module->incomplete = true;
}

static const struct {
    const char *word;
    void (*declare)(Scope *scope, const Statement *statement);
    bool suits_template;
} declarations[] = {
    {"type", declare_type, false},         {"subsystem", declare_subsystem, false},
    {"use", evaluate_use, false},          {"param", declare_param, false},
    {"template", declare_template, false}, {"defaults", declare_defaults, true},
    {"cluster", declare_cluster, true},    {"reservation", declare_reservation, true},
};

bool is_declaration_word(const char *word)
{
    for (size_t i = 0; i < LENGTH_OF(declarations); i++)
        if (same_text(declarations[i].word, word))
            return true;
    return false;
}

static void reject_statement(Scope *scope, const Statement *statement)
{
    Word head = statement->head;
    if (statement->kind != STATEMENT_PLAIN || setting_named(head.text) ||
        module_find(scope, NAMES_TYPES, head)) {
        add_advice(
            complain(scope, E_MISPLACED, head.span, "`%s` cannot stand outside a job", head.text), "%s",
            setting_named(head.text) ? "put it in `job NAME { ... }`, or in `defaults { ... }` for all jobs"
                                     : "put it in `job NAME { ... }`");
        return;
    }
    Nearest nearest = {.word = head.text};
    static const char *const keywords[] = {"job", "batch", "let"};
    for (size_t i = 0; i < LENGTH_OF(keywords); i++)
        nearest_offer(&nearest, keywords[i]);
    for (size_t i = 0; i < LENGTH_OF(declarations); i++)
        nearest_offer(&nearest, declarations[i].word);
    Diagnostic *unknown = complain(scope, E_UNKNOWN_WORD, head.span, "unknown declaration `%s`", head.text);
    add_suggestion(unknown, head.span, nearest.best);
    if (!nearest.best)
        add_advice(unknown, "a program is made of jobs: `job NAME { ... }`");
    scope->module->incomplete |= nearest.best != NULL;
}

static void declare(Scope *scope, const Statement *statement, void *context)
{
    (void)context;
    if (declares_job(statement)) {
        PUSH(scope->evaluator->arena, scope->home->jobs,
             (Declaration){.statement = statement, .scope = *scope});
        return;
    }
    for (size_t i = 0; i < LENGTH_OF(declarations); i++) {
        if (same_text(declarations[i].word, statement->head.text)) {
            if (scope->is_top_level || declarations[i].suits_template)
                declarations[i].declare(scope, statement);
            else
                add_advice(complain(scope, E_MISPLACED, statement->head.span,
                                    "`%s` cannot stand in a template", statement->head.text),
                           "move it to the top of the file");
            return;
        }
    }
    reject_statement(scope, statement);
}

static void lose(Scope *scope, const Statement *broken, void *context)
{
    (void)context;
    if (broken && declares_job(broken))
        PUSH(scope->evaluator->arena, scope->home->jobs, (Declaration){.statement = broken, .scope = *scope});
    else if (broken && broken->name.text && same_text(broken->head.text, "template"))
        declare_template(scope, broken);
    else if (!broken || is_declaration_word(broken->head.text))
        scope->module->incomplete = true;
}

void declare_all(Scope *scope, const Block *block)
{
    /* A call at the top level may come before its template. */
    EACH (statement, block->statements)
        if ((*statement)->kind == STATEMENT_TEMPLATE)
            declare_template(scope, *statement);
    walk_block(scope, block, &(Walker){declare, lose, NULL});
    EACH (type, scope->module->types)
        define_type(type);
}
