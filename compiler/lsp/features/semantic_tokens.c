/* Colours by meaning. The lines of a here-document are left to the editor's grammar, which knows the shell.
 */
#include "compiler/lsp/features/handlers.h"
#include "compiler/syntax/parse.h"
#include "grammar/parser.h"

const char semantic_token_options[] =
    "{\"full\": true, \"range\": true, \"legend\": {\"tokenTypes\": [\"keyword\", \"comment\", \"string\", "
    "\"number\", \"property\", \"variable\", \"parameter\", \"function\", \"type\", \"namespace\", "
    "\"class\", \"enumMember\"], \"tokenModifiers\": [\"declaration\", \"defaultLibrary\"]}}";

/* Both follow that legend. */
typedef enum {
    COLOUR_NONE = -1,
    COLOUR_KEYWORD,
    COLOUR_COMMENT,
    COLOUR_STRING,
    COLOUR_NUMBER,
    COLOUR_PROPERTY,
    COLOUR_VARIABLE,
    COLOUR_PARAMETER,
    COLOUR_FUNCTION,
    COLOUR_TYPE,
    COLOUR_NAMESPACE,
    COLOUR_CLASS,
    COLOUR_MEMBER,
} Colour;

enum { MARK_DECLARATION = 1, MARK_LIBRARY = 2 };

typedef struct {
    Colour colour;
    int marks;
} Style;

static Style style_of_name(const Occurrence *occurrence)
{
    static const Colour colours[NAMESPACE_COUNT] = {
        [NAMES_VALUES] = COLOUR_VARIABLE,    [NAMES_TEMPLATES] = COLOUR_FUNCTION,
        [NAMES_TYPES] = COLOUR_TYPE,         [NAMES_SUBSYSTEMS] = COLOUR_NAMESPACE,
        [NAMES_JOBS] = COLOUR_CLASS,         [NAMES_LABELS] = COLOUR_MEMBER,
        [NAMES_RESERVATIONS] = COLOUR_CLASS, [NAMES_CLUSTERS] = COLOUR_CLASS,
        [NAMES_MODULES] = COLOUR_NAMESPACE,  [NAMES_FILES] = COLOUR_STRING,
    };
    const Symbol *symbol = occurrence->symbol;
    if (!symbol)
        return (Style){COLOUR_NONE, 0};
    bool is_builtin = symbol->tree && symbol->tree->source->builtin;
    return (Style){symbol->parameter ? COLOUR_PARAMETER : colours[symbol->kind],
                   (occurrence->declares ? MARK_DECLARATION : 0) | (is_builtin ? MARK_LIBRARY : 0)};
}

static bool is_told_by_place(const char *word)
{
    static const char *const words[] = {"for", "in",     "per",     "total", "from",     "on",
                                        "any", "failed", "started", "ready", "unlimited"};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (same_text(words[i], word))
            return true;
    return false;
}

/* A word that no program declares. `before` and `after` are the kinds of its neighbours. */
static Style style_of_word(const char *word, int before, int after)
{
    bool is_first = before == TOKEN_END || before == TOKEN_BRACE_OPEN;
    bool is_key = before == TOKEN_DOT || after == TOKEN_ASSIGN || after == TOKEN_DOT ||
                  before == TOKEN_WHERE ||
                  (before == TOKEN_AND && after >= TOKEN_EQUAL && after <= TOKEN_AT_LEAST);
    if (is_first)
        return is_declaration_word(word) ? (Style){COLOUR_KEYWORD, 0}
                                         : (Style){COLOUR_PROPERTY, MARK_LIBRARY};
    if (after == TOKEN_CALL_OPEN)
        return (Style){COLOUR_FUNCTION, MARK_LIBRARY};
    return (Style){is_key ? COLOUR_PROPERTY : is_told_by_place(word) ? COLOUR_KEYWORD : COLOUR_NONE, 0};
}

bool token_is_keyword(int kind)
{
    return kind >= TOKEN_AS && kind <= TOKEN_AFTER;
}

static Colour colour_of_kind(int kind)
{
    if (kind == TOKEN_COMMENT)
        return COLOUR_COMMENT;
    if (kind == TOKEN_NUMBER || kind == TOKEN_CLOCK)
        return COLOUR_NUMBER;
    if (kind == TOKEN_QUOTE_OPEN || kind == TOKEN_QUOTE_CLOSE || kind == TOKEN_LITERAL || kind == TOKEN_PIECE)
        return COLOUR_STRING;
    return token_is_keyword(kind) ? COLOUR_KEYWORD : COLOUR_NONE;
}

static Style style_of(const Request *request, const Token *token, int before)
{
    Analysis *analysis = request->analysis;
    if (token->kind != TOKEN_NAME)
        return (Style){colour_of_kind(token->kind), 0};
    const Occurrence *occurrence = occurrence_at(analysis, token->start);
    if (occurrence && token->end <= occurrence->span.end)
        return style_of_name(occurrence);
    const Tokens *tokens = &analysis->tree->tokens;
    return style_of_word(span_text(request->arena, source_span(analysis->source, token->start, token->end)),
                         before, token + 1 < tokens->items + tokens->count ? token[1].kind : TOKEN_END);
}

/* Each token is placed relative to the `last` one. */
static void add_token(const Request *request, json_t *data, Position *last, const Token *token, Style style)
{
    const Source *source = request->analysis->source;
    uint32_t end = token->start;
    while (end < token->end && source->text[end] != '\r' && source->text[end] != '\n')
        end++;
    if (style.colour == COLOUR_NONE || end == token->start)
        return;
    Position at = client_position(request->client, source, token->start);
    json_int_t numbers[] = {at.line - last->line, at.column - (at.line == last->line ? last->column : 0),
                            client_position(request->client, source, end).column - at.column, style.colour,
                            style.marks};
    for (size_t i = 0; i < LENGTH_OF(numbers); i++)
        json_array_append_new(data, json_integer(numbers[i]));
    *last = at;
}

json_t *handle_semantic_tokens(Request *request)
{
    json_t *data = json_array();
    Span range = json_object_get(request->params, "range") ? request->range : (Span){.end = UINT32_MAX};
    Position last = {0};
    int before = TOKEN_END;
    EACH (token, request->analysis->tree->tokens) {
        if (token->end > range.start && token->start < range.end)
            add_token(request, data, &last, token, style_of(request, token, before));
        before = token_is_trivia(token) ? before : token->kind;
    }
    return json_pack("{so}", "data", data);
}
