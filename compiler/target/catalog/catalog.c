#include "compiler/target/catalog/catalog.h"

#include "compiler/lower/plan.h"
#include "compiler/target/jobspec/jobspec.h"
#include "compiler/target/view/view.h"

static const Target *const systems[] = {&run_target,       &flux_target,        &flux_jsl_target,
                                        &slurm_target,     &kubernetes_target,  &minicluster_target,
                                        &aws_batch_target, &google_batch_target};

static const Target *system_at(size_t index)
{
    return index < LENGTH_OF(systems) ? systems[index] : NULL;
}

static const Target targets[] = {
    {.name = "v2",
     .summary = "jobspec v2, which can say all of the language",
     .strict_name = "strict v2",
     .form = &v2_form},
    {.name = "rfc14", .summary = "the canonical jobspec, for Fluxion", .form = &rfc14_form},
    {.name = "v1", .summary = "jobspec v1 (RFC 25), for a stock Flux", .form = &v1_form},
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

void text_add_feature_table(Text *text)
{
    text_add(text, "# What each system can do\n\n"
                   "Where a cell says **no**, the build is refused with the statement named, unless\n"
                   "[`--lossy`](../reference/targets.md#losses) allows the loss. A system may also refuse a "
                   "shape or a text that it\n"
                   "cannot take. `make docs` writes this page from the emitters' own table.\n\n| |");
    for (size_t i = 0; system_at(i); i++)
        text_printf(text, " `%s` |", system_at(i)->name);
    text_add(text, "\n|---|");
    for (size_t i = 0; system_at(i); i++)
        text_add(text, "---|");
    text_add(text, "\n| tested by |");
    for (size_t i = 0; system_at(i); i++)
        text_printf(text, " %s |", system_at(i)->standing);
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        text_printf(text, "\n| %s |", feature_info(feature)->phrase);
        for (size_t i = 0; system_at(i); i++) {
            Handling handling = system_at(i)->handlings[feature];
            text_printf(text, " %s |", !handling.is_done ? "**no**" : handling.how ? handling.how : "yes");
        }
    }
    text_add_char(text, '\n');
}
