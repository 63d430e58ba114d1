/* Each method that the server knows, and the capability that announces it. */
#include "compiler/lsp/handlers.h"
#include "compiler/lsp/navigation.h"
#include "compiler/lsp/state.h"

/* clang-format off */
static const Method requests[] = {
    {"initialize", TAKES_NOTHING, handle_initialize, NULL, NULL},
    {"shutdown", TAKES_NOTHING, handle_shutdown, NULL, NULL},
    {"workspace/executeCommand", TAKES_NOTHING, handle_command,
     "executeCommandProvider", "{\"commands\": [\"jsl.preview\", \"jsl.targets\"]}"},
    {"textDocument/completion", TAKES_POSITION, handle_completion,
     "completionProvider", "{\"triggerCharacters\": [\".\", \"(\", \"\\\"\", \"/\"]}"},
    {"textDocument/signatureHelp", TAKES_POSITION, handle_signature_help,
     "signatureHelpProvider", "{\"triggerCharacters\": [\"(\", \",\"], \"retriggerCharacters\": [\"=\", \" \"]}"},
    {"workspace/symbol", TAKES_NOTHING, handle_workspace_symbols, "workspaceSymbolProvider", "true"},
    {"textDocument/definition", TAKES_POSITION, handle_definition, "definitionProvider", "true"},
    {"textDocument/references", TAKES_POSITION, handle_references, "referencesProvider", "true"},
    {"textDocument/documentHighlight", TAKES_POSITION, handle_highlight, "documentHighlightProvider", "true"},
    {"textDocument/prepareRename", TAKES_POSITION, handle_prepare_rename, NULL, NULL},
    {"textDocument/rename", TAKES_POSITION, handle_rename, "renameProvider", "{\"prepareProvider\": true}"},
    {"textDocument/documentSymbol", TAKES_DOCUMENT, handle_document_symbols, "documentSymbolProvider", "true"},
    {"textDocument/foldingRange", TAKES_DOCUMENT, handle_folding, "foldingRangeProvider", "true"},
    {"textDocument/semanticTokens/full", TAKES_DOCUMENT, handle_semantic_tokens,
     "semanticTokensProvider", SEMANTIC_TOKEN_OPTIONS},
    {"textDocument/semanticTokens/range", TAKES_RANGE, handle_semantic_tokens, NULL, NULL},
    {"textDocument/hover", TAKES_POSITION, handle_hover, "hoverProvider", "true"},
    {"textDocument/inlayHint", TAKES_RANGE, handle_inlay_hints, "inlayHintProvider", "true"},
    {"textDocument/codeAction", TAKES_RANGE, handle_code_action,
     "codeActionProvider", "{\"codeActionKinds\": [\"quickfix\"]}"},
    {"textDocument/formatting", TAKES_DOCUMENT, handle_formatting, "documentFormattingProvider", "true"},
};

static const Method notifications[] = {
    {"initialized", TAKES_NOTHING, handle_initialized, NULL, NULL},
    {"$/cancelRequest", TAKES_NOTHING, handle_cancel, NULL, NULL},
    {"textDocument/didOpen", TAKES_NOTHING, handle_open,
     "textDocumentSync", "{\"openClose\": true, \"change\": 2, \"save\": true}"},
    {"textDocument/didChange", TAKES_NOTHING, handle_change, NULL, NULL},
    {"textDocument/didSave", TAKES_NOTHING, handle_save, NULL, NULL},
    {"textDocument/didClose", TAKES_NOTHING, handle_close, NULL, NULL},
    {"workspace/didChangeWatchedFiles", TAKES_NOTHING, handle_files_changed, NULL, NULL},
    {"workspace/didChangeConfiguration", TAKES_NOTHING, handle_configuration_changed, NULL, NULL},
    {"workspace/didChangeWorkspaceFolders", TAKES_NOTHING, handle_folders_changed,
     "workspace", "{\"workspaceFolders\": {\"supported\": true, \"changeNotifications\": true}}"},
};
/* clang-format on */

static const Method *find(const Method *methods, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (same_text(methods[i].name, name))
            return &methods[i];
    return NULL;
}

const Method *request_named(const char *name)
{
    return find(requests, LENGTH_OF(requests), name);
}

const Method *notification_named(const char *name)
{
    return find(notifications, LENGTH_OF(notifications), name);
}

static void announce(json_t *capabilities, const Method *methods, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (methods[i].capability)
            json_put(capabilities, methods[i].capability,
                     json_loads(methods[i].options, JSON_DECODE_ANY, NULL));
}

json_t *server_capabilities(void)
{
    json_t *capabilities = json_object();
    announce(capabilities, requests, LENGTH_OF(requests));
    announce(capabilities, notifications, LENGTH_OF(notifications));
    return capabilities;
}
