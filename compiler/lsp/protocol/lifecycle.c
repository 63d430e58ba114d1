/* From `initialize` to `shutdown`: what the client can do, and where it works. */
#include "compiler/lsp/workspace/state.h"

static json_t *capability(const Request *request, const char *path)
{
    return request_param(request, arena_printf(request->arena, "capabilities.%s", path));
}

static bool offers(const Request *request, const char *path, const char *wanted)
{
    const json_t *list = capability(request, path);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (same_text(json_string_value(json_array_get(list, i)), wanted))
            return true;
    return false;
}

static void set_folder(const Request *request, const json_t *uri, bool present)
{
    const char *path = json_is_string(uri) ? uri_path(request->arena, json_string_value(uri)) : "";
    if (*path == '/' && present)
        json_object_set_nocheck(request->server->folders, path, json_true());
    else
        json_object_del(request->server->folders, path);
}

static void set_folders(const Request *request, const json_t *list, bool present)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        set_folder(request, json_object_get(json_array_get(list, i), "uri"), present);
}

json_t *handle_initialize(Request *request)
{
    Server *server = request->server;
    if (!json_is_object(request->params))
        return request_fail(request, INVALID_PARAMS, "`params` must be an object");
    server->phase = SERVER_RUNNING;
    server->client = (Client){
        .utf8 = offers(request, "general.positionEncodings", "utf-8"),
        .markdown_hover = offers(request, "textDocument.hover.contentFormat", "markdown"),
        .markdown_completion =
            offers(request, "textDocument.completion.completionItem.documentationFormat", "markdown"),
        .snippets =
            json_is_true(capability(request, "textDocument.completion.completionItem.snippetSupport")),
        .nested_symbols = json_is_true(
            capability(request, "textDocument.documentSymbol.hierarchicalDocumentSymbolSupport")),
        .watches_files =
            json_is_true(capability(request, "workspace.didChangeWatchedFiles.dynamicRegistration")),
    };
    set_folders(request, json_object_get(request->params, "workspaceFolders"), true);
    if (!json_object_size(server->folders))
        set_folder(request, json_object_get(request->params, "rootUri"), true);
    choose(server, json_object_get(request->params, "initializationOptions"));
    json_t *capabilities = server_capabilities();
    json_put_text(capabilities, "positionEncoding", server->client.utf8 ? "utf-8" : "utf-16");
    return json_pack("{s:o s:{s:s s:s}}", "capabilities", capabilities, "serverInfo", "name", "jsl",
                     "version", server->options.version);
}

/* A program may embed a file of any name. */
json_t *handle_initialized(Request *request)
{
    if (request->client->watches_files)
        text_add_frame(&request->server->output,
                       json_pack("{s:s s:s s:{s:[{s:s s:s s:{s:[{s:s}]}}]}}", "id", "watch", "method",
                                 "client/registerCapability", "params", "registrations", "id", "files",
                                 "method", "workspace/didChangeWatchedFiles", "registerOptions", "watchers",
                                 "globPattern", "**/*"));
    return NULL;
}

json_t *handle_shutdown(Request *request)
{
    Server *server = request->server;
    server->phase = SERVER_SHUT_DOWN;
    server->publish_by = 0;
    worker_stop(&server->checker);
    forget_cluster(server);
    return NULL;
}

json_t *handle_folders_changed(Request *request)
{
    set_folders(request, request_param(request, "event.removed"), false);
    set_folders(request, request_param(request, "event.added"), true);
    return NULL;
}
