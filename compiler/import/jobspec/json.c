/* JSON and JSON Lines. jansson parses one document at a time, and the token stream gives its places. */
#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/import/jobspec/jobspec.h"
#include "compiler/syntax/encoding.h"
#include "runtime/formats/json/stream.h"

typedef struct {
    const Source *source;
    Arena *arena;
    VECTOR(Place) open; /* the objects and lists that have not ended, after a list that holds the document */
    Span key;
} Locator;

static bool locate_token(void *context, const JsonToken *token)
{
    Locator *locator = context;
    const char *text = locator->source->text, *end, *start = json_token_spelling(token, &end);
    Place place = {.span = source_span(locator->source, (size_t)(start - text), (size_t)(end - text)),
                   .key = locator->key};
    locator->key = token->kind == TOKEN_KEY ? place.span : (Span){0};
    if (token->kind == TOKEN_END) {
        place = locator->open.items[--locator->open.count];
        place.span.end = (uint32_t)(end - text);
    }
    if (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY))
        PUSH(locator->arena, locator->open, place);
    else if (token->kind != TOKEN_KEY)
        PUSH(locator->arena, locator->open.items[locator->open.count - 1].members, place);
    return true;
}

/* jansson has accepted this text, so only memory can fail. */
static const Place *locate_document(Arena *arena, const Source *source, size_t start, size_t end)
{
    Locator locator = {.source = source, .arena = arena};
    PUSH(arena, locator.open, (Place){0});
    Input input = {.chunk = source->text + start, .chunk_size = end - start, .rest = source->text + end};
    must_have_memory(json_stream_read_all(&input, (JsonLimits){.depth = UINT32_MAX, .length = end - start},
                                          locate_token, &locator, &(ClusterError){0}));
    return locator.open.items[0].members.items;
}

/* Returns the offset of the fault. */
static size_t report_bad_json(const Source *source, size_t start, const json_error_t *error,
                              Diagnostics *diagnostics)
{
    size_t end = start + (size_t)error->position;
    size_t fault = end > start ? end - 1 : start;
    while (fault > start &&
           (utf8_is_continuation(source->text[fault]) || strchr(" \t\r\n", source->text[fault])))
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
    import_document(reader, json_owned_by(&scratch, value), locate_document(&scratch, source, start, end));
    arena_free(&scratch);
    return end;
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
