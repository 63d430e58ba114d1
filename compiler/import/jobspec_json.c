/* JSON and JSON Lines. jansson parses one document at a time; a second walk over its text finds the places.
 */
#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/import/jobspec.h"
#include "compiler/syntax/encoding.h"

typedef struct {
    const Source *source;
    Arena *arena;
    size_t at;
} Scanner;

static void skip(Scanner *scanner, const char *characters)
{
    scanner->at += strspn(scanner->source->text + scanner->at, characters);
}

static Span scan_scalar(Scanner *scanner)
{
    const char *text = scanner->source->text;
    size_t start = scanner->at;
    size_t at = start;
    if (text[at] == '"') {
        for (at++; text[at] != '"'; at++)
            at += text[at] == '\\';
        at++;
    } else {
        at += strcspn(text + at, ",]} \t\r\n");
    }
    scanner->at = at;
    return source_span(scanner->source, start, at);
}

/* jansson has accepted this text, so the walk need check nothing. */
static Place scan_value(Scanner *scanner)
{
    const char *text = scanner->source->text;
    size_t start = scanner->at;
    if (text[start] != '{' && text[start] != '[')
        return (Place){.span = scan_scalar(scanner)};
    Place place = {0};
    for (scanner->at++; skip(scanner, ", \t\r\n"), text[scanner->at] != '}' && text[scanner->at] != ']';) {
        Span key = text[start] == '{' ? scan_scalar(scanner) : (Span){0};
        skip(scanner, ": \t\r\n");
        Place member = scan_value(scanner);
        member.key = key;
        PUSH(scanner->arena, place.members, member);
    }
    place.span = source_span(scanner->source, start, ++scanner->at);
    return place;
}

/* Returns the offset of the fault. */
static size_t report_bad_json(const Source *source, size_t start, const json_error_t *error,
                              Diagnostics *diagnostics)
{
    size_t end = start + (size_t)error->position;
    size_t fault = end > start ? end - 1 : start;
    while (fault > start && ((source->text[fault] & 0xC0) == 0x80 || strchr(" \t\r\n", source->text[fault])))
        fault--;
    enum json_error_code code = json_error_code(error);
    if (code == json_error_invalid_utf8) {
        fault = start + utf8_valid_prefix(source->text + start, source->length - start);
        report_bad_byte(source, fault, diagnostics);
        return fault;
    }
    if (code == json_error_invalid_syntax && report_lookalike(source, (uint32_t)fault, diagnostics))
        return fault;
    Span span = source_span(source, fault, fault + (fault < source->length));
    Diagnostic *reported;
    if (code == json_error_stack_overflow)
        reported = report(diagnostics, E_LIMIT, span, "this nests deeper than the limit of %d", MAX_NESTING);
    else if (code == json_error_null_character || code == json_error_null_byte_in_key)
        reported = report(diagnostics, E_JSON, span, "a string in a jobspec cannot hold \\u0000");
    else
        reported = report(diagnostics, E_JSON, span, "this is not JSON: %s", error->text);
    if (memchr(source->text + start, '\n', fault - start))
        add_note_at(reported, source_span(source, start, start + 1), "in the document that starts here");
    return fault;
}

/* After a fault, the next line that starts with `{` is taken for the next document. */
static size_t find_next_document(const Source *source, size_t start, size_t fault)
{
    size_t from = fault > start ? fault - 1 : start;
    const char *next = memmem(source->text + from, source->length - from, "\n{", 2);
    return next ? (size_t)(next + 1 - source->text) : source->length;
}

/* Returns where to go on reading. */
static size_t read_document(JobspecReader *reader, const Source *source, size_t start)
{
    json_error_t error;
    json_t *value = json_loadb(source->text + start, source->length - start,
                               JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    if (!value)
        return find_next_document(source, start, report_bad_json(source, start, &error, reader->diagnostics));
    /* jansson passes over a NUL byte that follows a number or a word. */
    size_t end = start + (size_t)error.position;
    size_t nul = start + strnlen(source->text + start, end - start);
    if (nul < end) {
        report(reader->diagnostics, E_JSON, source_span(source, nul, nul + 1),
               "this is not JSON: it holds a NUL byte");
        json_decref(value);
        return find_next_document(source, start, nul);
    }
    Arena scratch = {0};
    Place place = scan_value(&(Scanner){source, &scratch, start});
    import_document(reader, &(Field){.value = json_owned_by(&scratch, value), .place = &place});
    arena_free(&scratch);
    return place.span.end;
}

/* Files joined with `cat` may each have brought a byte-order mark. */
static size_t skip_gap(const Source *source, size_t at)
{
    at += strspn(source->text + at, " \t\r\n");
    while (starts_with(source->text + at, "\xEF\xBB\xBF"))
        at += 3 + strspn(source->text + at + 3, " \t\r\n");
    return at;
}

Program *import_json_jobspecs(const Source *source, Diagnostics *diagnostics)
{
    JobspecReader reader = {.diagnostics = diagnostics};
    size_t at = report_utf16(source, diagnostics) ? source->length : skip_gap(source, 0);
    while (at < source->length && diagnostics->errors <= MAX_DIAGNOSTICS)
        at = skip_gap(source, read_document(&reader, source, at));
    return import_finish(&reader);
}
