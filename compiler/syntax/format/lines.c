/*
 * Cuts the tokens into lines. They are walked once and in order, so none can be lost or moved. The writer's
 * line breaks stay; the only new ones are inside the braces of a block that spans lines.
 */
#include <string.h>

#include "compiler/syntax/build.h"
#include "compiler/syntax/format/parts.h"
#include "compiler/syntax/parse.h"
#include "grammar/parser.h"

/* A bracket, a string or a command that awaits its end. */
typedef struct {
    int kind;
    uint32_t depth; /* of the line that opened it */
} Opening;

typedef struct {
    Arena *arena;
    const SyntaxTree *tree;
    const bool *spans_lines; /* by token, for both braces of a block */
    Spacing spacing;
    FormatLines lines;
    FormatLine line;
    Text code;
    bool has_code;
    bool keep_whole;    /* the source line may not be split */
    bool in_statement;  /* a token of it has been written */
    bool after_opening; /* nothing but its line's comment has followed a brace or bracket */
    bool blank_pending;
    uint32_t blocks;
    VECTOR(Opening) open;
} Layout;

static const char *text_at(const Layout *layout, const Token *token)
{
    return layout->tree->source->text + token->start;
}

static bool breaks_line(const SyntaxTree *tree, const Token *token)
{
    return token->kind == TOKEN_HEREDOC_BODY ||
           (token->end > token->start && tree->source->text[token->end - 1] == '\n');
}

static const bool *find_blocks_spanning_lines(const SyntaxTree *tree, Arena *arena)
{
    bool *spans_lines = arena_alloc(arena, tree->tokens.count * sizeof(bool));
    VECTOR(uint32_t) braces = {0};
    uint32_t last_break = 0;
    for (uint32_t i = 0; i < tree->tokens.count; i++) {
        const Token *token = &tree->tokens.items[i];
        if (breaks_line(tree, token)) {
            last_break = i;
        } else if (token->kind == TOKEN_BRACE_OPEN) {
            PUSH(arena, braces, i);
        } else if (token->kind == TOKEN_BRACE_CLOSE && braces.count) {
            uint32_t opening = braces.items[--braces.count];
            spans_lines[opening] = spans_lines[i] = last_break > opening;
        }
    }
    return spans_lines;
}

/* `# jsl: allow` speaks of the statements on its line, so splitting that line would change its meaning. */
static bool line_has_directive(const Layout *layout, const Token *first)
{
    const Token *limit = layout->tree->tokens.items + layout->tree->tokens.count;
    for (const Token *token = first; token < limit && !breaks_line(layout->tree, token); token++) {
        if (token->kind != TOKEN_COMMENT)
            continue;
        const char *words = text_at(layout, token) + 1;
        return starts_with(words + strspn(words, " \t"), "jsl:");
    }
    return false;
}

static int innermost(const Layout *layout)
{
    return layout->open.count ? layout->open.items[layout->open.count - 1].kind : TOKEN_END;
}

static bool in_word(const Layout *layout)
{
    int previous = layout->spacing.previous.kind;
    return innermost(layout) == TOKEN_RUN && previous != TOKEN_RUN && previous != TOKEN_WORD_END;
}

static uint32_t depth_for(const Layout *layout, const Token *first)
{
    if (layout->open.count && innermost(layout) != TOKEN_RUN)
        return layout->open.items[layout->open.count - 1].depth + !token_closes_bracket(first);
    bool continues = layout->in_statement && first->kind != TOKEN_COMMENT && first->kind != TOKEN_BRACE_CLOSE;
    return layout->blocks + continues;
}

static void begin_line(Layout *layout, const Token *first)
{
    bool at_edge = layout->after_opening || !layout->lines.count || first->kind == TOKEN_BRACE_CLOSE ||
                   token_closes_bracket(first);
    layout->line.depth = depth_for(layout, first);
    layout->line.after_blank = layout->blank_pending && !at_edge;
    layout->blank_pending = layout->after_opening = false;
}

static void end_line(Layout *layout)
{
    if (layout->has_code)
        layout->line.code = arena_strdup(layout->arena, text_string(&layout->code));
    if (layout->line.code || layout->line.comment)
        PUSH(layout->arena, layout->lines, layout->line);
    else
        layout->blank_pending = true;
    layout->line = (FormatLine){0};
    layout->has_code = false;
    text_truncate(&layout->code, 0);
}

static void add_comment(Layout *layout, const Token *comment)
{
    const char *text = text_at(layout, comment);
    size_t length = comment->end - comment->start;
    while (text[length - 1] == ' ' || text[length - 1] == '\t')
        length--;
    if (!layout->has_code)
        begin_line(layout, comment);
    layout->line.comment = arena_strndup(layout->arena, text, length);
}

/* Whether the backslash must touch its word, and the next line start at the margin. */
static bool continues_word(const Layout *layout, const Token *next)
{
    /* Only the backslash keeps a `}` from ending the word, which would be an error. */
    bool guards_brace =
        in_word(layout) && layout->tree->source->text[layout->spacing.previous.end - 1] == '}';
    return guards_brace || (in_word(layout) && next->kind != TOKEN_WORD_END);
}

