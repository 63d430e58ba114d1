#include "compiler/cli/cluster.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/base/disk.h"
#include "compiler/base/limits.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/compile.h"
#include "compiler/import/format.h"
#include "compiler/lower/cluster.h"
#include "runtime/formats/cluster.h"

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
    return wanted && (same_text(wanted, "-") || access(wanted, F_OK) == 0);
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
    if (error->status == CLUSTER_UNREADABLE)
        return trouble("cannot read %s: %s", name, error->message);
    return show_fault(error->status == CLUSTER_TOO_LARGE ? E_LIMIT : E_CLUSTER, name,
                      (Position){error->position.line, error->position.column}, error->message);
}

/* A stream whose start has been looked at. It may be a pipe, and too large to hold. */
typedef struct {
    FILE *file;
    char start[4096];
    size_t length;
} Peeked;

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
                   "describe one with `cluster NAME { ... }`, or give JGF, Rv1, Rv2, Flux's configuration or "
                   "lstopo's XML");
    if (is_operand)
        input_conclude(arguments, source, diagnostics);
    return show_diagnostics(diagnostics);
}

/* A little more than `limit` is kept of a longer file, so that its reader can refuse it. */
static const Source *read_rest(Arena *arena, Peeked *peeked, const char *name, size_t limit)
{
    Text text = {0};
    for (; peeked->length && text.length <= limit;
         peeked->length = fread(peeked->start, 1, sizeof peeked->start, peeked->file))
        text_add_bytes(&text, peeked->start, peeked->length);
    arena_defer(arena, free, text.data);
    return source_new(arena, name, text_string(&text), text.length);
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

/* With `jobs`, the start of the file did not tell what it is; without, it is a program. */
static Status read_whole(ClusterChoice *choice, Peeked *peeked, const char *path, const Source **jobs)
{
    const char *name = input_name(path);
    size_t limit = jobs ? input_size_limit(peeked->start, peeked->length) : MAX_TEXT_BYTES;
    const Source *source = read_rest(choice->arguments->arena, peeked, name, limit);
    if (ferror(peeked->file))
        return trouble("cannot read %s: %s", name, strerror(errno));
    bool is_foreign = cluster_is_in(source->text, source->length);
    if (!jobs && !is_foreign)
        return read_program(choice, source, path != flag_value(choice->arguments, FLAG_CLUSTER), NULL);
    if (source->length > limit)
        return show_fault(E_LIMIT, name, (Position){0}, input_too_large);
    ClusterError error;
    if (is_foreign)
        return take_result(choice, cluster_read_named(source->text, source->length, path, &error), &error,
                           name);
    if (input_format(source->text, source->length) == FORMAT_JSL)
        return read_program(choice, source, true, jobs);
    *jobs = source;
    return STATUS_OK;
}

Status cluster_read(ClusterChoice *choice, const char *path, const Source **jobs)
{
    Peeked peeked = {.file = same_text(path, "-") ? stdin : fopen(path, "rbe")};
    if (!peeked.file)
        return trouble("cannot read %s: %s", input_name(path), strerror(errno));
    peeked.length = fread(peeked.start, 1, sizeof peeked.start - 1, peeked.file);
    Status status;
    ClusterError error;
    if (jobs && !(cluster_starts_foreign(peeked.start) && cluster_is_in(peeked.start, peeked.length)))
        status = read_whole(choice, &peeked, path, jobs);
    else if (cluster_starts_foreign(peeked.start))
        status = take_result(choice, cluster_read_rest(peeked.start, peeked.length, peeked.file, &error),
                             &error, input_name(path));
    else
        status = read_whole(choice, &peeked, path, NULL);
    if (peeked.file != stdin)
        fclose(peeked.file);
    return status;
}

Status cluster_settle(ClusterChoice *choice)
{
    if (choice->cluster)
        return STATUS_OK;
    const char *path = flag_value(choice->arguments, FLAG_CLUSTER);
    double started = clock_seconds();
    ClusterError error;
    Status status = path ? cluster_read(choice, path, NULL)
                         : take_result(choice, cluster_read_this_machine(&error), &error, "this machine");
    choice->seconds += clock_seconds() - started;
    return status;
}
