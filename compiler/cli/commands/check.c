/* jsl check: all that `jsl build` would say about each file, and with --fix the mending of it. */
#include "compiler/base/fix.h"
#include "compiler/base/render/render.h"
#include "compiler/cli/as_sent.h"
#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/shipping.h"
#include "compiler/lower/cluster.h"
#include "compiler/site/live.h"

/* Mending a file may uncover mistakes in one that uses it, and that was named earlier. */
enum { MAX_PASSES = 8 };

static void examine(const Source *source, Diagnostics *diagnostics, const void *arguments)
{
    input_program(arguments, source, diagnostics);
}

static const char *quoted(Arena *arena, const char *string)
{
    Text text = {0};
    text_add_quoted(&text, string);
    return text_finish(&text, arena);
}

static void announce(Arena *arena, const Source *source, const Mend *mend)
{
    const char *old_text = quoted(arena, mend->old_text), *new_text = quoted(arena, mend->new_text);
    const char *change = !*mend->old_text   ? arena_printf(arena, "added %s", new_text)
                         : !*mend->new_text ? arena_printf(arena, "removed %s", old_text)
                                            : arena_printf(arena, "%s is now %s", old_text, new_text);
    Position at = source_position(source, mend->offset < source->length ? mend->offset : source->length);
    show_line(arena_printf(arena, "%s:%u:%u: fixed[%s]: %s: %s", source->name, at.line, at.column,
                           code_info(mend->code)->name, mend->fault, change));
}

static Status mend_file(const Arguments *arguments, const char *path, const Source **source)
{
    Mends mends = {0};
    const Source *mended = mend_source(arguments->arena, *source, examine, arguments, &mends);
    if (!mends.count)
        return STATUS_OK;
    if (!same_text(path, "-") &&
        rewrite_file(arguments->arena, path, mended->text, mended->length, "jsl check --fix -") != STATUS_OK)
        return STATUS_TROUBLE;
    EACH (mend, mends)
        announce(arguments->arena, mended, mend);
    *source = mended;
    return STATUS_OK;
}

static Status read_file(Arena *arena, const char *path, const Source **source)
{
    Diagnostics diagnostics = {.arena = arena};
    Status status = input_read(path, &diagnostics, source);
    if (!diagnostics.errors)
        return status;
    *source = NULL;
    return show_diagnostics(&diagnostics);
}

/*
 * Applies the fixes to each file that the command names, and says what changed. Standard input goes to
 * `output`. Sets each of `sources` to what its file now holds, or to NULL after a complaint.
 */
static Status mend_files(const Arguments *arguments, const Source **sources, Output *output)
{
    const Strings *paths = &arguments->files;
    Status status = STATUS_OK;
    bool *stuck = arena_alloc(arguments->arena, paths->count);
    for (int pass = 0, changed = 1; changed && pass < (paths->count > 1 ? MAX_PASSES : 1); pass++) {
        changed = 0;
        for (uint32_t i = 0; i < paths->count; i++) {
            if (!pass)
                status = worse(status, read_file(arguments->arena, paths->items[i], &sources[i]));
            const Source *before = sources[i];
            if (before && !stuck[i] && mend_file(arguments, paths->items[i], &sources[i]) != STATUS_OK) {
                stuck[i] = true;
                status = STATUS_TROUBLE;
            }
            changed += sources[i] != before;
        }
    }
    for (uint32_t i = 0; i < paths->count; i++)
        if (sources[i] && same_text(paths->items[i], "-"))
            text_add_bytes(&output->pending, sources[i]->text, sources[i]->length);
    output_flush(output);
    return status;
}

static Status write_json(Diagnostics *diagnostics, Output *output)
{
    diagnostics_sort(diagnostics);
    EACH (diagnostic, diagnostics->list)
        render_diagnostic_json(&output->pending, *diagnostic);
    output_flush(output);
    return diagnostics->errors ? STATUS_BAD_INPUT : STATUS_OK;
}

/* Slurm is asked only if a job names a reservation that its program does not make. */
static void check_live_reservations(const Jobs *jobs, Diagnostics *diagnostics)
{
    Strings names = {0};
    bool has_asked = false;
    EACH (job, *jobs) {
        TextSetting within = (*job)->within;
        if (!within.text || (*job)->reservation)
            continue;
        if (!has_asked && !slurm_reservation_names(diagnostics->arena, &names))
            return;
        has_asked = true;
        if (strings_contain(&names, within.text))
            continue;
        Nearest nearest = {.word = within.text};
        EACH (name, names)
            nearest_offer(&nearest, *name);
        Diagnostic *never =
            report(diagnostics, E_NEVER_FITS, within.span,
                   "`%s` can never fit, because the cluster has no reservation %s", (*job)->id, within.text);
        if (nearest.best)
            add_advice(never, "did you mean `%s`?", nearest.best);
        else
            add_advice(never, "`scontrol show reservation` lists those that there are");
    }
}

