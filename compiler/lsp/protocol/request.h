/* What the handler of a method is given, and what it answers with. */
#ifndef JSL_LSP_PROTOCOL_REQUEST_H
#define JSL_LSP_PROTOCOL_REQUEST_H

#include "compiler/base/json.h"
#include "compiler/lsp/workspace/analysis.h"

/* What the client said that it can do. */
typedef struct {
    bool utf8; /* positions count bytes, not UTF-16 units */
    bool markdown_hover, markdown_completion, snippets, nested_symbols, watches_files;
} Client;

typedef struct {
    Server *server;
    const Client *client;
    Arena *arena; /* freed after the answer */
    json_t *params;
    Analysis *analysis; /* of `textDocument`, if the method takes one */
    uint32_t offset;    /* of `position` in that, if it takes one */
    Span range;         /* likewise `range`; the whole file if an optional one is absent */
    int error_code;
    const char *error_message;
} Request;

/* Returns a new reference to the result; NULL stands for `null`. */
typedef json_t *Handler(Request *request);

/* `path` is keys with dots between. NULL if the client left it out. */
json_t *request_param(const Request *request, const char *path);

enum { INVALID_PARAMS = -32602, REQUEST_FAILED = -32803 };
/* Makes the answer an error, which the editor shows. Returns NULL. */
json_t *request_fail(Request *request, int code, const char *format, ...) PRINTF_LIKE(3);

/* place.c: these return new references. A span may lie in any file, the standard library's too. */
json_t *position_json(const Client *client, const Source *source, uint32_t offset);
json_t *range_json(const Client *client, Span span);
json_t *location_json(const Request *request, Span span);
json_t *edit_json(const Client *client, Span span, const char *new_text);
/* A line counts from 0, and a column in the client's units. */
Position client_position(const Client *client, const Source *source, uint32_t offset);
const char *source_uri(const Request *request, const Source *source);

/*
 * workspace/workspace.c: calls `visit` with each open file and each other `.jsl` file in the workspace's
 * folders. An analysis may be freed when the call returns.
 */
void each_workspace_file(Request *request, void (*visit)(Request *, Analysis *, void *), void *context);

#endif
