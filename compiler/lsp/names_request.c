/* The names in a resource, a setting, a `via` or an `after`. */
#include "compiler/eval/cluster.h"
#include "compiler/eval/expression.h"
#include "compiler/eval/setting.h"
#include "compiler/lsp/names_tables.h"

static bool is_setting(const char *word)
{
    for (size_t i = 0; cluster_word_at(i); i++)
        if (same_text(cluster_word_at(i)->name, word))
            return true;
    return setting_named(word) != NULL;
}

/* Returns the setting that the first word names, or NULL: a type hides a setting. */
static const char *note_head(const Walk *walk)
{
    const Statement *statement = walk->statement;
    const char *word = spelling(walk, statement->head);
    Symbol *type = word ? find_symbol(walk->file, SYMBOL_TYPE, word) : NULL;
    if (!type && is_setting(word))
        return word;
    if (type || statement->kind == STATEMENT_PLAIN)
        note_use(walk, SYMBOL_TYPE, statement->head.span, type);
    return NULL;
}

static void note_argument(const Walk *walk, const char *setting, const Expr *argument)
{
    Names *names = walk->file->names;
    if (same_text(setting, "within") && bare_name(argument))
        PUSH(names->arena, names->withins, note_reference(walk, SYMBOL_RESERVATION, argument->name, NULL));
    else if (same_text(setting, "script"))
        note_embedded(walk, argument);
    else if (same_text(setting, "unset") ||
             (same_text(setting, "option") && argument == walk->statement->arguments.items[0]) ||
             (same_text(setting, "duration") && bare_name(argument) &&
              same_text(spelling(walk, argument->name), "unlimited")))
        note_key(walk, argument);
    else
        note_values(walk, argument);
}

static void note_phrase(const Walk *walk, const char *setting)
{
    const Statement *statement = walk->statement;
    const Expr *value = statement->phrase_value;
    if (same_text(statement->phrase.text, "per") && bare_name(value))
        note_name(walk, SYMBOL_TYPE, value->name);
    else if (same_text(setting, "file") && value)
        note_embedded(walk, value);
    else
        note_values(walk, value);
}

static void note_modifiers(const Walk *walk)
{
    const Statement *statement = walk->statement;
    Word label = literal_word(statement->label);
    if (label.text)
        PUSH(walk->file->names->arena, walk->realm->labels, note_declaration(walk, SYMBOL_LABEL, label));
    else
        note_values(walk, statement->label);
    EACH (test, statement->tests) {
        if ((*test)->kind != EXPR_BINARY)
            continue;
        note_key(walk, (*test)->operands.items[0]);
        note_values(walk, (*test)->operands.items[1]);
    }
}

static void note_via(const Walk *walk)
{
    const Expr *target = walk->statement->value;
    Word name = literal_word(target);
    note_name(walk, SYMBOL_SUBSYSTEM, walk->statement->name);
    if (!name.text) {
        note_values(walk, target);
        return;
    }
    Reference link = note_reference(walk, SYMBOL_LABEL, name, NULL);
    const Statement *outer = walk->realm->statement;
    if (bare_name(target) || (outer && same_text(outer->head.text, "cluster")))
        link.type = find_symbol(walk->file, SYMBOL_TYPE, link.name);
    PUSH(walk->file->names->arena, walk->realm->links, link);
}

static void note_wait(const Walk *walk, const Expr *target)
{
    if (target->kind != EXPR_NAME && target->kind != EXPR_CALL) {
        note_values(walk, target);
        return;
    }
    Arena *arena = walk->file->names->arena;
    Word name = target->name;
    size_t length = strcspn(name.text, "."); /* `sim.1` is one of `sim` */
    name.text = arena_strndup(arena, name.text, length);
    name.span.end = name.span.start + (uint32_t)length;
    PUSH(arena, walk->realm->waits, note_reference(walk, SYMBOL_JOB, name, target));
}

void note_request(const Walk *walk)
{
    const Statement *statement = walk->statement;
    bool has_head = statement->kind == STATEMENT_PLAIN || statement->kind == STATEMENT_BROKEN;
    const char *setting = has_head ? note_head(walk) : NULL;
    EACH (key, statement->key)
        (same_text(setting, "file") ? note_values : note_key)(walk, *key);
    EACH (argument, statement->arguments) {
        if (statement->kind == STATEMENT_AFTER)
            note_wait(walk, *argument);
        else
            note_argument(walk, setting, *argument);
    }
    if (statement->kind == STATEMENT_VIA)
        note_via(walk);
    else
        note_values(walk, statement->value);
    note_phrase(walk, setting);
    note_modifiers(walk);
}
