/* The request: -N, -n, -c, -g and -x, or else a shape. */
#include <stdlib.h>

#include "compiler/import/print/parts.h"
#include "compiler/import/script/flux/job.h"
#include "compiler/import/shape/shape.h"

/* `absent` if it is not given, or is wrong. */
static int64_t count_of(FluxBatch *batch, const char *name, int64_t least, int64_t absent)
{
    const ScriptOption *option = script_option(batch->options, name);
    if (!option)
        return absent;
    char *end;
    int64_t count = strtoll(option->value, &end, 10);
    if (end > option->value && !*end && count >= least && count <= INT32_MAX)
        return count;
    flux_bad_value(batch, option,
                   arena_printf(batch->arena, "a whole number from %jd to %d", (intmax_t)least, INT32_MAX));
    return absent;
}

static bool check_counts(FluxBatch *batch, int64_t nodes, int64_t slots)
{
    const ScriptOption *exclusive = script_option(batch->options, "--exclusive");
    if (exclusive && !nodes) {
        add_advice(
            report(batch->diagnostics, E_DIRECTIVE, exclusive->span, "`--exclusive` needs a number of nodes"),
            "add `-N COUNT`");
        return false;
    }
    if (slots && slots < nodes) {
        add_advice(report(batch->diagnostics, E_DIRECTIVE, script_option(batch->options, "--nslots")->span,
                          "there are %jd nodes, but slots for only %jd", (intmax_t)nodes, (intmax_t)slots),
                   "ask for at least one slot a node");
        return false;
    }
    if (!nodes && !slots)
        add_advice(report(batch->diagnostics, W_IGNORED_DIRECTIVE, batch->job->span,
                          "no directive gives `-N` or `-n`, so the batch asks for one slot"),
                   "write in the program what the command line of `flux batch` asked for");
    return true;
}

static const char *request_of_counts(FluxBatch *batch)
{
    Arena *arena = batch->arena;
    size_t errors = batch->diagnostics->errors;
    int64_t nodes = count_of(batch, "--nodes", 1, 0), slots = count_of(batch, "--nslots", 0, 0);
    int64_t cores = count_of(batch, "--cores-per-slot", 1, 1),
            gpus = count_of(batch, "--gpus-per-slot", 0, 0);
    if (batch->diagnostics->errors > errors || !check_counts(batch, nodes, slots))
        return "";
    /* Nodes with no number of slots are taken whole. */
    bool exclusive = !slots || script_option(batch->options, "--exclusive");
    bool is_total = nodes && slots % nodes;
    int64_t each = nodes && !is_total ? slots / nodes : slots;
    const char *request = spell_counted(arena, "core", cores);
    if (gpus)
        request = arena_printf(arena, "%s; %s", request, spell_counted(arena, "gpu", gpus));
    if (nodes && exclusive && each <= 1 && same_text(request, "core"))
        return spell_counted(arena, "node", nodes);
    if (each > 1)
        request = arena_printf(arena, "%s%s { %s }", spell_counted(arena, "slot", each),
                               is_total ? " total" : "", request);
    if (!nodes)
        return request;
    const char *gap = each > 1 ? "\n" : " ";
    return arena_printf(arena, "%s%s {%s%s%s}", spell_counted(arena, "node", nodes),
                        exclusive ? " exclusive" : "", gap, request, gap);
}

static void warn_of_counts(FluxBatch *batch)
{
    static const char *const counts[] = {"--nodes", "--nslots", "--cores-per-slot", "--gpus-per-slot",
                                         "--exclusive"};
    for (size_t i = 0; i < LENGTH_OF(counts); i++) {
        const ScriptOption *option = script_option(batch->options, counts[i]);
        if (option)
            add_advice(report(batch->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                              "beside a shape, `%s` has no effect", option->name),
                       "say it in the shape");
    }
}

static const char *request_of_shape(FluxBatch *batch, const ScriptOption *option, const char **declarations)
{
    Diagnostics *diagnostics = batch->diagnostics;
    warn_of_counts(batch);
    uint32_t first = diagnostics->list.count;
    const Program *program = import_shape(
        source_new(batch->arena, option->name, option->value, strlen(option->value)), diagnostics);
    for (uint32_t i = first; i < diagnostics->list.count; i++)
        add_note_at(diagnostics->list.items[i], option->span, "in this shape");
    if (!program)
        return "";
    Printer printer = {.arena = batch->arena};
    Jobs jobs = tidy_jobs(batch->arena, &program->jobs);
    print_declarations(&printer, &jobs, true);
    *declarations = text_finish(&printer.text, batch->arena);
    print_resources(&printer, jobs.items[0]);
    text_truncate(&printer.text, printer.text.length - 1);
    return text_finish(&printer.text, batch->arena);
}

const char *flux_request(FluxBatch *batch, const char **declarations)
{
    const ScriptOption *shape = script_option(batch->options, "--resources-shape");
    const ScriptOption *file = script_option(batch->options, "--resources-json");
    if (!file)
        return shape ? request_of_shape(batch, shape, declarations) : request_of_counts(batch);
    add_advice(report(batch->diagnostics, E_DIRECTIVE, file->span,
                      "the resources are in another file, which is not read"),
               "import what Flux makes of both: `flux batch --dry-run SCRIPT | jsl import -`");
    return "";
}
