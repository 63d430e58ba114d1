/* The statement at the cursor, read from the tokens, since a half-typed one has no tree. */
#include "compiler/lsp/completion/context.h"

#include <ctype.h>

#include "compiler/syntax/parse.h"
#include "grammar/parser.h"

const char *context_text(const Context *context, uint32_t index)
{
    if (index >= context->tokens.count)
        return "";
    Token token = context->tokens.items[index];
    return span_text(context->arena, source_span(context->source, token.start, token.end));
}

int context_kind(const Context *context, uint32_t index)
{
    return index < context->tokens.count ? context->tokens.items[index].kind : 0;
}

const Group *context_group(const Context *context)
{
    return &context->groups.items[context->groups.count - 1];
}

static bool opens_group(int kind)
{
    return kind == TOKEN_PAREN_OPEN || kind == TOKEN_CALL_OPEN || kind == TOKEN_BRACKET_OPEN ||
           kind == TOKEN_INSERT_OPEN || kind == TOKEN_QUOTE_OPEN;
}

static bool closes_group(int kind)
{
    return kind == TOKEN_PAREN_CLOSE || kind == TOKEN_BRACKET_CLOSE || kind == TOKEN_QUOTE_CLOSE;
}

bool context_has(const Context *context, const char *text)
{
    int depth = 0;
    for (uint32_t i = 1; i < context->tokens.count; i++) {
        depth += opens_group(context_kind(context, i)) - closes_group(context_kind(context, i));
        if (depth <= 0 && same_text(context_text(context, i), text))
            return true;
    }
    return false;
}

bool context_after_value(const Context *context)
{
    int kind = context_kind(context, context->tokens.count - 1);
    return closes_group(kind) || kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_CLOCK ||
           kind == TOKEN_LITERAL || kind == TOKEN_TRUE || kind == TOKEN_FALSE;
}

static bool ends_statement(int kind)
{
    return kind == TOKEN_END || kind == TOKEN_BRACE_OPEN || kind == TOKEN_BRACE_CLOSE;
}

static bool is_word(const Context *context, const Token *token)
{
    unsigned char first = (unsigned char)context->source->text[token->start];
    return token->start < token->end && (isalnum(first) || first == '_') && token->kind != TOKEN_PIECE &&
           token->kind != TOKEN_HEREDOC_BODY;
}

/* Sets the word, and returns how many of the file's tokens come before it. */
static uint32_t find_word(Context *context, const Tokens *all)
{
    uint32_t offset = context->request->offset, count = 0;
    while (count < all->count && all->items[count].start < offset)
        count++;
    context->word = source_span(context->source, offset, offset);
    const Token *last = count ? &all->items[count - 1] : NULL;
    /* In `hardware-` the dash is not yet part of the name. */
    if (count > 1 && last->kind == TOKEN_MINUS && last->end == offset && last[-1].kind == TOKEN_NAME &&
        last[-1].end == last->start &&
        (count == 2 || ends_statement(last[-2].kind) || last[-2].kind == TOKEN_AFTER)) {
        context->word.start = last[-1].start;
        return count - 2;
    }
    count -= last && last->end >= offset && is_word(context, last);
    const Token *word = count < all->count ? &all->items[count] : NULL;
    if (word && word->start <= offset && is_word(context, word)) {
        context->word = source_span(context->source, word->start, word->end);
        context->word_is_number = word->start < offset && word->kind == TOKEN_NUMBER;
    }
    return count;
}

static void add_token(Context *context, Token token)
{
    PUSH(context->arena, context->tokens, token);
    uint32_t next = context->tokens.count;
    Group *group = &context->groups.items[context->groups.count - 1];
    if (opens_group(token.kind)) {
        PUSH(context->arena, context->groups, (Group){token.kind, next, next, 0});
    } else if (closes_group(token.kind)) {
        context->groups.count -= context->groups.count > 1;
    } else if (token.kind == TOKEN_COMMA) {
        group->argument = next;
        group->commas++;
    }
}

static void read_statement(Context *context, const Tokens *all, uint32_t end)
{
    uint32_t first = end;
    while (first && !ends_statement(all->items[first - 1].kind))
        first--;
    if (first && all->items[first - 1].kind == TOKEN_BRACE_CLOSE)
        context->joiner = TOKEN_BRACE_CLOSE;
    if (context->joiner && first < end &&
        (all->items[first].kind == TOKEN_OR || all->items[first].kind == TOKEN_ELSE))
        context->joiner = all->items[first++].kind;
    PUSH(context->arena, context->groups, (Group){TOKEN_END, 1, 1, 0});
    for (uint32_t i = first; i < end; i++)
        if (!token_is_trivia(&all->items[i]) && all->items[i].start < all->items[i].end)
            add_token(context, all->items[i]);
}

static void enter_string(Context *context, uint32_t quote)
{
    const char *text = context->source->text;
    uint32_t offset = context->request->offset;
    size_t rest = strcspn(text + offset, (char[]){text[quote], '\r', '\n', '\0'});
    context->zone = ZONE_STRING;
    context->word = source_span(context->source, quote + 1, offset + rest);
}

static void find_zone(Context *context, const Token *last)
{
    const char *text = context->source->text;
    uint32_t offset = context->request->offset;
    const Group *group = context_group(context);
    bool is_unclosed = last->kind == TOKEN_GRAMMAR_error && text[last->start] == '\'';
    bool in_document = false;
    EACH (token, context->tokens)
        in_document |= token->kind == TOKEN_HEREDOC_OPEN;
    if (last->kind == TOKEN_COMMENT || in_document ||
        (group->kind == TOKEN_END && context_kind(context, 0) == TOKEN_RUN)) {
        context->zone = ZONE_TEXT;
    } else if (group->kind == TOKEN_QUOTE_OPEN) {
        enter_string(context, context->tokens.items[group->first - 1].start);
    } else if ((last->kind == TOKEN_LITERAL && offset < last->end) || (is_unclosed && offset <= last->end)) {
        enter_string(context, last->start);
    }
}

Context context_at(Request *request)
{
    const Analysis *analysis = request->analysis;
    Context context = {.request = request,
                       .arena = request->arena,
                       .source = analysis->source,
                       .module = analysis->insight.module};
    const Tokens *all = &analysis->tree->tokens;
    uint32_t before = find_word(&context, all);
    read_statement(&context, all, before);
    if (before)
        find_zone(&context, &all->items[before - 1]);
    if (analysis->tree->abandoned || !context.module)
        context.zone = ZONE_TEXT;
    else
        context_find_blocks(&context);
    return context;
}
