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
#include "compiler/emit/cluster.h"
#include "compiler/import/format.h"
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

static void take(ClusterChoice *choice, const Cluster *own, Diagnostics *diagnostics)
{
    const char *place =
        arena_printf(choice->arguments->arena, "%s %s", span_source(own->span)->identity, own->name);
    if (choice->declared_at && !same_text(choice->declared_at, place))
        reject_rival_clusters(own->span, NULL, diagnostics);
    if (choice->declared_at)
        return;
    double started = clock_seconds();
    choice->declared_at = place;
    keep(choice, cluster_expand(own, diagnostics));
    choice->seconds += clock_seconds() - started;
}

void cluster_take_own(ClusterChoice *choice, const Program *program, Diagnostics *diagnostics)
{
    const char *wanted = flag_value(choice->arguments, FLAG_CLUSTER);
    const Cluster *own = names_file(wanted) ? NULL : cluster_pick(program, wanted, diagnostics);
    if (own)
        take(choice, own, diagnostics);
}

static Status take_result(ClusterChoice *choice, jslm_cluster *cluster, const ClusterError *error,
                          const char *name)
{
    keep(choice, cluster);
    if (cluster)
        return STATUS_OK;
    if (error->status == CLUSTER_NO_MEMORY)
        out_of_memory();
    if (error->status == CLUSTER_UNREADABLE)
        return trouble("cannot read %s: %s", name, error->message);
    return show_fault(error->status == CLUSTER_TOO_LARGE ? E_LIMIT : E_CLUSTER, name,
                      (Position){error->position.line, error->position.column}, error->message);
}

/* A stream whose start has been looked at. It may be a pipe, and too large to hold. */
typedef struct {
    FILE *file;
    char start[4096];
    size_t length, given;
} Peeked;

static ssize_t read_peeked(void *cookie, char *buffer, size_t size)
{
    Peeked *peeked = cookie;
    size_t left = peeked->length - peeked->given, count = left < size ? left : size;
    memcpy(buffer, peeked->start + peeked->given, count);
    peeked->given += count;
    count += fread(buffer + count, 1, size - count, peeked->file);
    return !count && ferror(peeked->file) ? -1 : (ssize_t)count;
}

static Status read_foreign(ClusterChoice *choice, Peeked *peeked, const char *name)
{
    FILE *whole = fopencookie(peeked, "r", (cookie_io_functions_t){.read = read_peeked});
    if (!whole)
        out_of_memory();
    ClusterError error;
    jslm_cluster *cluster = cluster_read_file(whole, &error);
    fclose(whole);
    return take_result(choice, cluster, &error, name);
}

static Status compile_cluster(ClusterChoice *choice, const Source *source, bool is_operand,
                              Diagnostics *diagnostics)
{
    const Arguments *arguments = choice->arguments;
    const Program *program =
        compile(source, &(CompileOptions){.loader = disk_loader, .defines = arguments->defines}, diagnostics);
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

static Status read_program(ClusterChoice *choice, Peeked *peeked, const char *path)
{
    Arena arena = {0};
    const Source *source = read_rest(&arena, peeked, input_name(path), MAX_TEXT_BYTES);
    Status status = ferror(peeked->file)
                        ? trouble("cannot read %s: %s", source->name, strerror(errno))
                        : compile_cluster(choice, source, path != flag_value(choice->arguments, FLAG_CLUSTER),
                                          &(Diagnostics){.arena = &arena});
    arena_free(&arena);
    return status;
}

static bool declares_cluster(const Source *source)
{
    Arena arena = {0};
    bool declares = input_format(source->text, source->length) == FORMAT_JSL &&
                    compile(source, &(CompileOptions){.loader = disk_loader}, &(Diagnostics){.arena = &arena})
                            ->clusters.count > 0;
    arena_free(&arena);
    return declares;
}

/* The start of the file did not tell what it is. */
static Status read_undecided(ClusterChoice *choice, Peeked *peeked, const char *name, const Source **jobs)
{
    Arena *arena = choice->arguments->arena;
    size_t limit = input_size_limit(peeked->start, peeked->length);
    const Source *source = read_rest(arena, peeked, name, limit);
    if (ferror(peeked->file))
        return trouble("cannot read %s: %s", name, strerror(errno));
    if (source->length > limit)
        return show_fault(E_LIMIT, name, (Position){0}, input_too_large);
    ClusterError error;
    if (cluster_is_in(source->text, source->length))
        return take_result(choice, cluster_read_bytes(source->text, source->length, &error), &error, name);
    if (declares_cluster(source))
        return compile_cluster(choice, source, true, &(Diagnostics){.arena = arena});
    *jobs = source;
    return STATUS_OK;
}

Status cluster_read_or_jobs(ClusterChoice *choice, const char *path, const Source **jobs)
{
    Peeked peeked = {.file = same_text(path, "-") ? stdin : fopen(path, "rbe")};
    if (!peeked.file)
        return trouble("cannot read %s: %s", input_name(path), strerror(errno));
    peeked.length = fread(peeked.start, 1, sizeof peeked.start - 1, peeked.file);
    Status status;
    if (jobs && !cluster_is_in(peeked.start, peeked.length))
        status = read_undecided(choice, &peeked, input_name(path), jobs);
    else if (cluster_starts_foreign(peeked.start))
        status = read_foreign(choice, &peeked, input_name(path));
    else
        status = read_program(choice, &peeked, path);
    if (peeked.file != stdin)
        fclose(peeked.file);
    return status;
}

Status cluster_read(ClusterChoice *choice, const char *path)
{
    return cluster_read_or_jobs(choice, path, NULL);
}

Status cluster_settle(ClusterChoice *choice)
{
    if (choice->cluster)
        return STATUS_OK;
    const char *path = flag_value(choice->arguments, FLAG_CLUSTER);
    double started = clock_seconds();
    ClusterError error;
    Status status = path ? cluster_read(choice, path)
                         : take_result(choice, cluster_read_this_machine(&error), &error, "this machine");
    choice->seconds += clock_seconds() - started;
    return status;
}
