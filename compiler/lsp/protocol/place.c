/* Between byte offsets and the protocol's positions. */
#include "compiler/lsp/workspace/state.h"

Position client_position(const Client *client, const Source *source, uint32_t offset)
{
    offset = offset < source->length ? offset : source->length;
    uint32_t start, line = source_editor_line(source, offset, &start), column = offset - start;
    if (!client->utf8)
        column = source_utf16_before(source, offset) - source_utf16_before(source, start);
    return (Position){line, column};
}

static size_t line_end(const char *text, size_t length, size_t at)
{
    while ((at += strcspn(text + at, "\r\n")) < length && !text[at])
        at++;
    return at;
}

bool read_position(const Client *client, const char *text, size_t length, const json_t *position,
                   uint32_t *offset)
{
    const json_t *line_json = json_object_get(position, "line"),
                 *column_json = json_object_get(position, "character");
    json_int_t line = json_integer_value(line_json), column = json_integer_value(column_json);
    if (!json_is_integer(line_json) || !json_is_integer(column_json) || line < 0 || column < 0)
        return false;
    size_t at = 0, end = line_end(text, length, 0);
    for (; line > 0 && at < length; line--) {
        at = end + (end < length) + (text[end] == '\r' && text[end + 1] == '\n');
        end = line_end(text, length, at);
    }
    while (at < end) {
        size_t next = at + 1;
        while (next < end && !utf16_units((unsigned char)text[next]))
            next++;
        column -= client->utf8 ? (json_int_t)(next - at) : utf16_units((unsigned char)text[at]);
        if (column < 0)
            break;
        at = next;
    }
    *offset = (uint32_t)at;
    return true;
}

json_t *position_json(const Client *client, const Source *source, uint32_t offset)
{
    Position position = client_position(client, source, offset);
    return json_pack("{sIsI}", "line", (json_int_t)position.line, "character", (json_int_t)position.column);
}

json_t *range_json(const Client *client, Span span)
{
    return json_pack("{soso}", "start", position_json(client, span_source(span), span.start), "end",
                     position_json(client, span_source(span), span.end));
}

const char *source_uri(const Request *request, const Source *source)
{
    if (source->builtin)
        return path_uri(request->arena, library_file(request->server, request->arena, source));
    /* A file may be open under two names, and the source has the one that it was read by. */
    const Document *document = request->server->documents;
    while (document && document->path != source->name)
        document = document->next;
    document = document ? document : document_identified(request->server, source->identity);
    return document ? document->uri : path_uri(request->arena, source->name);
}

json_t *location_json(const Request *request, Span span)
{
    return json_pack("{ssso}", "uri", source_uri(request, span_source(span)), "range",
                     range_json(request->client, span));
}

json_t *edit_json(const Client *client, Span span, const char *new_text)
{
    return json_pack("{soso}", "range", range_json(client, span), "newText", json_string_nocheck(new_text));
}