/* Each of the program's clusters must be sound. With --cluster, each job must be able to run on that one. */
static Status check_clusters(ClusterChoice *named, const Program *program, const Target *target,
                             const TargetOptions *options, Diagnostics *diagnostics)
{
    EACH (cluster, program->clusters)
        jslm_cluster_free(cluster_expand(*cluster, diagnostics));
    if (!flag_given(named->arguments, FLAG_CLUSTER))
        return STATUS_OK;
    ClusterChoice own = {.arguments = named->arguments};
    cluster_take_own(&own, program, diagnostics);
    Status status = own.declared_at ? STATUS_OK : cluster_settle(named);
    const jslm_cluster *cluster = own.declared_at ? own.cluster : named->cluster;
    if (!cluster)
        return status;
    bool is_live_slurm = !own.declared_at && same_text(named->scheduler, "slurm");
    Program sent = *program;
    sent.jobs = jobs_as_sent(diagnostics->arena, target, options, is_live_slurm, &program->jobs);
    check_program_fits(&sent, cluster, diagnostics);
    if (is_live_slurm)
        check_live_reservations(&sent.jobs, diagnostics);
    return status;
}

static bool can_say(const Target *target, const TargetOptions *options, const Shipment *shipment)
{
    Arena scratch = {0};
    Diagnostics unseen = {.arena = &scratch};
    target_check_all(target, options, shipment, &unseen);
    arena_free(&scratch);
    return !unseen.errors;
}

/* A live Slurm's own, but for what the cluster can hold and only the usual target can say, such as `or`. */
static const Target *target_for(const Arguments *arguments, const Target *usual, const TargetOptions *options,
                                const Shipment *shipment)
{
    if (flag_given(arguments, FLAG_TO) || options->strict || !cluster_is_live_slurm(arguments))
        return usual;
    return can_say(&slurm_target, options, shipment) || !can_say(usual, options, shipment) ? &slurm_target
                                                                                           : usual;
}

/* Shows the diagnostics as JSON if there is a `json` output. Reads the file unless given its `source`. */
static Status check_file(const Arguments *arguments, ClusterChoice *named, const char *path,
                         const Source *source, const Target *target, const TargetOptions *options,
                         Output *json)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Status status = source ? STATUS_OK : input_read(path, &diagnostics, &source);
    if (status == STATUS_OK) {
        const Program *program = input_program(arguments, source, &diagnostics);
        const Shipment shipment = {program->jobs, program->reservations};
        target = target_for(arguments, target, options, &shipment);
        target_check_all(target, options, &shipment, &diagnostics);
        status = check_clusters(named, program, target, options, &diagnostics);
        input_conclude(arguments, source, &diagnostics);
        status = worse(status, json ? write_json(&diagnostics, json) : show_diagnostics(&diagnostics));
    }
    arena_free(&arena);
    return status;
}

static Status run_check(const Arguments *arguments)
{
    const Target *target;
    TargetOptions options;
    if (choose_target(arguments, NULL, &target, &options) != STATUS_OK)
        return STATUS_TROUBLE;
    if (flag_given(arguments, FLAG_CLUSTER) && same_text(flag_value(arguments, FLAG_CLUSTER), LIVE_CLUSTER))
        target = as_found_live(arguments, target);
    const Strings *paths = &arguments->files;
    bool fixing = flag_given(arguments, FLAG_FIX), as_json = flag_given(arguments, FLAG_JSON);
    if (fixing && as_json && strings_contain(paths, "-"))
        return wrong_call(arguments->command, NULL, "`--fix -` and `--json` cannot share standard output");
    ClusterChoice named = {.arguments = arguments};
    Output output = standard_output();
    const Source **mended = arena_alloc(arguments->arena, paths->count * sizeof(Source *));
    Status status = fixing ? mend_files(arguments, mended, &output) : STATUS_OK;
    for (uint32_t i = 0; i < paths->count; i++)
        if (!fixing || mended[i])
            status = worse(status, check_file(arguments, &named, paths->items[i], mended[i], target, &options,
                                              as_json ? &output : NULL));
    return worse(status, output_close(&output));
}

const Command check_command = {
    .name = "check",
    .summary = "report the mistakes in programs or jobspecs",
    .many_files = true,
    .flags =
        (const FlagUse[]){
            {FLAG_TO, "also report what this target cannot say; by default v2, or a live Slurm"},
            {FLAG_STRICT, "hold v2 to the V2 draft"},
            {FLAG_LOSSY, "only warn of what the target cannot say: all, or these kinds"},
            {FLAG_CLUSTER,
             "also report each job that can never run on this cluster: a file, a name or `live`"},
            {FLAG_FIX, "first apply each fix that is an exact edit; `-` prints the result"},
            {FLAG_JSON, "print one JSON object a diagnostic, on standard output"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl check *.jsl\n"
                "  jsl check --fix train.jsl\n"
                "  jsl check train.jsl --to v1 --json\n",
    .run = run_check,
};
