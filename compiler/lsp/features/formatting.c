/* `jsl fmt`, as edits to just the blanks that change, so that the cursor and marks stay where they are. */
#include "compiler/lsp/features/handlers.h"
#include "compiler/syntax/format/format.h"

/* All that the formatter adds or removes. */
#define LAYOUT " \t\r\n;\\"

static void add_edit(const Request *request, json_t *edits, Span old, const char *text, size_t length)
{
    const char *was = span_source(old)->text;
    size_t same = 0;
    while (same < length && old.start + same < old.end && was[old.start + same] == text[same])
        same++;
    if (same == length && old.start + same == old.end)
        return;
    same -= same && text[same - 1] == '\r'; /* no position lies inside a CRLF */
    while (same && utf8_is_continuation(text[same]))
        same--;
    old.start += (uint32_t)same;
    json_array_append_new(
        edits, edit_json(request->client, old, arena_strndup(request->arena, text + same, length - same)));
}

json_t *handle_formatting(Request *request)
{
    const Source *source = request->analysis->source;
    Text formatted = {0};
    if (!format_tree(request->analysis->tree, &(Diagnostics){.arena = request->arena}, &formatted))
        return NULL; /* its diagnostics say why, and an error would interrupt every save */
    const char *old = source->text, *new = text_finish(&formatted, request->arena);
    json_t *edits = json_array();
    while (*old || *new) {
        size_t removed = strspn(old, LAYOUT), added = strspn(new, LAYOUT),
               kept = strcspn(old + removed, LAYOUT);
        while (kept && strncmp(old + removed, new + added, kept) != 0)
            kept--;
        if (!kept) {
            removed = strlen(old);
            added = strlen(new);
        }
        size_t start = (size_t)(old - source->text);
        add_edit(request, edits, source_span(source, start, start + removed), new, added);
        old += removed + kept;
        new += added + kept;
    }
    return edits;
}
