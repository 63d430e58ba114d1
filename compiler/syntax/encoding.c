#include "compiler/syntax/encoding.h"

#include <string.h>

#include "compiler/base/limits.h"

typedef struct {
    uint32_t code_point;
    const char *name, *meant;
} Lookalike;

static const Lookalike lookalikes[] = {
    {0x00A0, "a no-break space", " "},  {0x202F, "a narrow no-break space", " "},
    {0x2009, "a thin space", " "},      {0x3000, "an ideographic space", " "},
    {0x200B, "a zero-width space", ""}, {0xFEFF, "a byte-order mark inside the file", ""},
    {0x2018, "a curly quote", "'"},     {0x2019, "a curly quote", "'"},
    {0x201C, "a curly quote", "\""},    {0x201D, "a curly quote", "\""},
    {0x201E, "a curly quote", "\""},    {0x2212, "a typeset minus", "-"},
    {0x2013, "an en dash", "-"},        {0x2014, "an em dash", "--"},
    {0x2026, "an ellipsis", ".."},
};

static const Lookalike *lookalike_at(const Source *source, uint32_t offset, Span *span)
{
    uint32_t code_point;
    size_t length = utf8_decode(source->text + offset, source->length - offset, &code_point);
    *span = source_span(source, offset, offset + length);
    for (size_t i = 0; length > 1 && i < LENGTH_OF(lookalikes); i++)
        if (lookalikes[i].code_point == code_point)
            return &lookalikes[i];
    return NULL;
}

/* The other curly quote of the pair, so that one fix mends both. */
static bool find_closing_quote(const Source *source, Span opening, const Lookalike *quote, Span *closing)
{
    for (uint32_t at = opening.end; at < source->length && source->text[at] != '\n'; at++) {
        const Lookalike *other = lookalike_at(source, at, closing);
        if (other && same_text(other->meant, quote->meant))
            return true;
    }
    return false;
}

bool report_lookalike(const Source *source, uint32_t offset, Diagnostics *diagnostics)
{
    Span span, closing;
    const Lookalike *found = lookalike_at(source, offset, &span);
    if (!found)
        return false;
    Diagnostic *stray =
        report(diagnostics, E_CHARACTER, span, "this is %s (U+%04X)", found->name, found->code_point);
    const char *meant = found->meant;
    if (!stray)
        return true;
    if ((*meant == '"' || *meant == '\'') && find_closing_quote(source, span, found, &closing)) {
        const char *inside = span_text(diagnostics->arena, source_span(source, span.end, closing.start));
        add_fix(stray, span_join(span, closing),
                arena_printf(diagnostics->arena, "%s%s%s", meant, inside, meant),
                "write plain quotes: %s...%s", meant, meant);
    } else if (*meant && *meant != ' ') {
        add_fix(stray, span, meant, "write `%s`", meant);
    } else {
        add_fix(stray, span, meant, *meant ? "write a plain space" : "remove it");
    }
    return true;
}

bool report_lookalike_in(Span span, Diagnostics *diagnostics)
{
    for (uint32_t at = span.start; at < span.end; at++)
        if (report_lookalike(span_source(span), at, diagnostics))
            return true;
    return false;
}

bool report_utf16(const Source *source, Diagnostics *diagnostics)
{
    const char *text = source->text;
    size_t nul = source->length && text[0] ? 1 : 0;
    bool is_marked = starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF");
    if (!is_marked && (nul + 2 >= source->length || text[nul] || text[nul + 2]))
        return false;
    size_t offset = is_marked ? 0 : nul;
    add_advice(
        report(diagnostics, E_ENCODING, source_span(source, offset, offset + 1), "this file is UTF-16"),
        "save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`");
    return true;
}

void report_bad_byte(const Source *source, size_t offset, Diagnostics *diagnostics)
{
    unsigned char byte = (unsigned char)source->text[offset];
    Span span = source_span(source, offset, offset + 1);
    if (report_utf16(source, diagnostics))
        return;
    if (!byte)
        add_advice(report(diagnostics, E_ENCODING, span, "this file holds a NUL byte, so it is not text"),
                   "remove the byte; `file \"name\" from \"path\"` embeds binary data");
    else
        add_advice(report(diagnostics, E_ENCODING, span,
                          "the byte 0x%02X is not UTF-8; the file may be Latin-1", byte),
                   "save it as UTF-8, or convert it with `iconv -f LATIN1 -t UTF-8`");
}

bool check_encoding(const Source *source, Diagnostics *diagnostics)
{
    if (source->length > MAX_TEXT_BYTES) {
        add_advice(
            report(diagnostics, E_LIMIT, source_span(source, 0, 0), "a source file may hold at most 16 MiB"),
            "write repeated jobs as a sweep");
        return false;
    }
    size_t valid = utf8_valid_prefix(source->text, source->length);
    if (valid < source->length) {
        report_bad_byte(source, valid, diagnostics);
        return false;
    }
    const char *carriage_return = strchr(source->text, '\r');
    if (carriage_return && !strchr(source->text, '\n')) {
        size_t offset = (size_t)(carriage_return - source->text);
        add_advice(report(diagnostics, E_ENCODING, source_span(source, offset, offset + 1),
                          "this file's lines end in a carriage return alone"),
                   "save it with LF or CRLF line ends");
        return false;
    }
    return true;
}
