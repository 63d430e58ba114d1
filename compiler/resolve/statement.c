#include "compiler/resolve/statement.h"

#include "runtime/formats/model/queue_keys.h"

static const DeclarationWord words[] = {
    {"job", NAMES_JOBS, IN_BODY, true},
    {"batch", NAMES_JOBS, IN_BODY, true},
    {"let", NAMES_VALUES, IN_BODY, true},
    {"type", NAMES_TYPES, AT_TOP_LEVEL, false},
    {"subsystem", NAMES_SUBSYSTEMS, AT_TOP_LEVEL, false},
    {"use", NAMES_MODULES, AT_TOP_LEVEL, true},
    {"param", NAMES_VALUES, AT_TOP_LEVEL, true},
    {"template", NAMES_TEMPLATES, AT_TOP_LEVEL, true},
    {"defaults", NAMESPACE_COUNT, IN_TEMPLATE, false},
    {"cluster", NAMES_CLUSTERS, IN_TEMPLATE, false},
    {"reservation", NAMES_RESERVATIONS, IN_TEMPLATE, false},
};

const DeclarationWord *declaration_word_at(size_t index)
{
    return index < LENGTH_OF(words) ? &words[index] : NULL;
}

static const DeclarationWord *word_named(const char *word)
{
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (same_text(words[i].word, word))
            return &words[i];
    return NULL;
}

/* After a stray `}` a keyword is read as a plain word. */
const DeclarationWord *declaration_word_of(const Statement *statement)
{
    const DeclarationWord *found = word_named(statement->head.text);
    return found && found->is_keyword && statement->kind == STATEMENT_PLAIN ? NULL : found;
}

bool is_declaration_word(const char *word)
{
    const DeclarationWord *found = word_named(word);
    return found && found->nesting != IN_BODY;
}

bool declares_job(const Statement *statement)
{
    return statement->name.text &&
           (same_text(statement->head.text, "job") || same_text(statement->head.text, "batch"));
}

bool declares_broken_value(const Statement *statement)
{
    return statement->kind == STATEMENT_BROKEN && statement->name.text &&
           (same_text(statement->head.text, "let") || same_text(statement->head.text, "param"));
}

bool is_hoisted(const Statement *statement)
{
    return statement->kind == STATEMENT_TEMPLATE;
}

static OperandRole argument_role(const char *setting, bool is_first)
{
    if (same_text(setting, "within"))
        return OPERAND_RESERVATION;
    if (same_text(setting, "script"))
        return OPERAND_PATH;
    const QueueKey *limit = queue_key_named(setting);
    if (same_text(setting, "duration") || (limit && limit->kind == QUEUE_SECONDS))
        return OPERAND_DURATION;
    bool is_key = same_text(setting, "unset") || (same_text(setting, "option") && is_first);
    return is_key ? OPERAND_KEY : OPERAND_VALUE;
}

void visit_operands(const Statement *statement, const char *setting, OperandVisitor *visit, void *context)
{
    EACH (key, statement->key)
        visit(*key, same_text(statement->head.text, "file") ? OPERAND_VALUE : OPERAND_KEY, context);
    OperandRole usual = statement->kind == STATEMENT_AFTER ? OPERAND_JOB : OPERAND_VALUE;
    EACH (argument, statement->arguments)
        visit(*argument, setting ? argument_role(setting, argument == statement->arguments.items) : usual,
              context);
    if (statement->value)
        visit(statement->value, statement->kind == STATEMENT_VIA ? OPERAND_VIA_TARGET : OPERAND_VALUE,
              context);
    if (statement->phrase_value)
        visit(statement->phrase_value,
              same_text(statement->phrase.text, "per") ? OPERAND_TYPE
              : same_text(setting, "file")             ? OPERAND_PATH
                                                       : OPERAND_VALUE,
              context);
    if (statement->label)
        visit(statement->label, setting || statement->kind == STATEMENT_VIA ? OPERAND_KEY : OPERAND_LABEL,
              context);
    EACH (test, statement->tests) {
        if ((*test)->kind != EXPR_BINARY)
            continue;
        visit((*test)->operands.items[0], OPERAND_KEY, context);
        visit((*test)->operands.items[1], OPERAND_VALUE, context);
    }
}

bool means_unlimited(const char *name)
{
    return same_text(name, "unlimited");
}

Word job_name_in(Arena *arena, Word target)
{
    uint32_t length = (uint32_t)strcspn(target.text, ".");
    target.span.end = target.span.start + length;
    return (Word){arena_strndup(arena, target.text, length), target.span};
}

/* A label hides a type, and a string can only be a label. */
bool via_names_type(const Expr *target, bool is_label)
{
    return !is_label && bare_name(target);
}
