#include "compiler/emit/target.h"

#include "compiler/emit/jobspec.h"
#include "compiler/emit/plan.h"
#include "compiler/emit/systems.h"
#include "compiler/emit/view.h"

static const Target targets[] = {
    {.name = "v2",
     .summary = "jobspec v2, which can say all of the language",
     .strict_name = "strict v2",
     .check = v2_check,
     .emit = v2_emit},
    {.name = "rfc14",
     .summary = "the canonical jobspec, for Fluxion",
     .check = rfc14_check,
     .emit = rfc14_emit},
    {.name = "v1", .summary = "jobspec v1 (RFC 25), for a stock Flux", .check = v1_check, .emit = v1_emit},
    {.name = "plan",
     .summary = "a binary match plan, for `jsl match` and libjslmatch",
     .binary = true,
     .check = plan_check,
     .emit = plan_emit},
    {.name = "summary", .summary = "each job as a tree, with its totals", .show = summary_show},
    {.name = "dot", .summary = "the dependency graph, for Graphviz", .show = dot_show},
};

const Target *target_at(size_t index)
{
    return index < LENGTH_OF(targets) ? &targets[index] : system_at(index - LENGTH_OF(targets));
}

const Target *target_named(const char *name)
{
    for (size_t i = 0; target_at(i); i++)
        if (same_text(target_at(i)->name, name))
            return target_at(i);
    return NULL;
}

void target_check(const Target *target, const TargetOptions *options, const Job *job,
                  Diagnostics *diagnostics)
{
    if (job->damaged || target->show)
        return;
    Arena scratch = {0};
    const char *name = options->strict && target->strict_name ? target->strict_name : target->name;
    const Emitter emitter = {name, options, diagnostics, &scratch};
    if (target->handlings)
        check_features(&emitter, target->handlings, job);
    target->check(&emitter, job);
    arena_free(&scratch);
}

void target_check_all(const Target *target, const TargetOptions *options, const Shipment *shipment,
                      Diagnostics *diagnostics)
{
    if (target->handlings)
        EACH (reservation, shipment->reservations)
            target_check(target, options, *reservation, diagnostics);
    EACH (job, shipment->jobs)
        target_check(target, options, *job, diagnostics);
}

void target_bundle(const Target *target, const TargetOptions *options, const Shipment *shipment,
                   Bundle *bundle)
{
    Arena scratch = {0};
    target->bundle(&(Emitter){target->name, options, NULL, &scratch}, shipment, bundle);
    arena_free(&scratch);
}

void target_emit(const Target *target, const TargetOptions *options, const Job *job, Text *out)
{
    if (target->show) {
        target_show(target, &(Jobs){&(Job *){(Job *)job}, 1, 1}, out);
        return;
    }
    Arena scratch = {0};
    target->emit(&(Emitter){target->name, options, NULL, &scratch}, job, out);
    arena_free(&scratch);
}

void target_show(const Target *target, const Jobs *jobs, Text *out)
{
    Arena scratch = {0};
    target->show(&scratch, jobs, out);
    arena_free(&scratch);
}

Diagnostic *report_loss(const Emitter *emitter, Loss loss, const char *format, ...)
{
    if (!emitter->diagnostics)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vprintf(emitter->scratch, format, arguments);
    va_end(arguments);

    if (emitter->options->lose_all || strings_contain(&emitter->options->losses, loss.kind))
        return report(emitter->diagnostics, W_LOSSY, loss.span, "%s cannot say %s, so %s", emitter->name,
                      what, loss.outcome);
    Diagnostic *error =
        report(emitter->diagnostics, E_TARGET, loss.span, "%s cannot say %s", emitter->name, what);
    add_advice(error, "with `--lossy=%s` %s", loss.kind, loss.outcome);
    return error;
}

Diagnostic *report_refusal(const Emitter *emitter, Code code, Span span, const char *format, ...)
{
    if (!emitter->diagnostics)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *error = vreport(emitter->diagnostics, code, span, format, arguments);
    va_end(arguments);
    return error;
}