/* Lays out a row of continuations as one, and returns the last. One that continues nothing is dropped. */
static Token *add_continuation(Layout *layout, Token *token)
{
    while (token[1].kind == TOKEN_CONTINUATION)
        token++;
    const Token *next = token + 1;
    if (continues_word(layout, next)) {
        text_add_char(&layout->code, '\\');
        end_line(layout);
        layout->has_code = true;
        return token;
    }
    if (!layout->has_code)
        return token;
    while (next->kind == TOKEN_WORD_END || next->kind == TOKEN_CONTINUATION)
        next++;
    if (layout->in_statement && !token_is_trivia(next) && next->kind != TOKEN_END &&
        next->kind != TOKEN_BRACE_CLOSE)
        text_add(&layout->code, " \\");
    end_line(layout);
    return token;
}

/* The tag is the end of the token, in both the opening and the body of a here-document. */
static void add_tag(Layout *layout, const Token *token)
{
    const char *end = layout->tree->source->text + token->end, *tag = end;
    while (!strchr("< \t\n", tag[-1]))
        tag--;
    text_add_bytes(&layout->code, tag, (size_t)(end - tag));
}

static void add_document(Layout *layout, const Token *body)
{
    Builder builder = {.arena = layout->arena, .source = layout->tree->source};
    Span span = source_span(builder.source, body->start, body->end);
    layout->line.document = expr_document(&builder, span, span)->text;
    end_line(layout);
    layout->line.depth = layout->blocks;
    layout->has_code = true;
    add_tag(layout, body);
}

static void end_statement(Layout *layout)
{
    layout->in_statement = false;
    layout->open.count = 0;
}

static void separate(Layout *layout, const Token *next)
{
    if (!layout->in_statement && layout->spacing.previous.kind != TOKEN_BRACE_OPEN &&
        next->kind != TOKEN_BRACE_CLOSE)
        text_add(&layout->code, "; ");
    else if (innermost(layout) != TOKEN_QUOTE_OPEN && !in_word(layout) &&
             spacing_wants_space(&layout->spacing, next))
        text_add_char(&layout->code, ' ');
}

static void track_nesting(Layout *layout, const Token *token)
{
    if (token_opens_bracket(token) || token->kind == TOKEN_QUOTE_OPEN || token->kind == TOKEN_RUN)
        PUSH(layout->arena, layout->open, (Opening){token->kind, layout->line.depth});
    else if (token_closes_bracket(token) || token->kind == TOKEN_QUOTE_CLOSE)
        layout->open.count--;
    layout->blocks += token->kind == TOKEN_BRACE_OPEN;
    layout->in_statement = token->kind != TOKEN_BRACE_OPEN;
    layout->after_opening = token->kind == TOKEN_BRACE_OPEN || token_opens_bracket(token);
    spacing_advance(&layout->spacing, token);
}

static void add_code(Layout *layout, const Token *token, bool wants_own_line)
{
    if (token->kind == TOKEN_BRACE_CLOSE) {
        end_statement(layout);
        layout->blocks--;
    }
    if (layout->has_code && wants_own_line && !layout->keep_whole)
        end_line(layout);
    if (layout->has_code)
        separate(layout, token);
    else
        begin_line(layout, token);
    layout->has_code = true;
    if (token->kind == TOKEN_HEREDOC_OPEN) {
        text_add(&layout->code, "<<");
        add_tag(layout, token);
    } else {
        text_add_bytes(&layout->code, text_at(layout, token), token->end - token->start);
    }
    track_nesting(layout, token);
}

static void add_tokens(Layout *layout)
{
    const SyntaxTree *tree = layout->tree;
    bool starts_long_block = false;
    layout->keep_whole = line_has_directive(layout, tree->tokens.items);
    EACH (token, tree->tokens) {
        bool is_long_brace = layout->spans_lines[token - tree->tokens.items];
        switch (token->kind) {
        case TOKEN_COMMENT:
            add_comment(layout, token);
            break;
        case TOKEN_CONTINUATION:
            token = add_continuation(layout, token);
            break;
        case TOKEN_IGNORED_NEWLINE:
            end_line(layout);
            break;
        case TOKEN_END:
            end_statement(layout);
            if (*text_at(layout, token) != ';')
                end_line(layout);
            break;
        case TOKEN_WORD_END:
            spacing_advance(&layout->spacing, token);
            break;
        case TOKEN_HEREDOC_BODY:
            add_document(layout, token);
            break;
        default:
            add_code(layout, token, starts_long_block || (is_long_brace && token->kind == TOKEN_BRACE_CLOSE));
            starts_long_block = is_long_brace && token->kind == TOKEN_BRACE_OPEN;
        }
        if (breaks_line(tree, token))
            layout->keep_whole = line_has_directive(layout, token + 1);
    }
}

FormatLines format_lines(const SyntaxTree *tree, Arena *arena)
{
    Layout layout = {
        .arena = arena,
        .tree = tree,
        .spans_lines = find_blocks_spanning_lines(tree, arena),
        .spacing = spacing_start(tree, arena),
    };
    add_tokens(&layout);
    text_free(&layout.code);
    return layout.lines;
}
