/* Each fix of each diagnostic that touches the range. */
#include "compiler/lsp/features/handlers.h"
#include "compiler/lsp/workspace/state.h"

/* Negative if the protocol's position comes before the offset, and positive if after. */
static json_int_t compare(const Request *request, const json_t *position, uint32_t offset)
{
    Position other = client_position(request->client, request->analysis->source, offset);
    json_int_t lines = json_integer_value(json_object_get(position, "line")) - other.line;
    return lines ? lines : json_integer_value(json_object_get(position, "character")) - other.column;
}

static bool touches(const Request *request, const json_t *range)
{
    return compare(request, json_object_get(range, "start"), request->range.end) <= 0 &&
           compare(request, json_object_get(range, "end"), request->range.start) >= 0;
}

static bool is_wanted(const Request *request, const char *kind)
{
    const json_t *only = request_param(request, "context.only");
    for (size_t i = 0; i < json_array_size(only); i++) {
        const char *wanted = json_string_value(json_array_get(only, i));
        if (wanted && starts_with(kind, wanted) && strchr(".", kind[strlen(wanted)]))
            return true;
    }
    return !json_array_size(only);
}

static void add_quick_fixes(json_t *actions, json_t *finding)
{
    const json_t *fixes = json_object_get(finding, "data");
    for (size_t i = 0; i < json_array_size(fixes); i++) {
        json_t *action = json_copy(json_array_get(fixes, i));
        json_put_text(action, "kind", "quickfix");
        json_put(action, "diagnostics", json_pack("[O]", finding));
        json_put(action, "isPreferred", json_boolean(i == 0));
        json_array_append_new(actions, action);
    }
}

json_t *handle_code_action(Request *request)
{
    Server *server = request->server;
    for (Document *document = server->documents; document; document = document->next)
        diagnose_quickly(server, document);
    json_t *actions = json_array();
    json_t *findings =
        json_owned_by(request->arena, findings_at(server, source_uri(request, request->analysis->source)));
    for (size_t i = 0; i < json_array_size(findings) && is_wanted(request, "quickfix"); i++)
        if (touches(request, json_object_get(json_array_get(findings, i), "range")))
            add_quick_fixes(actions, json_array_get(findings, i));
    return actions;
}
