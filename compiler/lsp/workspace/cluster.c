/* The cluster that the user chose. A keeper loads it, and the one before it serves until that is done. */
#include <stdlib.h>

#include "compiler/base/clock.h"
#include "compiler/lower/cluster.h"
#include "compiler/lsp/workspace/state.h"
#include "compiler/site/file.h"
#include "compiler/site/live.h"

/* A save asks the scheduler again if its last answer is this old. */
static const double live_seconds = 300;

/* ---- In the keeper ---- */

static const char *compile_cluster(Server *server, Arena *arena, const char *path)
{
    Analysis *analysis = analysis_of_file(server, path, EFFORT_FULL);
    const Cluster *own = analysis ? cluster_pick(analysis->program, NULL, &analysis->diagnostics) : NULL;
    server->site.cluster = own ? cluster_expand(own, &analysis->diagnostics) : NULL;
    analysis_free(analysis);
    return arena_printf(arena, "%s gives no cluster; `jsl check` says why", path);
}

/* Returns what to say if there is then no cluster. */
static const char *read_cluster(Server *server, Arena *arena, const char *path)
{
    ClusterFile file = cluster_file_read(arena, path, path, NULL);
    const ClusterError *error = &file.error;
    if (file.source)
        return compile_cluster(server, arena, path);
    server->site.cluster = file.cluster;
    path = *error->file ? error->file : path;
    if (error->status == CLUSTER_UNREADABLE)
        return arena_printf(arena, "cannot read the cluster %s: %s", path, error->message);
    return arena_printf(arena, "%s:%u:%u: %s", path, error->position.line, error->position.column,
                        error->message);
}

/* Answers `true`, or why not. */
static json_t *load(void *context)
{
    Server *server = context;
    Arena arena = {0};
    ClusterError error;
    const char *fault = error.message;
    if (server->choices.cluster_path)
        fault = read_cluster(server, &arena, server->choices.cluster_path);
    else
        server->site.cluster = live_cluster(live_scheduler(&arena), &error);
    json_t *answer = server->site.cluster ? json_true() : json_string_nocheck(fault);
    arena_free(&arena);
    return answer;
}

static json_t *check_ordered(void *context, FILE *order)
{
    Server *server = context;
    return take_buffers(server, order) ? diagnose_in_full(server) : NULL;
}

void check_on_cluster(const Server *server, const Program *program, Diagnostics *diagnostics)
{
    const char *name = server->choices.cluster_name;
    const Cluster *own = name ? cluster_pick(program, name, diagnostics) : NULL;
    EACH (declared, program->clusters) {
        jslm_cluster *cluster = cluster_expand(*declared, diagnostics);
        if (cluster && *declared == own)
            check_program_fits(program, cluster, diagnostics);
        jslm_cluster_free(cluster);
    }
    if (server->site.cluster && !own)
        check_program_fits(program, server->site.cluster, diagnostics);
}

/* ---- In the server ---- */

static void drop_kept(Server *server)
{
    if (server->site.kept.loader.process)
        forget_readers_of(server, NULL);
    keeper_stop(&server->site.kept);
}

void forget_cluster(Server *server)
{
    drop_kept(server);
    keeper_stop(&server->site.coming);
    server->site = (Site){0};
}

static void start_loading(Server *server)
{
    if (!keeper_start(&server->site.coming, (Keeping){load, check_ordered, server}))
        tell_user(server, "cannot start a process to read the cluster");
}

static void finish_loading(Server *server, json_t *answer)
{
    Site *site = &server->site;
    drop_kept(server);
    if (json_is_true(answer)) {
        site->kept = site->coming;
        site->coming = (Keeper){0};
        forget_readers_of(server, NULL);
    } else {
        tell_user(server, "%s", answer ? json_string_value(answer) : "the cluster could not be read");
        keeper_stop(&site->coming);
    }
    json_decref(answer);
}

static void follow_file(Server *server, const char *path)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    struct timespec saved = is_file ? status.st_mtim : (struct timespec){.tv_sec = -1};
    if (server->site.is_asked && saved.tv_sec == server->site.saved.tv_sec &&
        saved.tv_nsec == server->site.saved.tv_nsec)
        return;
    if (is_file) {
        start_loading(server);
    } else {
        forget_cluster(server);
        tell_user(server, "the cluster %s is not a file", path);
    }
    server->site.saved = saved;
    server->site.is_asked = true;
}

static bool has_requests(const Program *program)
{
    return program->jobs.count || program->reservations.count;
}

/* The scheduler is left alone until a program has jobs, and no block of that name. */
static bool needs_live(Server *server)
{
    if (!server->options.uses_system || !same_text(server->choices.cluster_name, LIVE_CLUSTER))
        return false;
    for (Document *document = server->documents; document; document = document->next) {
        Analysis *analysis = document_analysis(server, document);
        if (has_requests(analysis->program) &&
            !cluster_pick(analysis->program, LIVE_CLUSTER, &analysis->diagnostics))
            return true;
    }
    return false;
}

void refresh_cluster(Server *server)
{
    Site *site = &server->site;
    json_t *answer;
    if (worker_answered(&site->coming.loader, &answer))
        finish_loading(server, answer);
    if (server->choices.cluster_path) {
        follow_file(server, server->choices.cluster_path);
    } else if (!site->is_asked && needs_live(server)) {
        site->is_asked = true;
        site->asked_at = clock_seconds();
        start_loading(server);
    }
}

void expire_live_cluster(Server *server)
{
    if (!server->choices.cluster_path && clock_seconds() - server->site.asked_at >= live_seconds)
        server->site.is_asked = false;
}

bool has_cluster_work(const Server *server, const Program *program)
{
    return program->clusters.count || (has_requests(program) && server->site.kept.loader.process);
}

bool start_checker(Server *server)
{
    if (!server->site.kept.loader.process)
        return worker_start(&server->checker, diagnose_in_full, server);
    Text order = {0};
    add_buffers(server, &order);
    bool is_started = keeper_employ(&server->site.kept, &server->checker, &order);
    text_free(&order);
    if (is_started)
        return true;
    keeper_stop(&server->site.kept);
    server->site.is_asked = false;
    return worker_start(&server->checker, diagnose_in_full, server);
}
