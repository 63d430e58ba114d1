/* The message loop: checks each message, finds its handler, and answers. */
#include <stdlib.h>

#include "compiler/base/clock.h"
#include "compiler/lsp/workspace/state.h"
#include "compiler/target/catalog/catalog.h"

enum { MESSAGE_WARNING = 2 };

Server *server_new(ServerOptions options)
{
    Server *server = checked_realloc(NULL, sizeof *server);
    *server = (Server){.options = options,
                       .folders = json_object(),
                       .shown = json_object(),
                       .arrived = json_array(),
                       .cancelled = json_object()};
    server->choices.target = target_at(0);
    return server;
}

void server_free(Server *server)
{
    worker_stop(&server->checker);
    worker_stop(&server->previewer);
    forget_cluster(server);
    for (Document *document = server->documents, *next; document; document = next) {
        next = document->next;
        document_free(document);
    }
    choices_free(&server->choices);
    json_decref(server->folders);
    json_decref(server->shown);
    json_decref(server->arrived);
    json_decref(server->cancelled);
    json_decref(server->previewed);
    text_free(&server->inbox.bytes);
    text_free(&server->output);
    free(server);
}

/* ---- Sending ---- */

void notify(Server *server, const char *method, json_t *params)
{
    text_add_frame(&server->output, json_pack("{s:s s:o}", "method", method, "params", params));
}

void respond(Server *server, json_t *id, json_t *response)
{
    json_put(response, "id", id ? id : json_null());
    text_add_frame(&server->output, response);
}

json_t *error_response(int code, const char *message)
{
    return json_pack("{s:{s:i s:o}}", "error", "code", code, "message", json_string_nocheck(message));
}

void tell_user(Server *server, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    json_t *message =
        json_string_nocheck(arena_printf(&arena, "jsl: %s", arena_vprintf(&arena, format, arguments)));
    va_end(arguments);
    notify(server, "window/showMessage", json_pack("{s:i s:o}", "type", MESSAGE_WARNING, "message", message));
    arena_free(&arena);
}

json_t *request_fail(Request *request, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    request->error_code = code;
    request->error_message = arena_vprintf(request->arena, format, arguments);
    va_end(arguments);
    return NULL;
}

/* ---- Receiving ---- */

json_t *request_param(const Request *request, const char *path)
{
    json_t *value = request->params;
    for (char *keys = arena_strdup(request->arena, path); keys;)
        value = json_object_get(value, strsep(&keys, "."));
    return value;
}

static bool read_offset(Request *request, const json_t *position, uint32_t *offset)
{
    const Source *source = request->analysis->source;
    if (read_position(request->client, source->text, source->length, position, offset))
        return true;
    request_fail(request, INVALID_PARAMS, "a position needs a `line` and a `character`, each 0 or more");
    return false;
}

/* Gives the request what its method takes. */
static bool prepare(Request *request, Takes takes)
{
    if (takes == NOTIFIES || takes == TAKES_NOTHING)
        return true;
    const char *uri = json_string_value(request_param(request, "textDocument.uri"));
    Document *document = document_at(request->server, uri);
    if (!document) {
        request_fail(request, INVALID_PARAMS, uri ? "%s is not open" : "%s is missing",
                     uri ? uri : "`textDocument.uri`");
        return false;
    }
    request->analysis = document_analysis(request->server, document);
    Span *span = &request->range;
    *span = source_span(request->analysis->source, 0, request->analysis->source->length);
    if (takes == TAKES_POSITION)
        return read_offset(request, json_object_get(request->params, "position"), &request->offset);
    const json_t *range = takes == TAKES_RANGE ? json_object_get(request->params, "range") : NULL;
    bool is_sound = !range || (read_offset(request, json_object_get(range, "start"), &span->start) &&
                               read_offset(request, json_object_get(range, "end"), &span->end));
    span->end = span->end < span->start ? span->start : span->end;
    return is_sound;
}

static json_t *call(Server *server, const Method *method, json_t *params)
{
    Arena arena = {0};
    Request request = {.server = server, .client = &server->client, .arena = &arena, .params = params};
    json_t *result = prepare(&request, method->takes) ? method->handler(&request) : NULL;
    json_t *response = request.error_code ? error_response(request.error_code, request.error_message)
                                          : json_pack("{s:O}", "result", result ? result : json_null());
    json_decref(result);
    arena_free(&arena);
    return response;
}

/* An id may be a number or a string. */
static const char *id_key(Arena *arena, const json_t *id)
{
    Text key = {0};
    text_add_json(&key, id, JSON_ONE_LINE);
    return text_finish(&key, arena);
}

