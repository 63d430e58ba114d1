/* The docs of a word that is no declared name, which its place decides; and what an amount comes to. */
#include <math.h>

#include "compiler/eval/clusters/cluster.h"
#include "compiler/eval/clusters/queue.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/function.h"
#include "compiler/lsp/features/hover.h"
#include "compiler/lsp/features/words.h"
#include "compiler/syntax/visit.h"
#include "grammar/parser.h"

/* A setting's several forms are written for a message: A`, `B` or `C. */
static bool describe(Hover *hover, const char *forms, const char *doc)
{
    Text lines = {0};
    for (const char *at = forms; *at; at++) {
        const char *next = *at == '`' ? strchr(at + 1, '`') : NULL;
        text_add_bytes(&lines, next ? "\n" : at, 1);
        at = next ? next : at;
    }
    hover_code(hover, text_finish(&lines, hover->arena));
    hover_say(hover, "%s", doc);
    return true;
}

static bool describe_word(Hover *hover, const char *name, WordRole role)
{
    const WordDoc *word = word_doc_named(name, role);
    return word && describe(hover, word->form, word->doc);
}

static bool describe_cluster_word(Hover *hover, const char *name)
{
    const ClusterWord *word = cluster_word_named(name);
    return word && describe(hover, word->form.usage, word->doc);
}

static bool describe_function(Hover *hover, const char *name)
{
    for (size_t i = 0; function_at(i); i++)
        if (same_text(function_at(i)->name, name))
            return describe(hover, function_at(i)->form, function_at(i)->doc);
    return false;
}

static bool describe_head(Hover *hover, const Site *site, const char *word)
{
    const char *outer = site->parent ? site->parent->head.text : NULL;
    if (same_text(outer, "type") || same_text(outer, "subsystem"))
        return describe_word(hover, word, same_text(outer, "type") ? WORD_IN_TYPE : WORD_IN_SUBSYSTEM);
    /* `down` is a cluster's word too. */
    const QueueKey *key = queue_key_named(word);
    if (key && (same_text(outer, "queue") || !cluster_word_named(word)))
        return describe(hover, key->usage, key->doc);
    if (site->in_cluster && describe_cluster_word(hover, word))
        return true;
    const Setting *setting = setting_named(word);
    if (setting)
        return describe(hover, setting->form.usage, setting->doc);
    return describe_word(hover, word, WORD_DECLARATION) || describe_word(hover, word, WORD_ANYWHERE) ||
           describe_word(hover, word, WORD_IN_JOB) || describe_cluster_word(hover, word);
}

static bool starts_at(Word word, const Token *token)
{
    return word.text && word.span.start == token->start;
}

/* A word that the lexer takes for a name. */
static bool describe_by_place(Hover *hover, const Statement *statement, const Token *token, const char *word)
{
    const char *head = statement->head.text;
    if (starts_at(statement->phrase, token))
        return describe_word(hover, word, WORD_MODIFIER) || describe_word(hover, word, WORD_PHRASE);
    if (statement->kind == STATEMENT_AFTER)
        return starts_at(statement->name, token) && describe_word(hover, word, WORD_CONDITION);
    if (hover->analysis->source->text[token->end] == '(')
        return describe_function(hover, word);
    if (same_text(head, "job") || same_text(head, "batch"))
        return describe_word(hover, word, WORD_PHRASE);
    if (same_text(head, "pool"))
        return describe_word(hover, word, WORD_MEASURE);
    return (same_text(head, "duration") || queue_key_named(head)) &&
           describe_word(hover, word, WORD_CONSTANT);
}

static bool describe_keyword(Hover *hover, const Statement *statement, const Token *token, const char *word)
{
    bool joins_slots = token->kind == TOKEN_OR && token->start >= statement->header.end;
    return (!joins_slots && describe_word(hover, word, WORD_OPERATOR)) ||
           describe_word(hover, word, WORD_MODIFIER) || describe_word(hover, word, WORD_PHRASE) ||
           describe_word(hover, word, WORD_CONSTANT);
}

typedef struct {
    uint32_t end;
    const Expr *found;
} AmountSearch;

static void find_amount(const Expr *expr, void *context)
{
    AmountSearch *search = context;
    if (expr->kind == EXPR_QUANTITY && expr->span.end == search->end)
        search->found = expr;
}

static void add_grouped(Text *text, long double number)
{
    if (number != floorl(number)) {
        text_add_decimal(text, (double)number);
        return;
    }
    Text digits = {0};
    text_printf(&digits, "%.0Lf", number);
    for (size_t i = 0; i < digits.length; i++)
        text_printf(text, "%s%c", i && (digits.length - i) % 3 == 0 ? "," : "", digits.data[i]);
    text_free(&digits);
}

static void describe_amount(Hover *hover, const Token *token)
{
    static const struct {
        const char *noun;
        long double in_smallest_unit, divisor;
    } bases[] = {[DIMENSION_BYTES] = {"byte", 1, 1},
                 [DIMENSION_POWER] = {"watt", 1, 1},
                 [DIMENSION_RATE] = {"bit", 1000000, 1},
                 [DIMENSION_TIME] = {"second", 1, 1000}};
    AmountSearch search = {.end = token->end};
    visit_block(hover->analysis->tree->root, &(Visitor){NULL, find_amount, &search});
    if (!search.found)
        return;
    Quantity quantity = search.found->quantity;
    Dimension dimension = quantity.unit->dimension;
    long double amount =
        fabsl(quantity_magnitude(quantity)) * bases[dimension].in_smallest_unit / bases[dimension].divisor;
    Text text = {0};
    add_grouped(&text, amount);
    hover_say(hover, "%s %s%s%s.", text_finish(&text, hover->arena), bases[dimension].noun,
              amount == 1 ? "" : "s", dimension == DIMENSION_RATE ? " a second" : "");
    hover_say(hover, "%s", unit_doc(hover->arena, quantity.unit));
}

static bool is_in_key(const Statement *statement, const Token *token)
{
    const Exprs *key = &statement->key;
    return key->count && key->items[0]->span.start <= token->start &&
           token->start < key->items[key->count - 1]->span.end;
}

void hover_token(Hover *hover, const Site *site, const Token *token)
{
    const Statement *statement = site->statement;
    const char *word =
        span_text(hover->arena, source_span(hover->analysis->source, token->start, token->end));
    if (token->kind == TOKEN_NUMBER)
        describe_amount(hover, token);
    else if (starts_at(statement->head, token))
        describe_head(hover, site, word);
    else if (token->kind == TOKEN_PIECE || token->kind == TOKEN_HEREDOC_BODY || is_in_key(statement, token))
        return;
    else if (token->kind == TOKEN_NAME)
        describe_by_place(hover, statement, token, word);
    else
        describe_keyword(hover, statement, token, word);
}
