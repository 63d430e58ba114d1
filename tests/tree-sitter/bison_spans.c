/*
 * For each path on standard input, prints `file valid` or `file invalid`, and then `WHAT START END` for each
 * node of a valid program's tree and for each part of a statement. The names are those of grammar.js.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/syntax/parse.h"
#include "compiler/syntax/visit.h"
#include "grammar/parser.h"

static const char *const statement_names[] = {
    [STATEMENT_PLAIN] = "statement", [STATEMENT_RUN] = "run",           [STATEMENT_LET] = "let",
    [STATEMENT_PARAM] = "param",     [STATEMENT_TEMPLATE] = "template", [STATEMENT_CALL] = "call_statement",
    [STATEMENT_IF] = "if",           [STATEMENT_JOB] = "job",           [STATEMENT_BATCH] = "batch",
    [STATEMENT_USE] = "use",         [STATEMENT_VIA] = "statement",     [STATEMENT_AFTER] = "after",
};

static const char *const expr_names[] = {
    [EXPR_INTEGER] = "number",     [EXPR_DECIMAL] = "number", [EXPR_QUANTITY] = "number",
    [EXPR_BOOLEAN] = "boolean",    [EXPR_NAME] = "name",      [EXPR_STRING] = "string",
    [EXPR_WORD] = "word",          [EXPR_LIST] = "list",      [EXPR_COMPREHENSION] = "comprehension",
    [EXPR_PARENS] = "parentheses", [EXPR_UNARY] = "unary",    [EXPR_BINARY] = "binary",
    [EXPR_RANGE] = "range",        [EXPR_INDEX] = "index",    [EXPR_CALL] = "call",
    [EXPR_BINDING] = "binding",
};

static void show(const char *what, Span span)
{
    if (what && span.start < span.end)
        printf("%s %u %u\n", what, span.start, span.end);
}

static void show_part(const char *what, const Expr *expr)
{
    if (expr)
        show(what, expr->span);
}

static void show_expr(const Expr *expr, void *context)
{
    (void)context;
    show(expr_names[expr->kind], expr->span);
    if (expr->kind == EXPR_CALL || expr->kind == EXPR_BINDING)
        show("name", expr->name.span);
    if (expr->kind == EXPR_WORD || expr->kind == EXPR_INDEX)
        EACH (operand, expr->operands)
            if ((*operand)->kind == EXPR_PIECE)
                show(expr->kind == EXPR_WORD ? "bare_text" : "name", (*operand)->span);
}

static void show_statement(const Statement *statement, void *context)
{
    const Source *source = context;
    if (statement->alternatives.count) {
        show("alternatives", statement->span);
        show("statement", span_join(statement->header, statement->body->span));
    } else {
        show(statement->key.count && statement->value ? "assignment" : statement_names[statement->kind],
             statement->span);
    }
    if (statement->kind == STATEMENT_PLAIN)
        show("head:", statement->head.span);
    show("name:", statement->name.span);
    show("name", statement->name.span);
    EACH (argument, statement->arguments)
        show_part("argument:", *argument);
    if (statement->key.count)
        show("key:",
             span_join(statement->key.items[0]->span, statement->key.items[statement->key.count - 1]->span));
    show_part("value:", statement->value);
    show("phrase:", statement->phrase.span);
    show_part("phrase_value:", statement->phrase_value);
    show_part("label:", statement->label);
    show("sharing:", statement->sharing.span);
    EACH (test, statement->tests)
        show_part("test:", *test);
    if (statement->document)
        show("document:", source_span(source, statement->document->span.start, statement->span.end));
    if (statement->body)
        show("body:", statement->body->span);
    if (statement->otherwise)
        show("otherwise:", statement->otherwise->span);
}

static void show_program(const Source *source, Arena *arena)
{
    const SyntaxTree *tree = parse(source, &(Diagnostics){.arena = arena});
    puts(tree->has_errors ? "file invalid" : "file valid");
    if (tree->has_errors)
        return;
    visit_block(tree->root, &(Visitor){show_statement, show_expr, (void *)source});
    EACH (token, tree->tokens)
        if (token->kind == TOKEN_COMMENT)
            show("comment", source_span(source, token->start, token->end));
}

int main(void)
{
    static char path[4096], text[1 << 22];
    while (fgets(path, sizeof path, stdin)) {
        path[strcspn(path, "\n")] = '\0';
        FILE *file = fopen(path, "rb");
        size_t length = file ? fread(text, 1, sizeof text - 1, file) : 0;
        if (!file || !feof(file)) {
            fprintf(stderr, "cannot read all of %s\n", path);
            return EXIT_FAILURE;
        }
        fclose(file);
        text[length] = '\0';
        Arena arena = {0};
        show_program(source_new(&arena, path, text, length), &arena);
        arena_free(&arena);
    }
    return EXIT_SUCCESS;
}
