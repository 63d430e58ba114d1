/* The words of `run`, and here-documents. */
#include <ctype.h>
#include <string.h>

#include "compiler/syntax/encoding.h"
#include "compiler/syntax/scanner.h"
#include "grammar/parser.h"

static const char *advice_for(char special)
{
    switch (special) {
    case '$':
        return "use a `script` to read a variable, `\\(name)` to insert a value, or single quotes for a "
               "plain `$`";
    case '*':
        return "use a `script` to match file names, or quote it for a plain `*`";
    case '~':
        return "write the whole path, or use a `script`";
    case '<':
    case '>':
        return "use the settings `stdin`, `stdout` and `stderr`, or a `script`; quote it to pass it as it is";
    default:
        return "use a `script`, or quote it to pass it as it is";
    }
}

static void reject_shell_syntax(Scanner *scanner)
{
    const Source *source = scanner->source;
    for (uint32_t at = scanner->start; at < scanner->end && !scanner->reported; at++) {
        char byte = source->text[at];
        if (strchr("|&<>$*`", byte) || (byte == '~' && at == scanner->start && !scanner->in_word))
            add_advice(scan_report(scanner, E_SHELL_SYNTAX, source_span(source, at, at + 1),
                                   "`%c` needs a shell: `run` has none, a `script` has", byte),
                       "%s", advice_for(byte));
        else
            scanner->reported = report_lookalike(source, at, scanner->diagnostics);
    }
}

/* A `}` that ends a word with no `{` was meant to close the block; it is read so, after the report. */
static void release_closing_braces(Scanner *scanner)
{
    const char *text = scanner->source->text;
    scanner->word_has_brace |= memchr(text + scanner->start, '{', scanner->end - scanner->start) != NULL;
    if (scanner->word_has_brace || text[scanner->end - 1] != '}' || !strchr(" \t\r\n;", text[scanner->end]))
        return;
    while (scanner->end > scanner->start && text[scanner->end - 1] == '}')
        scanner->end--;
    Span brace = source_span(scanner->source, scanner->end, scanner->end + 1);
    Diagnostic *touching =
        scan_report(scanner, E_SHELL_SYNTAX, brace, "this `}` touches a word of the command");
    add_fix(touching, brace, " }", "put a space before it to close the block");
    add_advice(touching, "quote it if it belongs to the word");
}

size_t scan_bare_text(Scanner *scanner)
{
    uint32_t matched_end = scanner->end;
    reject_shell_syntax(scanner);
    release_closing_braces(scanner);
    size_t kept = scanner->end - scanner->start;
    scanner->in_word = true;
    if (kept)
        scan_token(scanner, TOKEN_PIECE);
    if (scanner->end < matched_end)
        scan_word_end(scanner);
    return kept;
}

void scan_bare_backslash(Scanner *scanner)
{
    Span backslash = source_span(scanner->source, scanner->start, scanner->start + 1);
    add_advice(scan_report(scanner, E_SHELL_SYNTAX, backslash, "a backslash escapes nothing in `run`"),
               "put the word in single quotes, or use a `script`");
    scanner->in_word = true;
    scan_token(scanner, TOKEN_PIECE);
}

void scan_word_end(Scanner *scanner)
{
    uint32_t start = scanner->start;
    scanner->start = scanner->end;
    scan_token(scanner, TOKEN_WORD_END);
    scanner->start = start;
    scanner->in_word = scanner->word_has_brace = false;
}

static bool is_tag_character(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

void scan_document_open(Scanner *scanner)
{
    const char *text = scanner->source->text;
    Span tag = scan_span(scanner);
    while (tag.start < tag.end && !is_tag_character(text[tag.start]))
        tag.start++;
    while (tag.start < tag.end && !is_tag_character(text[tag.end - 1]))
        tag.end--;
    if (tag.start == tag.end) {
        add_advice(scan_report(scanner, E_SYNTAX, scan_span(scanner), "`<<` needs a tag"), "write `<<END`");
        scan_token(scanner, TOKEN_GRAMMAR_error);
        return;
    }
    if (tag.end < scanner->end || strchr("-~\"'", text[tag.start - 1])) {
        Arena *arena = scanner->diagnostics->arena;
        const char *plain = arena_printf(arena, "<<%s", span_text(arena, tag));
        add_fix(scan_report(scanner, E_SYNTAX, scan_span(scanner), "a here-document's tag stands bare"),
                scan_span(scanner), plain,
                "write `%s`: nothing in it is expanded, and its indentation is removed", plain);
    }
    scanner->tag = tag;
    scanner->near_tag = (Span){0};
    scanner->document_start = 0;
    scan_open(scanner, TOKEN_HEREDOC_OPEN);
}

void scan_document_junk(Scanner *scanner)
{
    Span junk = scan_span(scanner);
    junk.end -= junk.end - junk.start > 1 && scanner->source->text[junk.end - 1] == '\r';
    add_advice(scan_report(scanner, E_SYNTAX, junk, "only a comment may follow a here-document's tag"),
               "move this below the line that ends the here-document");
    scan_lose_text(scanner, junk.start);
}

void scan_document_begin(Scanner *scanner)
{
    scanner->document_start = scanner->end;
}

size_t scan_document_line(Scanner *scanner)
{
    const char *text = scanner->source->text;
    uint32_t line_start = scanner->start, tag_length = scanner->tag.end - scanner->tag.start;
    uint32_t first = line_start + (uint32_t)strspn(text + line_start, " \t"), tag_end = first + tag_length;
    if (tag_end > scanner->end || memcmp(text + first, text + scanner->tag.start, tag_length) != 0)
        return scanner->end - line_start;
    if (tag_end + strspn(text + tag_end, " \t\r\n") < scanner->end) {
        if (!scanner->near_tag.origin && !is_tag_character(text[tag_end]))
            scanner->near_tag = source_span(scanner->source, first, tag_end);
        return scanner->end - line_start;
    }
    scanner->start = scanner->document_start;
    scanner->end = tag_end;
    scan_close(scanner, TOKEN_HEREDOC_BODY);
    scanner->start = line_start;
    return tag_end - line_start;
}

void scan_unclosed_document(Scanner *scanner)
{
    const char *tag = span_text(scanner->diagnostics->arena, scanner->tag);
    Diagnostic *unclosed =
        report(scanner->diagnostics, E_UNCLOSED, scanner->tag, "this here-document never ends");
    if (scanner->near_tag.origin)
        add_note_at(unclosed, scanner->near_tag, "this line holds more than the tag");
    add_advice(unclosed, "end it with a line that holds only `%s`", tag);
    scanner->text_was_lost = true;
    scanner->open_count = 0;
    scan_token(scanner, TOKEN_GRAMMAR_error);
}
