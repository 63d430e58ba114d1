/* `type` and `subsystem` declarations. */
#include "compiler/eval/form.h"
#include "compiler/eval/module.h"

static const char type_usage[] = "type NAME { within TYPE, ...; pool bytes; subsystem NAME }";

const Type *find_type(const Scope *scope, Word name)
{
    const Type *type = find_name(scope, NAMES_TYPES, name);
    if (!type && !scope->module->incomplete)
        suggest_name(scope, complain(scope, E_UNKNOWN_TYPE, name.span, "unknown type `%s`", name.text),
                     NAMES_TYPES, name, "declare it with `type`");
    return type;
}

const Subsystem *find_subsystem(const Scope *scope, Word name)
{
    const Subsystem *subsystem = find_name(scope, NAMES_SUBSYSTEMS, name);
    if (!subsystem && !scope->module->incomplete)
        suggest_name(scope,
                     complain(scope, E_UNKNOWN_SUBSYSTEM, name.span, "unknown subsystem `%s`", name.text),
                     NAMES_SUBSYSTEMS, name, "declare it with `subsystem`");
    return subsystem;
}

void declare_type(Scope *scope, const Statement *statement)
{
    Word name =
        declared_name(scope, statement, (Form){type_usage, PART_ARGUMENT | PART_BLOCK, PART_ARGUMENT});
    if (!name.text)
        return;
    Evaluator *evaluator = scope->evaluator;
    const Type *earlier = find_clash(scope, NAMES_TYPES, name.text);
    if (earlier) {
        reject_redeclaration(scope, E_DUPLICATE_NAME, "type", name, earlier->span);
        return;
    }
    Type *type = type_new(evaluator->arena, name.text);
    type->span = here(scope, name.span);
    scope_declare(evaluator->arena, &scope->lexical, NAMES_TYPES, name.text, type);
    PUSH(evaluator->arena, scope->home->types, (Declaration){.statement = statement, .scope = *scope});
}

static void define_within(const Scope *scope, const Statement *statement, Type *type)
{
    if (!check_form(scope, statement, (Form){"within TYPE, ...", PART_ARGUMENTS, PART_ARGUMENTS}))
        return;
    EACH (argument, statement->arguments) {
        const Type *outer = bare_name(*argument) ? find_type(scope, (*argument)->name) : NULL;
        if (outer)
            PUSH(scope->evaluator->arena, type->within, outer);
        else if (!bare_name(*argument))
            reject_form(scope, statement, "within TYPE, ...");
    }
}

static void define_pool(const Scope *scope, const Statement *statement, Type *type)
{
    static const struct {
        const char *word;
        Dimension dimension;
    } measures[] = {{"bytes", DIMENSION_BYTES},
                    {"watts", DIMENSION_POWER},
                    {"power", DIMENSION_POWER},
                    {"bps", DIMENSION_RATE},
                    {"bandwidth", DIMENSION_RATE}};
    static const char usage[] = "pool [bytes | watts | bps]";
    type->is_pool = true;
    if (!check_form(scope, statement, (Form){usage, PART_ARGUMENT, 0}) || !statement->arguments.count)
        return;
    for (size_t i = 0; i < LENGTH_OF(measures); i++)
        if (same_text(measures[i].word, bare_name(statement->arguments.items[0])))
            type->dimension = measures[i].dimension;
    if (!type->dimension)
        reject_form(scope, statement, usage);
}

static void define_subsystem(const Scope *scope, const Statement *statement, Type *type)
{
    Word name = declared_name(scope, statement, (Form){"subsystem NAME", PART_ARGUMENT, PART_ARGUMENT});
    if (name.text)
        type->subsystem = find_subsystem(scope, name);
}

void define_type(const Declaration *declaration)
{
    const Scope *scope = &declaration->scope;
    const Statement *statement = declaration->statement;
    Type *type = map_get(&scope->module->names[NAMES_TYPES], statement->arguments.items[0]->name.text);
    if (!statement->body)
        return;
    EACH (item, statement->body->statements) {
        const Statement *part = *item;
        const char *word = part->head.text;
        if (part->kind == STATEMENT_BROKEN)
            continue;
        if ((same_text(word, "pool") && type->is_pool) || (same_text(word, "subsystem") && type->subsystem))
            add_advice(complain(scope, E_DUPLICATE_SETTING, part->header, "duplicate setting `%s`", word),
                       "remove one");
        else if (same_text(word, "within"))
            define_within(scope, part, type);
        else if (same_text(word, "pool"))
            define_pool(scope, part, type);
        else if (same_text(word, "subsystem"))
            define_subsystem(scope, part, type);
        else
            add_advice(complain(scope, E_MISPLACED, part->head.span, "`%s` cannot stand in a type", word),
                       "write `%s`", type_usage);
    }
}

void declare_subsystem(Scope *scope, const Statement *statement)
{
    static const char usage[] = "subsystem NAME [{ flow }]";
    Word name = declared_name(scope, statement, (Form){usage, PART_ARGUMENT | PART_BLOCK, PART_ARGUMENT});
    const Subsystem *earlier = name.text ? find_clash(scope, NAMES_SUBSYSTEMS, name.text) : NULL;
    if (earlier)
        reject_redeclaration(scope, E_DUPLICATE_NAME, "subsystem", name, earlier->span);
    if (!name.text || earlier)
        return;
    Subsystem *subsystem = NEW(scope->evaluator->arena, Subsystem);
    *subsystem = (Subsystem){.name = name.text, .span = here(scope, name.span)};
    scope_declare(scope->evaluator->arena, &scope->lexical, NAMES_SUBSYSTEMS, name.text, subsystem);
    if (!statement->body)
        return;
    EACH (part, statement->body->statements) {
        if ((*part)->kind == STATEMENT_PLAIN && same_text((*part)->head.text, "flow"))
            subsystem->is_flow = check_form(scope, *part, (Form){"flow", 0, 0});
        else if ((*part)->kind != STATEMENT_BROKEN)
            add_advice(complain(scope, E_MISPLACED, (*part)->head.span, "`%s` cannot stand in a subsystem",
                                (*part)->head.text),
                       "write `%s`", usage);
    }
}
