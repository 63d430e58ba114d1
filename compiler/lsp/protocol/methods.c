/* Each method that the server knows, and the capability that announces it. */
#include "compiler/lsp/features/handlers.h"
#include "compiler/lsp/workspace/state.h"

/* clang-format off */
static const Method methods[] = {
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
     "semanticTokensProvider", semantic_token_options},
    {"textDocument/semanticTokens/range", TAKES_RANGE, handle_semantic_tokens, NULL, NULL},
    {"textDocument/hover", TAKES_POSITION, handle_hover, "hoverProvider", "true"},
    {"textDocument/inlayHint", TAKES_RANGE, handle_inlay_hints, "inlayHintProvider", "true"},
    {"textDocument/codeAction", TAKES_RANGE, handle_code_action,
     "codeActionProvider", "{\"codeActionKinds\": [\"quickfix\"]}"},
    {"textDocument/formatting", TAKES_DOCUMENT, handle_formatting, "documentFormattingProvider", "true"},

    {"initialized", NOTIFIES, handle_initialized, NULL, NULL},
    {"$/cancelRequest", NOTIFIES, handle_cancel, NULL, NULL},
    {"textDocument/didOpen", NOTIFIES, handle_open,
     "textDocumentSync", "{\"openClose\": true, \"change\": 2, \"save\": true}"},
    {"textDocument/didChange", NOTIFIES, handle_change, NULL, NULL},
    {"textDocument/didSave", NOTIFIES, handle_save, NULL, NULL},
    {"textDocument/didClose", NOTIFIES, handle_close, NULL, NULL},
    {"workspace/didChangeWatchedFiles", NOTIFIES, handle_files_changed, NULL, NULL},
    {"workspace/didChangeConfiguration", NOTIFIES, handle_configuration_changed, NULL, NULL},
    {"workspace/didChangeWorkspaceFolders", NOTIFIES, handle_folders_changed,
     "workspace", "{\"workspaceFolders\": {\"supported\": true, \"changeNotifications\": true}}"},
};
/* clang-format on */

const Method *method_named(const char *name, bool is_notification)
{
    for (size_t i = 0; i < LENGTH_OF(methods); i++)
        if (same_text(methods[i].name, name) && (methods[i].takes == NOTIFIES) == is_notification)
            return &methods[i];
    return NULL;
}

json_t *server_capabilities(void)
{
    json_t *capabilities = json_object();
    for (size_t i = 0; i < LENGTH_OF(methods); i++)
        if (methods[i].capability)
            json_put(capabilities, methods[i].capability,
                     json_loads(methods[i].options, JSON_DECODE_ANY, NULL));
    return capabilities;
}
