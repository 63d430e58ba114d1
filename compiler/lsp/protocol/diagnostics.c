/* Diagnostics in the protocol's form. Each carries its fixes as `data`, for the code actions. */
#include "compiler/base/fix.h"
#include "compiler/lsp/workspace/state.h"

enum { LSP_ERROR = 1, LSP_WARNING = 2, TAG_UNNECESSARY = 1 };

void add_to_list(json_t *object, const char *key, json_t *item)
{
    if (!json_object_get(object, key))
        json_put(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

static void add_related(const Request *request, json_t *finding, Span span, const char *message)
{
    add_to_list(finding, "relatedInformation",
                json_pack("{soso}", "location", location_json(request, span), "message",
                          json_string_nocheck(message)));
}

static void add_action(const Request *request, json_t *finding, const Fix *fix)
{
    json_t *action = json_object();
    json_put_text(action, "title", fix->message);
    add_to_list(json_section(json_section(action, "edit"), "changes"),
                source_uri(request, span_source(fix->span)),
                edit_json(request->client, fix->span, fix_text(request->arena, fix)));
    add_to_list(finding, "data", action);
}

static json_t *new_finding(const Request *request, const Diagnostic *diagnostic, Span span,
                           const char *message)
{
    int severity = diagnostic->severity == SEVERITY_ERROR ? LSP_ERROR : LSP_WARNING;
    return json_pack("{sosissssso}", "range", range_json(request->client, span), "severity", severity, "code",
                     code_info(diagnostic->code)->name, "source", "jsl", "message",
                     json_string_nocheck(message));
}

/* The message's first line is the compiler's; notes with no place, and advice, follow it. */
static json_t *finding_of(const Request *request, const Diagnostic *diagnostic, Span span)
{
    Text message = {0};
    text_add(&message, diagnostic->message);
    EACH (note, diagnostic->notes)
        if (!span_source(note->span) && note->message != code_info(diagnostic->code)->rule)
            text_printf(&message, "\nnote: %s", note->message);
    EACH (fix, diagnostic->fixes)
        text_printf(&message, "\nhelp: %s", fix->message);
    json_t *finding = new_finding(request, diagnostic, span, message.data);
    text_free(&message);
    EACH (note, diagnostic->notes)
        if (span_source(note->span))
            add_related(request, finding, note->span, note->message);
    EACH (fix, diagnostic->fixes)
        if (fix->replacement && span_source(fix->span) && !span_source(fix->span)->builtin)
            add_action(request, finding, fix);
    if (diagnostic->code == W_UNUSED)
        add_to_list(finding, "tags", json_integer(TAG_UNNECESSARY));
    return finding;
}

static bool reaches(const Module *module, const Source *source, Map *visited, Arena *arena)
{
    if (map_get(visited, module->tree->source->identity))
        return false;
    map_put(arena, visited, module->tree->source->identity, module);
    EACH (used, module->used)
        if (reaches(*used, source, visited, arena))
            return true;
    return module->tree->source == source;
}

/* The call in the analysed file that led to the span, or else the `use` that brought its file in. */
static Span way_in(const Request *request, Span span)
{
    const Analysis *analysis = request->analysis;
    for (Span call = span.origin->call; call.origin; call = call.origin->call)
        if (span_source(call) == analysis->source)
            return call;
    Map visited = {0};
    EACH (import, analysis->insight.module->imports)
        if (reaches(import->module, span_source(span), &visited, request->arena))
            return import->statement->header;
    return source_span(analysis->source, 0, 0);
}

/* An error in another file stops this one from building, so it shows here too: the first for each place. */
static void echo_here(const Request *request, json_t *findings, const Diagnostic *diagnostic, Map *echoed)
{
    Span here = way_in(request, diagnostic->span);
    const char *key = arena_printf(request->arena, "%u", here.start);
    if (map_get(echoed, key))
        return;
    map_put(request->arena, echoed, key, key);
    const char *file = basename(span_source(diagnostic->span)->name);
    json_t *finding = new_finding(request, diagnostic, here,
                                  arena_printf(request->arena, "in %s: %s", file, diagnostic->message));
    add_related(request, finding, diagnostic->span, diagnostic->message);
    add_to_list(findings, source_uri(request, request->analysis->source), finding);
}

json_t *findings_json(Server *server, Analysis *analysis)
{
    Arena arena = {0};
    Request request = {.server = server, .client = &server->client, .arena = &arena, .analysis = analysis};
    json_t *findings = json_object();
    Map echoed = {0};
    json_put(findings, source_uri(&request, analysis->source), json_array());
    diagnostics_sort(&analysis->diagnostics);
    EACH (item, analysis->diagnostics.list) {
        const Diagnostic *diagnostic = *item;
        Span span = span_source(diagnostic->span) ? diagnostic->span : source_span(analysis->source, 0, 0);
        if (!span_source(span)->builtin)
            add_to_list(findings, source_uri(&request, span_source(span)),
                        finding_of(&request, diagnostic, span));
        if (span_source(span) != analysis->source && diagnostic->severity == SEVERITY_ERROR)
            echo_here(&request, findings, diagnostic, &echoed);
    }
    arena_free(&arena);
    return findings;
}
