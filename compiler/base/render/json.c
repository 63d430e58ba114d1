/* Diagnostics for programs. Lines and columns count from 1, and an end is just past the last character. */
#include "compiler/base/render/render.h"

#include "compiler/base/json.h"

static void put_place(json_t *object, Span span)
{
    const Source *source = span_source(span);
    if (!source)
        return;
    Position start = source_position(source, span.start);
    Position end = source_position(source, span.end);
    json_put_text(object, "file", source->name);
    json_put(object, "line", json_integer(start.line));
    json_put(object, "column", json_integer(start.column));
    json_put(object, "end_line", json_integer(end.line));
    json_put(object, "end_column", json_integer(end.column));
}

static json_t *remark(const char *message, Span span, const char *replacement)
{
    json_t *object = json_object();
    json_put_text(object, "message", message);
    put_place(object, span);
    json_put_text(object, "replacement", replacement);
    return object;
}

void render_diagnostic_json(Text *text, const Diagnostic *diagnostic)
{
    json_t *notes = json_array();
    EACH (note, diagnostic->notes)
        json_array_append_new(notes, remark(note->message, note->span, NULL));
    json_t *fixes = json_array();
    EACH (fix, diagnostic->fixes)
        json_array_append_new(fixes, remark(fix->message, fix->span, fix->replacement));

    json_t *object = json_object();
    json_put_text(object, "severity", severity_name(diagnostic->severity));
    json_put_text(object, "code", code_info(diagnostic->code)->name);
    json_put_text(object, "message", diagnostic->message);
    put_place(object, diagnostic->span);
    json_put(object, "notes", notes);
    json_put(object, "fixes", fixes);
    text_add_json_line(text, object);
}
