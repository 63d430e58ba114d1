/* The targets that run jobs, and the manual's table of what each can do. */
#include "compiler/emit/systems.h"

static const Target *const systems[] = {&run_target,         &flux_target,        &slurm_target,
                                        &kubernetes_target,  &minicluster_target, &aws_batch_target,
                                        &google_batch_target};

const Target *system_at(size_t index)
{
    return index < LENGTH_OF(systems) ? systems[index] : NULL;
}

typedef struct {
    const Emitter *emitter;
    const Handling *handlings;
} Judge;

static void judge_feature(Feature feature, Span span, const void *context)
{
    const Judge *judge = context;
    Handling handling = judge->handlings[feature];
    if (!handling.is_done)
        report_loss(judge->emitter,
                    (Loss){feature_info(feature)->kind, handling.how ? handling.how : "it is left out", span},
                    "%s", feature_info(feature)->phrase);
}

void check_features(const Emitter *emitter, const Handling *handlings, const Job *job)
{
    visit_features(job, judge_feature, &(Judge){emitter, handlings});
    EACH (held, job->jobs)
        if (handlings[FEATURE_HELD_JOBS].is_done && !(*held)->damaged)
            check_features(emitter, handlings, *held);
}

void text_add_feature_table(Text *text)
{
    text_add(
        text,
        "# What each system can do\n\n"
        "Where a cell says **no**, the build is refused with the statement named, unless\n"
        "[`--lossy`](targets.md#losses) allows the loss. A system may also refuse a shape or a text that it\n"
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
