/*
 * The language server's message loop. An input that starts with `C` is a raw stream. In any other, each line
 * that starts with `{` is a message, and the other lines are the text of a document that is opened first and
 * asked about at many places.
 */
#include "compiler/base/json.h"
#include "compiler/lsp/protocol/server.h"
#include "fuzz/memory_files.h"
#include "fuzz/require.h"

#define URI "file:///a.jsl"

static const Source *load(void *context, Arena *arena, const char *path, const char **why)
{
    return load_memory_file(context, arena, path + (*path == '/'), why);
}

/* Requires whole frames of JSON-RPC and nothing else. Returns how many are answers. */
static size_t take_answers(Server *server)
{
    Text *output = server_output(server);
    size_t answers = 0;
    for (const char *at = text_string(output); at < text_string(output) + output->length;) {
        char *body;
        REQUIRE(starts_with(at, "Content-Length: "));
        size_t size = strtoul(at + strlen("Content-Length: "), &body, 10);
        REQUIRE(starts_with(body, "\r\n\r\n") && body + 4 + size <= output->data + output->length);
        json_t *message = json_loadb(body + 4, size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
        REQUIRE(same_text(json_string_value(json_object_get(message, "jsonrpc")), "2.0"));
        bool is_answer = !json_object_get(message, "method");
        REQUIRE(!is_answer || (json_object_get(message, "id") &&
                               !json_object_get(message, "result") != !json_object_get(message, "error")));
        answers += is_answer;
        json_decref(message);
        at = body + 4 + size;
    }
    text_truncate(output, 0);
    return answers;
}

static size_t exchange(Server *server, const char *body, size_t size)
{
    char header[48];
    server_receive(server, header,
                   (size_t)snprintf(header, sizeof header, "Content-Length: %zu\r\n\r\n", size));
    server_receive(server, body, size);
    server_catch_up(server);
    return take_answers(server);
}

/* Takes over `params`. A request must get exactly one answer, and a notification none. */
static void send_message(Server *server, const char *method, bool is_request, json_t *params)
{
    json_t *message = json_pack("{s:s s:o}", "method", method, "params", params);
    json_put(message, "id", is_request ? json_integer(1) : NULL);
    Text body = {0};
    text_add_json(&body, message, JSON_ONE_LINE);
    REQUIRE(exchange(server, body.data, body.length) == (is_request && !server_has_exited(server)));
    text_free(&body);
    json_decref(message);
}

static void ask_everything(Server *server, size_t seed, size_t lines)
{
    static const char *const methods[] = {
        "completion",          "hover",         "signatureHelp", "definition",     "references",
        "documentHighlight",   "prepareRename", "rename",        "documentSymbol", "foldingRange",
        "semanticTokens/full", "formatting",    "inlayHint",     "codeAction"};
    for (size_t i = 0; i < LENGTH_OF(methods); i++, seed = seed * 6364136223846793005U + 1) {
        char method[48];
        snprintf(method, sizeof method, "textDocument/%s", methods[i]);
        send_message(server, method, true,
                     json_pack("{s:{s:s} s:{s:i s:i} s:s}", "textDocument", "uri", URI, "position", "line",
                               (int)((seed >> 40) % (lines + 1)), "character", (int)((seed >> 20) % 32),
                               "newName", "z"));
    }
}

static void hold_session(Server *server, const char *input, size_t size)
{
    const char *end = input + size;
    Text text = {0};
    size_t lines = 0, seed = 0;
    for (const char *line = input, *next; line < end; line = next) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        next = line_end ? line_end + 1 : end;
        text_add_bytes(&text, line, *line == '{' ? 0 : (size_t)(next - line));
        lines += *line != '{';
    }
    for (size_t i = 0; i < size; i++)
        seed = seed * 31 + (unsigned char)input[i];
    send_message(server, "initialize", true,
                 json_pack("{s:{s:{s:[s]}}}", "capabilities", "general", "positionEncodings",
                           size % 2 ? "utf-8" : "utf-16"));
    send_message(server, "textDocument/didOpen", false,
                 json_pack("{s:{s:s s:o}}", "textDocument", "uri", URI, "text",
                           json_stringn_nocheck(text_string(&text), text.length)));
    text_free(&text);
    for (const char *line = input; line && line < end; line = line ? line + 1 : NULL) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        if (*line == '{')
            REQUIRE(exchange(server, line, (size_t)((line_end ? line_end : end) - line)) <= 1);
        line = line_end;
    }
    ask_everything(server, seed, lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *input = (const char *)data;
    Server *server = server_new((ServerOptions){.loader = {load, NULL, glob_memory_files}, .version = "0"});
    if (size && *input == 'C') {
        server_receive(server, input, size / 3);
        server_receive(server, input + size / 3, size - size / 3);
        server_catch_up(server);
        take_answers(server);
    } else {
        hold_session(server, input, size);
    }
    server_free(server);
    return 0;
}
