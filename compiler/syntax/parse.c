/*
 * The filter between lexer and parser. It drops trivia, ends the statement before each `}`, and mends
 * missing braces and misplaced line breaks, so that the grammar recovers a statement at a time.
 */
#include "compiler/syntax/parse.h"

#include "compiler/syntax/encoding.h"
#include "compiler/syntax/scanner.h"
#include "compiler/syntax/syntax_error.h"
#include "grammar/parser.h"

typedef struct {
    Span brace;
    uint32_t indent;   /* of the line that opened it */
    bool outer_failed; /* the statement that owns it already has an error */
} OpenBlock;

typedef struct {
    Builder builder;
    grammar_pstate *parser;
    bool stopped;
    bool text_was_lost;
    int missing_braces;
    int last_kind;
    uint32_t last_end;
    uint32_t indent; /* of the line on which the current statement starts */
    uint32_t depth;
    OpenBlock open[MAX_NESTING];
} Filter;

bool token_is_trivia(const Token *token)
{
    return token->kind == TOKEN_COMMENT || token->kind == TOKEN_IGNORED_NEWLINE ||
           token->kind == TOKEN_CONTINUATION;
}

static Span span_of(const Filter *filter, const Token *token)
{
    return source_span(filter->builder.source, token->start, token->end);
}

static Span after_last(const Filter *filter)
{
    return source_span(filter->builder.source, filter->last_end, filter->last_end);
}

static void push(Filter *filter, int kind, Span span)
{
    if (filter->stopped)
        return;
    Builder *builder = &filter->builder;
    bool starts_statement = filter->last_kind == TOKEN_END || filter->last_kind == TOKEN_BRACE_OPEN;
    builder->failed |= kind == TOKEN_GRAMMAR_error;
    builder->token = kind;
    builder->after_head = builder->at_head;
    builder->at_head = starts_statement && kind == TOKEN_NAME;
    filter->stopped = grammar_push_parse(filter->parser, kind, NULL, &span, builder) != YYPUSH_MORE;
    builder->previous = span;
    builder->failed &= kind != TOKEN_END;
    filter->last_kind = kind;
    if (kind != TOKEN_END)
        filter->last_end = span.end;
}

static void open_block(Filter *filter, Span brace)
{
    if (filter->depth == MAX_NESTING) {
        report_too_deep(&filter->builder, brace);
        filter->stopped = true;
        return;
    }
    push(filter, TOKEN_BRACE_OPEN, brace);
    filter->open[filter->depth++] = (OpenBlock){brace, filter->indent, filter->builder.failed};
    filter->builder.failed = false;
}

/* An empty `brace` stands for one that is missing. */
static void close_block(Filter *filter, Span brace)
{
    push(filter, TOKEN_END, after_last(filter));
    push(filter, TOKEN_BRACE_CLOSE, brace);
    filter->depth--;
    filter->builder.failed = filter->open[filter->depth].outer_failed;
    filter->indent = filter->open[filter->depth].indent;
}

static void close_unclosed_block(Filter *filter)
{
    const OpenBlock *block = &filter->open[filter->depth - 1];
    if (!filter->text_was_lost) {
        Diagnostic *unclosed =
            report(filter->builder.diagnostics, E_UNCLOSED, block->brace, "this `{` has no `}`");
        add_fix(unclosed, after_last(filter),
                arena_printf(filter->builder.arena, "\n%*s}", (int)block->indent, ""),
                "close the block after line %u",
                source_position(filter->builder.source, filter->last_end).line);
    }
    close_block(filter, after_last(filter));
    push(filter, TOKEN_END, after_last(filter));
    filter->missing_braces--;
}

static void reject_stray_brace(Filter *filter, Span brace)
{
    filter->missing_braces++;
    if (filter->text_was_lost || filter->builder.failed)
        return;
    add_fix(report(filter->builder.diagnostics, E_SYNTAX, brace, "this `}` closes %s",
                   filter->depth ? "its block too early" : "no block"),
            brace, "", "remove it");
}

/* When braces are missing, indentation tells which blocks the writer took to be closed. */
static void begin_line(Filter *filter, const Token *first, uint32_t indent)
{
    uint32_t reach = indent + (first->kind == TOKEN_BRACE_CLOSE);
    while (filter->missing_braces > 0 && filter->depth && filter->open[filter->depth - 1].indent >= reach)
        close_unclosed_block(filter);
    filter->indent = indent;
}

static bool continues_statement(const Filter *filter, const Token *next)
{
    if (next->kind == TOKEN_BRACE_OPEN)
        return filter->last_kind != TOKEN_END && filter->last_kind != TOKEN_BRACE_OPEN &&
               filter->last_kind != TOKEN_BRACE_CLOSE;
    return (next->kind == TOKEN_OR || next->kind == TOKEN_ELSE) && filter->last_kind == TOKEN_BRACE_CLOSE;
}

