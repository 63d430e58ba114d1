/* Strings and here-documents. */
#include <stdlib.h>
#include <string.h>

#include "compiler/syntax/build.h"

/* The length of the `\u{...}` at `text`, or 0 if it names no character that a string may hold. */
static size_t read_code_point(const char *text, Text *decoded)
{
    size_t digits = text[2] == '{' ? strspn(text + 3, "0123456789abcdefABCDEF") : 0;
    if (digits < 1 || digits > 6 || text[3 + digits] != '}')
        return 0;
    uint32_t code_point = (uint32_t)strtoul(text + 3, NULL, 16);
    if (!code_point || code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF))
        return 0;
    char bytes[UTF8_LONGEST];
    text_add_bytes(decoded, bytes, utf8_encode(code_point, bytes));
    return digits + 4;
}

static size_t read_escape(const char *text, Text *decoded)
{
    static const char escapes[] = "nt\"\\", meanings[] = "\n\t\"\\";
    const char *escape = text[1] ? strchr(escapes, text[1]) : NULL;
    if (escape)
        text_add_char(decoded, meanings[escape - escapes]);
    return escape ? 2 : text[1] == 'u' ? read_code_point(text, decoded) : 0;
}

static void reject_escape(Builder *builder, uint32_t offset)
{
    Span backslash = source_span(builder->source, offset, offset + 1);
    char next = builder->source->text[offset + 1];
    if (next == '\n' || next == '\r' || !next)
        return; /* reported as an unclosed string */
    if (next == 'u')
        add_advice(report(builder->diagnostics, E_ESCAPE, backslash, "this escape names no character"),
                   "write a code point from 1 to 10FFFF in braces, as in `\\u{e9}`");
    else
        add_fix(report(builder->diagnostics, E_ESCAPE, backslash, "unknown escape"), backslash, "\\\\",
                "write `\\\\` for a backslash, or use single quotes");
}

Expr *expr_piece(Builder *builder, Span span, char quote)
{
    Expr *piece = expr_new(builder, EXPR_PIECE, span);
    const char *text = builder->source->text;
    Text decoded = {0};
    for (uint32_t at = span.start; at < span.end && piece->kind == EXPR_PIECE;) {
        size_t length = 1;
        if (quote != '"' || text[at] != '\\')
            text_add_char(&decoded, text[at]);
        else if (!(length = read_escape(text + at, &decoded)))
            reject_escape(builder, at);
        piece->kind = length ? EXPR_PIECE : EXPR_ERROR;
        at += (uint32_t)length;
    }
    piece->quote = quote;
    piece->text = text_finish(&decoded, builder->arena);
    return piece;
}

Expr *expr_literal(Builder *builder, Span span)
{
    Expr *piece = expr_piece(builder, source_span(builder->source, span.start + 1, span.end - 1), '\'');
    return expr_group(builder, EXPR_STRING, exprs_add(builder, (Exprs){0}, piece), span);
}

/* A line of a here-document, without its ending. */
typedef struct {
    const char *text, *next;
    size_t length, indent;
} Line;

static Line line_at(const char *text)
{
    Line line = {.text = text, .length = strcspn(text, "\n"), .indent = strspn(text, " \t")};
    line.next = text + line.length + 1;
    line.length -= line.length && text[line.length - 1] == '\r';
    return line;
}

static size_t shared_indent(Line line, Line model)
{
    size_t shared = 0;
    while (shared < model.indent && shared < line.indent && line.text[shared] == model.text[shared])
        shared++;
    return shared;
}

Expr *expr_document(Builder *builder, Span open, Span body)
{
    const char *first = builder->source->text + body.start, *tag_line = builder->source->text + body.end;
    while (tag_line > first && tag_line[-1] != '\n')
        tag_line--;
    Line common = {0};
    for (Line line = line_at(first); line.text < tag_line; line = line_at(line.next)) {
        if (line.indent < line.length && !common.text)
            common = line;
        else if (line.indent < line.length)
            common.indent = shared_indent(line, common);
    }
    Text text = {0};
    for (Line line = line_at(first); line.text < tag_line; line = line_at(line.next)) {
        size_t removed = shared_indent(line, common);
        text_add_bytes(&text, line.text + removed, line.length - removed);
        text_add_char(&text, '\n');
    }
    Expr *document = expr_new(builder, EXPR_PIECE, open);
    document->text = text_finish(&text, builder->arena);
    return document;
}
