/* What the formatter promises, as one check for the fuzzer and the property test. */
#ifndef JSL_FUZZ_FORMAT_PROMISES_H
#define JSL_FUZZ_FORMAT_PROMISES_H

#include "compiler/compile.h"
#include "compiler/syntax/build.h"
#include "compiler/syntax/format/format.h"
#include "compiler/syntax/parse.h"
#include "compiler/target/catalog/catalog.h"
#include "fuzz/memory_files.h"
#include "grammar/parser.h"

enum { COMPARED_JOBS = 16 };

/* A token's text, less the blanks that mean nothing. */
static inline void add_meaning(Text *list, const Source *source, const Token *token, Arena *arena)
{
    Span span = source_span(source, token->start, token->end);
    const char *text = span_text(arena, span);
    if (token->kind == TOKEN_HEREDOC_BODY)
        text = expr_document(&(Builder){.arena = arena, .source = source}, span, span)->text;
    else if (token->kind == TOKEN_HEREDOC_OPEN)
        text += strspn(text, "< \t");
    size_t length = strlen(text);
    while (token->kind == TOKEN_COMMENT && strchr(" \t", text[length - 1]))
        length--;
    text_printf(list, "%zu:%.*s\n", length, (int)length, text);
}

/* Tokens and comments in one list, which so holds each comment's neighbours and whether code is before it. */
static inline const char *list_tokens(const SyntaxTree *tree, Arena *arena)
{
    const char *text = tree->source->text;
    Text list = {0};
    Token last = {.kind = TOKEN_BRACE_OPEN};
    bool ended = false, line_has_code = false, in_template_head = false;
    EACH (token, tree->tokens) {
        ended |= token->kind == TOKEN_END;
        if (token->kind == TOKEN_COMMENT) {
            text_add(&list, line_has_code ? "beside " : "alone ");
            add_meaning(&list, tree->source, token, arena);
        } else if (token->kind == TOKEN_END || token_is_trivia(token)) {
            line_has_code &= text[token->start] == ';';
        } else {
            if (ended && last.kind != TOKEN_BRACE_OPEN && token->kind != TOKEN_BRACE_CLOSE)
                text_add(&list, "end\n");
            text_printf(&list, "%d ", in_template_head ? TOKEN_CALL_OPEN : token->kind);
            add_meaning(&list, tree->source, token, arena);
            in_template_head = last.kind == TOKEN_TEMPLATE;
            line_has_code |= token->kind != TOKEN_WORD_END;
            ended = false;
            last = *token;
        }
    }
    return text_finish(&list, arena);
}

/* The v2 jobspecs, or NULL if the program has an error. */
static inline const char *compiled_output(const Source *source, Arena *arena)
{
    Diagnostics diagnostics = {.arena = arena};
    const Program *program = compile(
        source, &(CompileOptions){.loader = {load_memory_file, NULL, glob_memory_files}}, &diagnostics);
    const Target *target = target_named("v2");
    TargetOptions options = {.lose_all = true};
    Text output = {0};
    text_printf(&output, "%u jobs\n", program->jobs.count);
    for (uint32_t i = 0; i < program->jobs.count && i < COMPARED_JOBS && !diagnostics.errors; i++) {
        target_check(target, &options, program->jobs.items[i], &diagnostics);
        if (!diagnostics.errors)
            target_emit(target, &options, program->jobs.items[i], &output);
    }
    const char *text = text_finish(&output, arena);
    return diagnostics.errors ? NULL : text;
}

/* NULL if the formatter refuses. */
static inline const char *formatted_text(const SyntaxTree *tree, Arena *arena)
{
    Text out = {0};
    bool done = format_tree(tree, &(Diagnostics){.arena = arena}, &out);
    const char *text = text_finish(&out, arena);
    return done ? text : NULL;
}

/* Says which promise formatting `source` breaks, or gives NULL. */
static inline const char *broken_promise(const Source *source, Arena *arena)
{
    const SyntaxTree *before = parse(source, &(Diagnostics){.arena = arena});
    const char *text = formatted_text(before, arena);
    if (before->has_errors)
        return text ? "a file with a syntax error was formatted" : NULL;
    if (!text)
        return "a file with no syntax error was refused";
    const SyntaxTree *after =
        parse(source_new(arena, source->name, text, strlen(text)), &(Diagnostics){.arena = arena});
    if (after->has_errors)
        return "the result has a syntax error";
    if (!same_text(list_tokens(before, arena), list_tokens(after, arena)))
        return "a token, a comment or a script changed";
    if (!same_text(text, formatted_text(after, arena)))
        return "formatting again changes the result";
    const char *output = compiled_output(source, arena);
    if (output && !same_text(output, compiled_output(after->source, arena)))
        return "the compiled output changed";
    return NULL;
}

#endif