/* Whether the line break is a mistake, as before a `{`. If so it is reported, and reading goes on. */
static bool joins_lines(Filter *filter, const Token *line_end, const Token *limit)
{
    const Token *next = line_end + 1;
    bool has_comment = line_end[-1].kind == TOKEN_COMMENT;
    for (; next < limit && (next->kind == TOKEN_END || token_is_trivia(next)); next++)
        has_comment |= next->kind == TOKEN_COMMENT;
    if (next == limit || !continues_statement(filter, next))
        return false;
    Span span = span_of(filter, next);
    Diagnostic *apart =
        report(filter->builder.diagnostics, E_SYNTAX, span, "`%s` must stand on the line that it continues",
               span_text(filter->builder.arena, span));
    if (has_comment)
        add_advice(apart, "move it up");
    else
        add_fix(apart, source_span(filter->builder.source, filter->last_end, next->start), " ", "move it up");
    return true;
}

/* When there are braces to spare, one that the block's indented lines go on after is taken to be extra. */
static bool closes_too_early(const Filter *filter, const Token *brace)
{
    if (filter->missing_braces >= 0 || !filter->depth || filter->text_was_lost)
        return false;
    const char *text = filter->builder.source->text;
    const Token *next = brace + 1, *limit = filter->builder.tokens->items + filter->builder.tokens->count;
    while (next < limit && (next->kind == TOKEN_END || token_is_trivia(next)))
        next++;
    return next < limit && text[next[-1].end - 1] == '\n' &&
           next->start - next[-1].end > filter->open[filter->depth - 1].indent;
}

static void feed(Filter *filter, const Token *token)
{
    Span span = span_of(filter, token);
    if (token->kind == TOKEN_BRACE_OPEN)
        open_block(filter, span);
    else if (token->kind == TOKEN_BRACE_CLOSE && filter->depth && !closes_too_early(filter, token))
        close_block(filter, span);
    else if (token->kind == TOKEN_BRACE_CLOSE)
        reject_stray_brace(filter, span);
    else
        push(filter, token->kind, token->kind == TOKEN_END ? after_last(filter) : span);
}

static void feed_all(Filter *filter, const Tokens *tokens)
{
    const char *text = filter->builder.source->text;
    uint32_t line_start = source_start(filter->builder.source);
    bool at_line_start = true, joining = false;
    EACH (token, *tokens) {
        if (token_is_trivia(token) || (joining && token->kind == TOKEN_END) || filter->stopped)
            continue;
        joining = token->kind == TOKEN_END && filter->last_kind != TOKEN_END &&
                  joins_lines(filter, token, tokens->items + tokens->count);
        if (joining)
            continue;
        if (at_line_start && token->kind != TOKEN_END)
            begin_line(filter, token, token->start - line_start);
        feed(filter, token);
        at_line_start = token->kind == TOKEN_END && token->end > token->start && text[token->end - 1] == '\n';
        line_start = token->end;
    }
    while (filter->depth && !filter->stopped)
        close_unclosed_block(filter);
    push(filter, TOKEN_END, after_last(filter));
    push(filter, TOKEN_YYEOF, after_last(filter));
}

static Block *parse_tokens(const Scanner *scanner)
{
    Filter filter = {
        .builder = {.arena = scanner->diagnostics->arena,
                    .diagnostics = scanner->diagnostics,
                    .source = scanner->source,
                    .tokens = &scanner->tokens},
        .parser = grammar_pstate_new(),
        .text_was_lost = scanner->text_was_lost,
        .last_kind = TOKEN_END,
    };
    EACH (token, scanner->tokens)
        filter.missing_braces += (token->kind == TOKEN_BRACE_OPEN) - (token->kind == TOKEN_BRACE_CLOSE);
    feed_all(&filter, &scanner->tokens);
    grammar_pstate_delete(filter.parser);
    return filter.builder.root;
}

SyntaxTree *parse(const Source *source, Diagnostics *diagnostics)
{
    size_t earlier_errors = diagnostics->errors;
    SyntaxTree *tree = NEW(diagnostics->arena, SyntaxTree);
    tree->source = source;
    if (check_encoding(source, diagnostics)) {
        Scanner scanner;
        scan(&scanner, source, diagnostics);
        tree->tokens = scanner.tokens;
        tree->root = scanner.stopped ? NULL : parse_tokens(&scanner);
    }
    tree->abandoned = !tree->root;
    if (tree->abandoned)
        tree->root = NEW(diagnostics->arena, Block);
    tree->root->span = source_span(source, 0, source->length);
    tree->has_errors = diagnostics->errors > earlier_errors;
    return tree;
}
