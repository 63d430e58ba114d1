/* The commands: `jsl.targets`, and `jsl.preview`, which gives what `jsl build` would print. */
#include "compiler/lower/cluster.h"
#include "compiler/lsp/workspace/state.h"
#include "compiler/target/catalog/catalog.h"

/* No more jobs are added to a preview that is this long. */
enum { LONGEST_PREVIEW = 4 << 20, BYTES_A_LINE = 16 };

static const char *const cluster_targets[][2] = {{"rv2", "the file's cluster, as Rv2"},
                                                 {"rv1", "the file's cluster, as Rv1"},
                                                 {"jgf", "the file's cluster, as JGF"}};

typedef struct {
    Server *server;
    const Document *document; /* NULL if the file is not open */
    const char *path;
    const char *target;
} Preview;

static json_t *list_targets(void)
{
    json_t *list = json_array();
    for (size_t i = 0; target_at(i); i++)
        if (!target_at(i)->handlings || target_at(i)->bundle)
            json_array_append_new(
                list, json_pack("{s:s s:s}", "name", target_at(i)->name, "summary", target_at(i)->summary));
    for (size_t i = 0; i < LENGTH_OF(cluster_targets); i++)
        json_array_append_new(
            list, json_pack("{s:s s:s}", "name", cluster_targets[i][0], "summary", cluster_targets[i][1]));
    return list;
}

static void turn_to_hex(Text *text)
{
    Text hex = {0};
    for (size_t i = 0; i < text->length; i++)
        text_printf(&hex, "%02x%c", (unsigned char)text->data[i],
                    (i + 1) % BYTES_A_LINE && i + 1 < text->length ? ' ' : '\n');
    text_free(text);
    *text = hex;
}

/* Returns whether all of it was written. */
static bool write_jobs(const Target *target, Analysis *analysis, Text *out)
{
    const Program *program = analysis->program;
    const Shipment shipment = {program->jobs, program->reservations};
    TargetOptions options = {.syntax = target->bundle ? SYNTAX_JSON_LINES : SYNTAX_JSON_INDENTED};
    Bundle bundle = {.arena = &analysis->arena};
    target_check_all(target, &options, &shipment, &analysis->diagnostics);
    if (analysis->diagnostics.errors)
        return false;
    bool is_whole = true;
    if (target->show) {
        target_show(target, &program->jobs, out);
    } else if (target->bundle) {
        target_bundle(target, &options, &shipment, &bundle);
        EACH (file, bundle.files)
            if (file->kind == BUNDLE_DOCUMENT && (is_whole = out->length < LONGEST_PREVIEW))
                text_add_bytes(out, file->data, file->size);
    } else {
        EACH (job, program->jobs)
            if ((is_whole = out->length < LONGEST_PREVIEW))
                target_emit(target, &options, *job, out);
    }
    if (target->binary)
        turn_to_hex(out);
    return is_whole;
}

static void write_cluster(ClusterWriter *writer, Analysis *analysis, Text *out)
{
    const Cluster *own = cluster_pick(analysis->program, NULL, &analysis->diagnostics);
    if (!own)
        report(&analysis->diagnostics, E_CLUSTER, source_span(analysis->source, 0, 0),
               "there is no cluster in this file");
    jslm_cluster *cluster = own ? cluster_expand(own, &analysis->diagnostics) : NULL;
    must_have_memory(!cluster || writer(cluster, out) == JSLM_OK);
    jslm_cluster_free(cluster);
}

static const char *language_of(const char *text)
{
    return starts_with(text, "#!")        ? "shellscript"
           : starts_with(text, "digraph") ? "dot"
           : *text == '{'                 ? "json"
                                          : "plaintext";
}

static json_t *refusal(Analysis *analysis)
{
    diagnostics_sort(&analysis->diagnostics);
    Text message = {0};
    EACH (item, analysis->diagnostics.list) {
        const Source *source = span_source((*item)->span);
        if ((*item)->severity == SEVERITY_ERROR && source)
            text_printf(&message, "%s%s:%u: %s", message.length ? "\n" : "", source->name,
                        source_position(source, (*item)->span.start).line, (*item)->message);
    }
    return error_response(REQUEST_FAILED, text_finish(&message, &analysis->arena));
}

static json_t *make_preview(void *context)
{
    const Preview *preview = context;
    Server *server = preview->server;
    Effort effort = server->options.uses_system ? EFFORT_FULL : EFFORT_QUICK;
    Analysis *analysis = preview->document ? analysis_of_document(server, preview->document, effort)
                                           : analysis_of_file(server, preview->path, effort);
    if (!analysis)
        return error_response(REQUEST_FAILED, "the file is not open, and cannot be read");
    ClusterWriter *writer = cluster_writer_named(preview->target);
    Text text = {0};
    bool is_whole = !analysis_is_partial(analysis);
    if (writer)
        write_cluster(writer, analysis, &text);
    else
        is_whole &= write_jobs(target_named(preview->target), analysis, &text);
    json_t *response = analysis->diagnostics.errors
                           ? refusal(analysis)
                           : json_pack("{s:{s:o s:s s:b}}", "result", "text",
                                       json_stringn_nocheck(text_string(&text), text.length), "language",
                                       language_of(text_string(&text)), "truncated", !is_whole);
    text_free(&text);
    analysis_free(analysis);
    return response;
}

static void answer_preview(Server *server, json_t *response)
{
    worker_stop(&server->previewer);
    respond(server, server->previewed, response);
    server->previewed = NULL;
}

static json_t *start_preview(Request *request, const json_t *arguments)
{
    Server *server = request->server;
    const char *uri = json_string_value(json_array_get(arguments, 0));
    const char *name = json_string_value(json_array_get(arguments, 1));
    Preview preview = {server, document_at(server, uri), uri ? uri_path(request->arena, uri) : "",
                       name ? name : server->choices.target->name};
    const Target *target = target_named(preview.target);
    if (!preview.document && *preview.path != '/')
        return request_fail(request, INVALID_PARAMS,
                            "the first argument must be the URI of a file or an open document");
    if (target ? target->handlings && !target->bundle : !cluster_writer_named(preview.target))
        return request_fail(request, INVALID_PARAMS, "`%s` is not among `jsl.targets`", preview.target);
    if (server->previewed)
        answer_preview(server, error_response(REQUEST_CANCELLED, "a later preview was asked for"));
    server->previewed = server->current_id;
    server->current_id = NULL;
    if (!server->options.uses_system || !worker_start(&server->previewer, make_preview, &preview))
        answer_preview(server, make_preview(&preview));
    return NULL;
}

json_t *handle_command(Request *request)
{
    const char *command = json_string_value(json_object_get(request->params, "command"));
    if (same_text(command, "jsl.targets"))
        return list_targets();
    if (same_text(command, "jsl.preview"))
        return start_preview(request, json_object_get(request->params, "arguments"));
    return request_fail(request, INVALID_PARAMS, "the commands are `jsl.preview` and `jsl.targets`");
}

/* Every other request has been answered by now, or dropped. */
json_t *handle_cancel(Request *request)
{
    if (json_equal(request->server->previewed, json_object_get(request->params, "id")))
        answer_preview(request->server, error_response(REQUEST_CANCELLED, "the preview was cancelled"));
    return NULL;
}

void collect_preview(Server *server)
{
    json_t *response;
    if (worker_finished(&server->previewer, &response))
        answer_preview(server,
                       response ? response : error_response(REQUEST_FAILED, "the preview could not be made"));
}
