/*
 * When diagnostics are made and shown. Each change gets a quick pass at once. If that left something out, a
 * worker makes the whole pass, and the next change ends it.
 */
#include "compiler/base/clock.h"
#include "compiler/lsp/workspace/state.h"

/* A worker that only has a cluster to try is waited for this long, or its findings would flicker. */
static const double patience_seconds = 0.05;

json_t *findings_at(const Server *server, const char *uri)
{
    json_t *all = json_array(), *seen = json_object();
    for (const Document *document = server->documents; document; document = document->next) {
        const json_t *list = json_object_get(document->findings, uri);
        for (size_t i = 0; i < json_array_size(list); i++) {
            json_t *finding = json_array_get(list, i);
            Text key = {0};
            text_add_json(&key, finding, JSON_ONE_LINE);
            if (!json_object_get(seen, key.data))
                json_array_append(all, finding);
            json_put(seen, key.data, json_true());
            text_free(&key);
        }
    }
    json_decref(seen);
    return all;
}

static void publish_one(Server *server, const char *uri)
{
    const Document *document = document_at(server, uri);
    json_t *params = json_object(), *diagnostics = findings_at(server, uri);
    json_put_text(params, "uri", uri);
    json_put(params, "version", document ? json_integer(document->version) : NULL);
    if (json_array_size(diagnostics))
        json_put(server->shown, uri, json_true());
    else
        json_object_del(server->shown, uri);
    json_put(params, "diagnostics", diagnostics);
    notify(server, "textDocument/publishDiagnostics", params);
}

void publish(Server *server, json_t *uris)
{
    json_t *fixed = json_copy(uris);
    for (void *at = json_object_iter(fixed); at; at = json_object_iter_next(fixed, at))
        publish_one(server, json_object_iter_key(at));
    json_decref(fixed);
}

/* A file that had findings and now has none must be told so too. */
static void take_findings(Server *server, Document *document, json_t *findings)
{
    for (void *at = json_object_iter(document->findings); at;
         at = json_object_iter_next(document->findings, at))
        if (json_object_get(server->shown, json_object_iter_key(at)) &&
            !json_object_get(findings, json_object_iter_key(at)))
            json_put(findings, json_object_iter_key(at), json_array());
    json_decref(document->findings);
    document->findings = findings;
    document->unpublished = true;
}

static void check_for_target(const Server *server, Analysis *analysis)
{
    const Program *program = analysis->program;
    target_check_all(server->choices.target, &(TargetOptions){0},
                     &(Shipment){program->jobs, program->reservations}, &analysis->diagnostics);
}

void diagnose_quickly(Server *server, Document *document)
{
    if (document->diagnosis != DIAGNOSIS_STALE)
        return;
    Analysis *analysis = document_analysis(server, document);
    document->diagnosis = DIAGNOSIS_DONE;
    if (is_library_file(&analysis->arena, document->path))
        return;
    check_for_target(server, analysis);
    take_findings(server, document, findings_json(server, analysis));
    if (server->options.uses_system &&
        (analysis_is_partial(analysis) || has_cluster_work(server, analysis->program)))
        document->diagnosis = DIAGNOSIS_QUICK;
}

/* In the worker, which ends without freeing anything. */
json_t *diagnose_in_full(void *context)
{
    Server *server = context;
    Analysis *analysis = server->checked->analysis;
    if (!analysis || analysis_is_partial(analysis)) {
        analysis = analysis_of_document(server, server->checked, EFFORT_FULL);
        check_for_target(server, analysis);
    }
    check_on_cluster(server, analysis->program, &analysis->diagnostics);
    return findings_json(server, analysis);
}

static void finish_check(Server *server, json_t *findings)
{
    Document *document = server->checked;
    server->checked = NULL;
    document->diagnosis = DIAGNOSIS_DONE;
    if (findings)
        take_findings(server, document, findings);
    else
        tell_user(server, "%s could be checked only in part; run `jsl check` on it", document->path);
}

/* The file in hand does not wait for a long check of another, which starts again later. */
static void start_check(Server *server)
{
    for (Document *document = server->documents; document; document = document->next) {
        if (document->diagnosis != DIAGNOSIS_QUICK)
            continue;
        if (document == server->checked)
            return;
        server->checked = document;
        if (start_checker(server))
            return;
        finish_check(server, NULL);
    }
}

static void publish_what_is_ready(Server *server)
{
    bool may_wait = server->publish_by == 0 || clock_seconds() < server->publish_by, waits = false;
    for (Document *document = server->documents; document; document = document->next) {
        bool is_held =
            may_wait && document->diagnosis == DIAGNOSIS_QUICK && !analysis_is_partial(document->analysis);
        waits |= document->unpublished && is_held;
        if (document->unpublished && !is_held)
            publish(server, document->findings);
        document->unpublished &= is_held;
    }
    if (!waits || server->publish_by == 0)
        server->publish_by = waits ? clock_seconds() + patience_seconds : 0;
}

void diagnose_all(Server *server)
{
    json_t *findings;
    if (worker_finished(&server->checker, &findings))
        finish_check(server, findings);
    refresh_cluster(server);
    for (Document *document = server->documents; document; document = document->next)
        diagnose_quickly(server, document);
    publish_what_is_ready(server);
    start_check(server);
}
