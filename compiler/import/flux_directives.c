#include "compiler/import/flux_directives.h"

#include <ctype.h>

#include "compiler/syntax/encoding.h"

#define OPERATORS "();<>|&" /* each run of these is a word of its own, as in a shell */

enum { TAG_LENGTH = sizeof "flux:" - 1 };

typedef struct {
    const Source *source;
    Diagnostics *diagnostics;
    const char *at, *end; /* in the line being read, and where that ends */
    Span sentinel;        /* the first directive's */
    Span stop;            /* the line that ended the directives */
    size_t indent;        /* where the blanks after the open directive's sentinel start */
} Reader;

/* Beyond ASCII, all but the blocks of spaces, punctuation and symbols count as letters. */
static bool is_word_character(uint32_t character)
{
    if (character < 0x80)
        return isalnum((int)character) || character == '_';
    return character >= 0xC0 && !(character >= 0x2000 && character < 0x2C00);
}

size_t flux_sentinel_length(const char *line)
{
    const char *at = line;
    uint32_t character;
    for (size_t length; *at && *at != '\n' && (length = utf8_decode(at, strnlen(at, 4), &character)) &&
                        !is_word_character(character);)
        at += length;
    return starts_with(at, "flux:") || starts_with(at, "FLUX:") ? (size_t)(at - line) + TAG_LENGTH : 0;
}

static Span span_of(const Reader *reader, const char *start, const char *end)
{
    const char *text = reader->source->text;
    return source_span(reader->source, (size_t)(start - text), (size_t)(end - text));
}

static const char *next_line(const Reader *reader)
{
    const char *end = strchrnul(reader->end, '\n');
    return end + (*end != '\0');
}

static void enter_line(Reader *reader, const char *line)
{
    reader->at = line;
    reader->end = strchrnul(line, '\n');
    while (reader->end > line && reader->end[-1] == '\r')
        reader->end--;
}

static bool only_blanks(const Reader *reader, const char *from)
{
    return from + strspn(from, " \t") >= reader->end;
}

static bool has_first(const Reader *reader, const char *line, size_t length)
{
    return strncmp(line, reader->source->text + reader->sentinel.start, length) == 0;
}

static size_t first_sentinel_length(const Reader *reader)
{
    return reader->sentinel.end - reader->sentinel.start;
}

/* Between triple quotes all is literal, except that Flux reads two backslashes as one. */
static void add_literal(Text *word, const char *from, const char *end)
{
    for (; from < end; from++) {
        from += from[0] == '\\' && from + 1 < end && from[1] == '\\';
        text_add_char(word, *from);
    }
}

/* From triple quotes that end a line to the next that do. Each line loses the first one's indentation. */
static bool read_lines(Reader *reader, Text *word)
{
    const char *quotes = reader->at, *indent = reader->source->text + reader->indent;
    size_t indent_length = strspn(indent, " \t");
    while (has_first(reader, next_line(reader), first_sentinel_length(reader))) {
        enter_line(reader, next_line(reader));
        const char *start = reader->at + first_sentinel_length(reader), *end = reader->end;
        start += strncmp(start, indent, indent_length) == 0 ? indent_length : 0;
        while (end > start && isblank((unsigned char)end[-1]))
            end--;
        bool closes = end - start >= 3 && memcmp(end - 3, quotes, 3) == 0;
        add_literal(word, start, closes ? end - 3 : reader->end);
        reader->at = reader->end;
        if (closes)
            return true;
        text_add_char(word, '\n');
    }
    add_advice(report(reader->diagnostics, E_DIRECTIVE, span_of(reader, quotes, quotes + 3),
                      "these triple quotes are never closed"),
               "start each of their lines with `%s`, and end the last with %.3s",
               span_text(reader->diagnostics->arena, reader->sentinel), quotes);
    return false;
}

static bool read_triple_quoted(Reader *reader, Text *word)
{
    const char *quotes = reader->at, *start = quotes + 3;
    if (only_blanks(reader, start))
        return read_lines(reader, word);
    const char *end = memmem(start, (size_t)(reader->end - start), quotes, 3);
    if (!end) {
        add_advice(report(reader->diagnostics, E_DIRECTIVE, span_of(reader, quotes, start),
                          "these triple quotes are not closed on their line"),
                   "for text of several lines, put nothing after the opening quotes");
        return false;
    }
    while (end[3] == *quotes)
        end++;
    add_literal(word, start, end);
    reader->at = end + 3;
    return true;
}

