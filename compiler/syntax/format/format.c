/* Prints the formatter's lines: indentation, aligned comments, here-documents and line ends. */
#include "compiler/syntax/format/format.h"

#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/syntax/format/parts.h"

enum { INDENT = 2, COMMENT_GAP = 2 };

typedef struct {
    Text *out;
    size_t limit; /* on the length of `out` */
    const char *line_end;
} Printer;

static bool has_room(const Printer *printer)
{
    return printer->out->length <= printer->limit;
}

static size_t indent_of(const FormatLine *line)
{
    return (size_t)line->depth * INDENT;
}

/* In characters. */
static size_t code_width(const FormatLine *line)
{
    size_t width = indent_of(line);
    for (const char *byte = line->code; *byte; byte++)
        width += (*byte & 0xC0) != 0x80;
    return width;
}

static bool has_trailing_comment(const FormatLine *line)
{
    return line->code && line->comment;
}

static bool aligns_with_previous(const FormatLine *line)
{
    return has_trailing_comment(line) && has_trailing_comment(line - 1) && !line->after_blank;
}

static size_t comment_column(const FormatLine *first, const FormatLine *limit)
{
    size_t widest = code_width(first);
    for (const FormatLine *line = first + 1; line < limit && aligns_with_previous(line); line++) {
        size_t width = code_width(line);
        widest = width > widest ? width : widest;
    }
    return widest + COMMENT_GAP;
}

static bool is_all_blank(const char *text)
{
    return !text[strspn(text, " \t\n")];
}

/*
 * The lines of `text` that are not blank share no indentation. So what is put before each line here is just
 * what reading takes off again, also from a line of only blanks, unless there are no others.
 */
static void print_document(const Printer *printer, const char *text, size_t indent)
{
    if (is_all_blank(text))
        indent = 0;
    while (*text && has_room(printer)) {
        size_t length = strcspn(text, "\n");
        text_add_repeated(printer->out, ' ', length ? indent : 0);
        text_add_bytes(printer->out, text, length);
        /* Before a bare LF, the text's own CR would be read as part of the line end. */
        text_add(printer->out, length && text[length - 1] == '\r' ? "\r\n" : printer->line_end);
        text += length + 1;
    }
}

static void print_line(const Printer *printer, const FormatLine *line, size_t column)
{
    if (line->after_blank)
        text_add(printer->out, printer->line_end);
    text_add_repeated(printer->out, ' ', indent_of(line));
    if (line->code)
        text_add(printer->out, line->code);
    if (has_trailing_comment(line))
        text_add_repeated(printer->out, ' ', column - code_width(line));
    if (line->comment)
        text_add(printer->out, line->comment);
    text_add(printer->out, printer->line_end);
    if (line->document)
        print_document(printer, line->document, indent_of(line + 1) + INDENT); /* the tag's line is next */
}

static void print_lines(const Printer *printer, const FormatLines *lines)
{
    size_t column = 0;
    for (uint32_t i = 0; i < lines->count && has_room(printer); i++) {
        const FormatLine *line = &lines->items[i];
        if (has_trailing_comment(line) && (!i || !aligns_with_previous(line)))
            column = comment_column(line, lines->items + lines->count);
        print_line(printer, line, column);
    }
}

bool format_tree(const SyntaxTree *tree, Diagnostics *diagnostics, Text *out)
{
    if (tree->has_errors || tree->abandoned)
        return false;
    const Source *source = tree->source;
    size_t start = out->length;
    Printer printer = {
        .out = out, .limit = start + MAX_TEXT_BYTES, .line_end = source_uses_crlf(source) ? "\r\n" : "\n"};
    Arena scratch = {0};
    FormatLines lines = format_lines(tree, &scratch);
    text_add_bytes(out, source->text, source_start(source));
    print_lines(&printer, &lines);
    arena_free(&scratch);
    if (has_room(&printer))
        return true;
    text_truncate(out, start);
    add_advice(report(diagnostics, E_LIMIT, source_span(source, 0, 0),
                      "formatted, this file would pass the limit of 16 MiB"),
               "split it, or write repeated jobs as a sweep");
    return false;
}