/* If the message is a cancellation, notes whether it is still to be served. */
static void note_cancellation(Server *server, const json_t *message, bool waits)
{
    const json_t *id = json_object_get(json_object_get(message, "params"), "id");
    if (!id || !same_text(json_string_value(json_object_get(message, "method")), "$/cancelRequest"))
        return;
    Arena arena = {0};
    if (waits)
        json_object_set_nocheck(server->cancelled, id_key(&arena, id), json_true());
    else
        json_object_del(server->cancelled, id_key(&arena, id));
    arena_free(&arena);
}

static bool is_cancelled(const Server *server, const json_t *id)
{
    Arena arena = {0};
    bool is_named =
        json_object_size(server->cancelled) && json_object_get(server->cancelled, id_key(&arena, id));
    arena_free(&arena);
    return is_named;
}

static json_t *answer(Server *server, const char *name, json_t *params)
{
    const Method *method = method_named(name, false);
    bool initializes = method && method->handler == handle_initialize;
    if (server->phase == SERVER_NEW && !initializes)
        return error_response(NOT_INITIALIZED, "`initialize` must come first");
    if (server->phase == SERVER_SHUT_DOWN)
        return error_response(INVALID_REQUEST, "the server has been shut down");
    if (server->phase == SERVER_RUNNING && initializes)
        return error_response(INVALID_REQUEST, "the server is already initialized");
    if (!method)
        return error_response(METHOD_NOT_FOUND, "there is no such method");
    if (!initializes && method->handler != handle_shutdown && is_cancelled(server, server->current_id))
        return error_response(REQUEST_CANCELLED, "the request was cancelled");
    return call(server, method, params);
}

static void take_request(Server *server, const char *name, json_t *id, json_t *params)
{
    server->current_id = json_incref(id);
    json_t *response = answer(server, name, params);
    if (server->current_id)
        respond(server, server->current_id, response);
    else
        json_decref(response);
    server->current_id = NULL;
}

/* It cannot be answered, so a fault in one is logged. */
static void take_notification(Server *server, const char *name, json_t *params)
{
    const Method *method = server->phase == SERVER_RUNNING ? method_named(name, true) : NULL;
    server->has_exited = same_text(name, "exit");
    json_t *response = method ? call(server, method, params) : NULL;
    json_t *fault = json_object_get(json_object_get(response, "error"), "message");
    if (fault)
        notify(server, "window/logMessage",
               json_pack("{s:i s:O}", "type", MESSAGE_WARNING, "message", fault));
    json_decref(response);
}

static void take_message(Server *server, json_t *message)
{
    json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
    const char *name = json_string_value(json_object_get(message, "method"));
    bool has_id = json_is_string(id) || json_is_integer(id);
    if (!name && (json_object_get(message, "result") || json_object_get(message, "error")))
        return;
    if (!name || (id && !has_id))
        respond(
            server, has_id ? json_incref(id) : NULL,
            error_response(INVALID_REQUEST,
                           "a message is an object with a `method`, and a number or a string for any `id`"));
    else if (id)
        take_request(server, name, id, params);
    else
        take_notification(server, name, params);
}

void server_receive(Server *server, const char *bytes, size_t size)
{
    inbox_add(&server->inbox, bytes, size);
    const char *body;
    for (FrameKind kind; !server->has_exited && (kind = inbox_take(&server->inbox, &body, &size));) {
        json_error_t error = {.text = "the message is too large"};
        json_t *message = kind == FRAME_BODY ? parse_body(body, size, &error) : NULL;
        note_cancellation(server, message, true);
        json_array_append_new(server->arrived,
                              message ? json_pack("[o]", message) : json_string_nocheck(error.text));
    }
}

bool server_serve(Server *server)
{
    json_t *next = json_array_get(server->arrived, server->served);
    if (!next || server->has_exited)
        return false;
    json_t *message = json_array_get(next, 0);
    note_cancellation(server, message, false);
    if (message)
        take_message(server, message);
    else
        respond(server, NULL, error_response(PARSE_ERROR, json_string_value(next)));
    json_array_set(server->arrived, server->served++, json_null());
    if (server->served == json_array_size(server->arrived)) {
        json_array_clear(server->arrived);
        server->served = 0;
    }
    return true;
}

void server_catch_up(Server *server)
{
    while (server_serve(server))
        continue;
    collect_preview(server);
    if (server->phase == SERVER_RUNNING)
        diagnose_all(server);
}

int server_waits_for(const Server *server, int descriptors[SERVER_WORKERS])
{
    descriptors[0] = server->checker.process ? server->checker.descriptor : -1;
    descriptors[1] = server->previewer.process ? server->previewer.descriptor : -1;
    descriptors[2] = server->site.coming.loader.process ? server->site.coming.loader.descriptor : -1;
    double left = server->publish_by - clock_seconds();
    return server->publish_by == 0 ? -1 : left > 0 ? (int)(left * 1000) + 1 : 0;
}

Text *server_output(Server *server)
{
    return &server->output;
}

ServerPhase server_phase(const Server *server)
{
    return server->phase;
}

bool server_has_exited(const Server *server)
{
    return server->has_exited;
}
