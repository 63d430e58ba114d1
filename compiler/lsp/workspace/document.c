/* The files that the editor has open, whose text is the editor's and not the disk's. */
#include <stdlib.h>

#include "compiler/lsp/workspace/state.h"

Document *document_at(const Server *server, const char *uri)
{
    Document *document = server->documents;
    while (document && !same_text(document->uri, uri))
        document = document->next;
    return document;
}

Document *document_identified(const Server *server, const char *identity)
{
    Document *document = server->documents;
    while (document && !same_text(document->identity, identity))
        document = document->next;
    return document;
}

Analysis *document_analysis(Server *server, Document *document)
{
    if (!document->analysis)
        document->analysis = analysis_of_document(server, document, EFFORT_QUICK);
    return document->analysis;
}

static bool is_within(const char *path, const char *folder)
{
    return starts_with(path, folder) && strchr("/", path[strlen(folder)]);
}

/* An editor tells of a folder that comes or goes, and not of each file in it. */
static bool reads_within(const Analysis *analysis, const char *identity)
{
    EACH (path, analysis->paths)
        if (is_within(*path, identity))
            return true;
    EACH (folder, analysis->searched)
        if (is_within(*folder, identity) || is_within(identity, *folder))
            return true;
    return false;
}

void forget_readers_of(Server *server, const char *identity)
{
    for (Document *document = server->documents; document; document = document->next) {
        if (identity && document->analysis && !reads_within(document->analysis, identity))
            continue;
        analysis_free(document->analysis);
        document->analysis = NULL;
        document->diagnosis = DIAGNOSIS_STALE;
        if (server->checked == document) {
            worker_stop(&server->checker);
            server->checked = NULL;
        }
    }
}

void document_free(Document *document)
{
    analysis_free(document->analysis);
    json_decref(document->findings);
    text_free(&document->text);
    arena_free(&document->arena);
    free(document);
}

static Document *open_document(Request *request)
{
    const char *uri = json_string_value(request_param(request, "textDocument.uri"));
    Document *document = document_at(request->server, uri);
    if (!document)
        request_fail(request, INVALID_PARAMS, "%s is not open", uri ? uri : "a document with no `uri`");
    return document;
}

static Document *new_document(const Server *server, const char *uri)
{
    Document *document = checked_realloc(NULL, sizeof *document);
    *document = (Document){0};
    document->uri = arena_strdup(&document->arena, uri);
    document->path = uri_path(&document->arena, document->uri);
    document->identity = path_identity(server, &document->arena, document->path);
    return document;
}

static void add_piece(Text *out, const char *bytes, size_t size)
{
    text_add_bytes(out, (const char *)&size, sizeof size);
    text_add_bytes(out, bytes, size);
}

static bool take_piece(FILE *stream, Text *piece)
{
    size_t size;
    if (fread(&size, sizeof size, 1, stream) != 1)
        return false;
    text_truncate(piece, 0);
    text_extend(piece, size);
    return !size || fread(piece->data, 1, size, stream) == size;
}

void add_buffers(const Server *server, Text *out)
{
    for (void *at = json_object_iter(server->folders); at; at = json_object_iter_next(server->folders, at))
        add_piece(out, json_object_iter_key(at), strlen(json_object_iter_key(at)));
    add_piece(out, "", 0);
    add_piece(out, server->checked->uri, strlen(server->checked->uri));
    for (const Document *document = server->documents; document; document = document->next) {
        add_piece(out, document->uri, strlen(document->uri));
        add_piece(out, text_string(&document->text), document->text.length);
    }
}

/* In a worker, which frees nothing. */
bool take_buffers(Server *server, FILE *stream)
{
    Text piece = {0}, checked = {0};
    json_object_clear(server->folders);
    while (take_piece(stream, &piece) && piece.length)
        json_object_set_nocheck(server->folders, text_string(&piece), json_true());
    bool is_whole = take_piece(stream, &checked);
    server->documents = NULL;
    for (Document **end = &server->documents; is_whole && take_piece(stream, &piece); end = &(*end)->next) {
        *end = new_document(server, text_string(&piece));
        is_whole = take_piece(stream, &(*end)->text);
    }
    server->checked = document_at(server, text_string(&checked));
    text_free(&piece);
    text_free(&checked);
    return is_whole && server->checked;
}