/* Unlike a shell, Flux lets a backslash escape a single quote too. */
static bool read_quoted(Reader *reader, Text *word)
{
    const char *quote = reader->at;
    if (quote[1] == *quote && quote[2] == *quote)
        return read_triple_quoted(reader, word);
    for (const char *at = quote + 1; at < reader->end; at++) {
        if (*at == *quote) {
            reader->at = at + 1;
            return true;
        }
        at += *at == '\\' && (at[1] == '\\' || at[1] == *quote);
        text_add_char(word, *at);
    }
    add_advice(report(reader->diagnostics, E_DIRECTIVE, span_of(reader, quote, quote + 1),
                      "this quote is never closed"),
               "close it on this line");
    return false;
}

static bool read_character(Reader *reader, Text *word)
{
    if (*reader->at == '\\' && ++reader->at == reader->end) {
        add_advice(report(reader->diagnostics, E_DIRECTIVE, span_of(reader, reader->at - 1, reader->at),
                          "a backslash does not continue a directive"),
                   "remove it, and start the next line as a directive of its own");
        return false;
    }
    text_add_char(word, *reader->at++);
    return true;
}

static bool read_word(Reader *reader, FluxDirective *directive)
{
    const char *start = reader->at;
    Text word = {0};
    bool ok = true;
    size_t operators = strspn(start, OPERATORS);
    text_add_bytes(&word, start, operators);
    reader->at += operators;
    while (ok && !operators && reader->at < reader->end && !strchr(" \t#" OPERATORS, *reader->at))
        ok = strchr("\"'", *reader->at) ? read_quoted(reader, &word) : read_character(reader, &word);
    Arena *arena = reader->diagnostics->arena;
    PUSH(arena, directive->words, (FluxWord){text_finish(&word, arena), span_of(reader, start, reader->at)});
    return ok;
}

static bool read_words(Reader *reader, FluxDirective *directive)
{
    reader->indent = (size_t)(reader->at - reader->source->text);
    while (!only_blanks(reader, reader->at)) {
        reader->at += strspn(reader->at, " \t");
        if (*reader->at == '#') {
            directive->comment = span_of(reader, reader->at, reader->end);
            break;
        }
        if (!read_word(reader, directive))
            return false;
    }
    const FluxWord *first = directive->words.items;
    if (!first || first->text[0] == '-')
        return true;
    if (report_lookalike_in(first->span, reader->diagnostics))
        return false;
    add_advice(report(reader->diagnostics, E_DIRECTIVE, first->span, "unknown directive `%s`", first->text),
               "a directive holds options of `flux batch`, which start with `-`");
    return false;
}

static bool check_sentinel(Reader *reader, size_t length)
{
    Span sentinel = span_of(reader, reader->at, reader->at + length);
    if (!span_source(reader->sentinel))
        reader->sentinel = sentinel;
    if (span_source(reader->stop)) {
        Diagnostic *error = report(reader->diagnostics, E_DIRECTIVE, sentinel,
                                   "this directive comes after the directives ended");
        add_note_at(error, reader->stop, "this line ends them, as it does not start the way they do");
        add_advice(error, "move it up to the others");
        return false;
    }
    if (length == first_sentinel_length(reader) && has_first(reader, reader->at, length))
        return true;
    const char *first = span_text(reader->diagnostics->arena, reader->sentinel);
    Diagnostic *error =
        report(reader->diagnostics, E_DIRECTIVE, sentinel, "this directive does not start with `%s`", first);
    add_note_at(error, reader->sentinel, "all must start as the first does");
    add_advice(error, "to turn a directive off, write `%s # ...`", first);
    return false;
}

/* Other lines may stand among the directives if they are blank, or start with what precedes `flux:`. */
static void pass_line(Reader *reader)
{
    if (!span_source(reader->sentinel) || span_source(reader->stop) || only_blanks(reader, reader->at))
        return;
    const char *prefix = reader->source->text + reader->sentinel.start;
    size_t length = first_sentinel_length(reader) - TAG_LENGTH;
    while (length && isspace((unsigned char)prefix[length - 1]))
        length--;
    if (!has_first(reader, reader->at, length))
        reader->stop = span_of(reader, reader->at, reader->end);
}

FluxDirectives flux_directives_read(const Source *script, Diagnostics *diagnostics)
{
    Reader reader = {.source = script, .diagnostics = diagnostics};
    FluxDirectives directives = {0};
    for (const char *line = script->text + source_start(script); *line; line = next_line(&reader)) {
        enter_line(&reader, line);
        size_t length = flux_sentinel_length(line);
        if (!length)
            pass_line(&reader);
        if (!length || !check_sentinel(&reader, length))
            continue;
        reader.at += length;
        FluxDirective directive = {0};
        if (!read_words(&reader, &directive))
            continue;
        directive.lines = span_of(&reader, line, next_line(&reader));
        PUSH(diagnostics->arena, directives, directive);
    }
    return directives;
}
