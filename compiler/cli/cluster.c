#include "compiler/cli/cluster.h"

#include <sys/stat.h>

#include "compiler/base/clock.h"
#include "compiler/base/disk.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/compile.h"
#include "compiler/import/format.h"
#include "compiler/lower/cluster.h"
#include "compiler/site/file.h"
#include "compiler/site/live.h"

static void free_cluster(void *cluster)
{
    jslm_cluster_free(cluster);
}

static void keep(ClusterChoice *choice, jslm_cluster *cluster)
{
    arena_defer(choice->arguments->arena, free_cluster, cluster);
    choice->cluster = cluster;
}

static bool names_file(const char *wanted)
{
    struct stat status;
    return wanted && (same_text(wanted, "-") || (stat(wanted, &status) == 0 && !S_ISDIR(status.st_mode)));
}

bool cluster_is_live_slurm(const Arguments *arguments)
{
    const char *wanted = flag_value(arguments, FLAG_CLUSTER);
    return same_text(wanted, LIVE_CLUSTER) && !names_file(wanted) &&
           same_text(live_scheduler(arguments->arena), "slurm");
}

void cluster_take_own(ClusterChoice *choice, const Program *program, Diagnostics *diagnostics)
{
    const char *wanted = flag_value(choice->arguments, FLAG_CLUSTER);
    const Cluster *own = names_file(wanted) ? NULL : cluster_pick(program, wanted, diagnostics);
    if (!own)
        return;
    const char *place =
        arena_printf(choice->arguments->arena, "%s %s", span_source(own->span)->identity, own->name);
    if (!choice->declared_at) {
        double started = clock_seconds();
        choice->declared_at = place;
        keep(choice, cluster_expand(own, diagnostics));
        choice->seconds += clock_seconds() - started;
    } else if (!same_text(choice->declared_at, place)) {
        reject_rival_clusters(own->span, NULL, diagnostics);
    }
}

static Status take_result(ClusterChoice *choice, jslm_cluster *cluster, const ClusterError *error,
                          const char *name)
{
    keep(choice, cluster);
    if (cluster)
        return STATUS_OK;
    must_have_memory(error->status != CLUSTER_NO_MEMORY);
    name = *error->file ? error->file : name;
    if (error->status == CLUSTER_UNREADABLE)
        return trouble("cannot read %s: %s", name, error->message);
    return show_fault(error->status == CLUSTER_TOO_LARGE ? E_LIMIT : E_CLUSTER, name,
                      (Position){error->position.line, error->position.column}, error->message);
}

static Status take_declared(ClusterChoice *choice, const Program *program, const Source *source,
                            bool is_operand, Diagnostics *diagnostics)
{
    const Arguments *arguments = choice->arguments;
    const char *name = is_operand ? flag_value(arguments, FLAG_CLUSTER) : NULL;
    const Cluster *own = cluster_pick(program, name, diagnostics);
    if (own)
        keep(choice, cluster_expand(own, diagnostics));
    else if (!diagnostics->errors)
        add_advice(report(diagnostics, E_CLUSTER,
                          source_span(source, source_start(source), source_start(source)),
                          "there is no cluster %s%sin this file", name ? name : "", name ? " " : ""),
                   "describe one with `cluster NAME { ... }`, or give JGF, Rv1, Rv2, slurm.conf, Flux's "
                   "configuration or lstopo's XML");
    if (is_operand)
        input_conclude(arguments, source, diagnostics);
    return show_diagnostics(diagnostics);
}

/* A program may get its cluster from a module or under a condition, so only its result says if it has one. */
static Status read_program(ClusterChoice *choice, const Source *source, bool is_operand, const Source **jobs)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const Program *program =
        compile(source, &(CompileOptions){.loader = disk_loader, .defines = choice->arguments->defines},
                &diagnostics);
    Status status = STATUS_OK;
    if (jobs && !program->clusters.count)
        *jobs = source;
    else
        status = take_declared(choice, program, source, is_operand, &diagnostics);
    arena_free(&arena);
    return status;
}

Status cluster_read(ClusterChoice *choice, const char *path, const Source **jobs)
{
    const char *name = input_name(path);
    ClusterFile file = cluster_file_read(choice->arguments->arena, same_text(path, "-") ? NULL : path, name,
                                         jobs ? input_size_limit : NULL);
    const Source *source = file.source;
    if (!source)
        return take_result(choice, file.cluster, &file.error, name);
    if (!jobs)
        return read_program(choice, source, path != flag_value(choice->arguments, FLAG_CLUSTER), NULL);
    if (source->length > input_size_limit(source->text, source->length))
        return show_fault(E_LIMIT, name, (Position){0}, input_too_large);
    if (input_format(source->text, source->length) == FORMAT_JSL)
        return read_program(choice, source, true, jobs);
    *jobs = source;
    return STATUS_OK;
}

static Status ask_scheduler(ClusterChoice *choice)
{
    ClusterError error;
    Arena *arena = choice->arguments->arena;
    choice->scheduler = live_scheduler(arena);
    keep(choice, live_cluster_in_use(choice->scheduler, arena,
                                     choice->wants_holders ? &choice->holders : NULL, &choice->plan, &error));
    return choice->cluster ? STATUS_OK : trouble("%s", error.message);
}

Status cluster_settle(ClusterChoice *choice)
{
    if (choice->cluster || choice->failure != STATUS_OK)
        return choice->failure;
    const char *wanted = flag_value(choice->arguments, FLAG_CLUSTER);
    double started = clock_seconds();
    ClusterError error;
    if (!wanted)
        choice->failure = take_result(choice, cluster_read_this_machine(&error), &error, "this machine");
    else if (same_text(wanted, LIVE_CLUSTER) && !names_file(wanted))
        choice->failure = ask_scheduler(choice);
    else
        choice->failure = cluster_read(choice, wanted, NULL);
    choice->seconds += clock_seconds() - started;
    return choice->failure;
}