static void replace_text(Text *text, size_t start, size_t end, const json_t *replacement)
{
    size_t added = json_string_length(replacement), length = text->length;
    text_extend(text, added);
    memmove(text->data + start + added, text->data + end, length - end);
    memcpy(text->data + start, json_string_value(replacement), added);
    text_truncate(text, length - (end - start) + added);
}

json_t *handle_open(Request *request)
{
    const char *uri = json_string_value(request_param(request, "textDocument.uri"));
    const json_t *text = request_param(request, "textDocument.text");
    if (!uri || !json_is_string(text))
        return request_fail(request, INVALID_PARAMS, "an opened document needs a `uri` and a `text`");
    Document *document = document_at(request->server, uri);
    if (!document) {
        document = new_document(request->server, uri);
        document->next = request->server->documents;
        request->server->documents = document;
    }
    document->version = json_integer_value(request_param(request, "textDocument.version"));
    forget_readers_of(request->server, document->identity);
    replace_text(&document->text, 0, document->text.length, text);
    return NULL;
}

static bool apply_change(const Client *client, Text *text, const json_t *change)
{
    const json_t *range = json_object_get(change, "range"), *replacement = json_object_get(change, "text");
    uint32_t start = 0, end = (uint32_t)text->length;
    if (!json_is_string(replacement) || text->length + json_string_length(replacement) > INT32_MAX ||
        (json_is_object(range) &&
         (!read_position(client, text->data, text->length, json_object_get(range, "start"), &start) ||
          !read_position(client, text->data, text->length, json_object_get(range, "end"), &end) ||
          end < start)))
        return false;
    replace_text(text, start, end, replacement);
    return true;
}

static void unlist(Server *server, const Document *document)
{
    Document **link = &server->documents;
    while (*link != document)
        link = &(*link)->next;
    *link = document->next;
}

json_t *handle_change(Request *request)
{
    Document *document = open_document(request);
    const json_t *changes = json_object_get(request->params, "contentChanges");
    if (!document)
        return NULL;
    forget_readers_of(request->server, document->identity);
    unlist(request->server, document);
    document->next = request->server->documents;
    request->server->documents = document;
    document->version = json_integer_value(request_param(request, "textDocument.version"));
    for (size_t i = 0; i < json_array_size(changes); i++)
        if (!apply_change(request->client, &document->text, json_array_get(changes, i)))
            return request_fail(request, INVALID_PARAMS, "a change to %s has no `text`, or a bad `range`",
                                document->uri);
    return NULL;
}

json_t *handle_close(Request *request)
{
    Server *server = request->server;
    Document *document = open_document(request);
    if (!document)
        return NULL;
    forget_readers_of(server, document->identity);
    unlist(server, document);
    publish(server, server->shown);
    document_free(document);
    return NULL;
}

/* A client that watches no files tells of none, so a save is the time to look at the disk again. */
json_t *handle_save(Request *request)
{
    expire_live_cluster(request->server);
    if (!request->client->watches_files)
        forget_readers_of(request->server, NULL);
    return NULL;
}

json_t *handle_files_changed(Request *request)
{
    const json_t *changes = json_object_get(request->params, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const char *uri = json_string_value(json_object_get(json_array_get(changes, i), "uri"));
        if (!uri)
            continue;
        const char *path = uri_path(request->arena, uri);
        const char *file = path_identity(request->server, request->arena, path),
                   *link = link_identity(request->server, request->arena, path);
        if (!document_identified(request->server, file))
            forget_readers_of(request->server, file);
        if (!same_text(link, file))
            forget_readers_of(request->server, link);
    }
    return NULL;
}
