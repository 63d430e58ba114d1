/* What a jobspec for Flux has beside its resources and tasks, whether or not it is an envelope. */
#include "compiler/base/json.h"
#include "compiler/target/flux/flux.h"
#include "compiler/target/flux_pmi.h"
#include "compiler/target/rewrite.h"

/* Takes over `value`. It comes before the job's own `attr`s, so that a clash is blamed on those. */
static void put_attribute(const Emitter *emitter, Job *draft, const char *section, const char *key,
                          json_t *value)
{
    Arena *arena = emitter->scratch;
    Attribute note = {.value = json_owned_by(arena, value), .span = draft->span};
    PUSH(arena, note.path, "system");
    PUSH(arena, note.path, section);
    PUSH(arena, note.path, key);
    Attributes all = {0};
    PUSH(arena, all, note);
    EACH (attribute, draft->attributes)
        PUSH(arena, all, *attribute);
    draft->attributes = all;
}

Job *flux_draft(const Emitter *emitter, const Job *job)
{
    Arena *arena = emitter->scratch;
    Job *draft = job_draft(emitter, job_as_launched(arena, job, container_use(emitter->options)));
    draft->container = draft->pmi = (TextSetting){0};
    draft->container_command = (ContainerCommand){0};
    draft->setups = (Setups){0};
    draft->ready.text = ready_after_setups(arena, job);
    return draft;
}

void flux_tell_driver(const Emitter *emitter, Job *draft, const char *key, json_t *value)
{
    put_attribute(emitter, draft, "jsl", key, value);
}

static void pass_options(const Emitter *emitter, Job *draft)
{
    json_t *options = json_owned_by(emitter->scratch, json_array());
    EACH (option, draft->options)
        if (same_text(option->target, "flux"))
            json_array_append_new(options, json_string_nocheck(option->text));
    if (json_array_size(options))
        flux_tell_driver(emitter, draft, "options", json_incref(options));
}

/* Not for a batch itself, whose brokers meet by Flux's default. */
void flux_pass_pmi(const Emitter *emitter, Job *draft, const Job *job)
{
    const char *name = flux_pmi_option(job);
    if (name)
        put_attribute(emitter, draft, "shell", "options", json_pack("{s:s}", "pmi", name));
}

/* The signals of the batch and of those around it, as batch_driver.py reads them. */
static json_t *signals_of(const Job *job)
{
    json_t *signals = json_array();
    for (int depth = 0; job; job = job->batch, depth++)
        if (job->signal.name)
            json_array_append_new(signals, json_pack("{s:i s:f s:i}", "number", job->signal.number, "before",
                                                     job->signal.before.seconds, "depth", depth));
    return signals;
}

/* Flux fills in the templates of output files only. */
static void expand_input_path(const Emitter *emitter, Job *draft)
{
    if (!draft->input.text)
        return;
    Strings parts = stream_path_parts(emitter->scratch, draft, draft->input.text);
    if (parts.count > 1)
        report_refusal(emitter, E_TARGET_LIMIT, draft->input.span, "on Flux, `stdin` cannot hold `{{id}}`");
    draft->input.text = parts.items[0];
}

void flux_note_settings(const Emitter *emitter, Job *draft, const Job *job, const JobspecForm *held)
{
    check_flux_pmi(emitter, job);
    pass_options(emitter, draft);
    expand_input_path(emitter, draft);
    if (draft->jobs.count) {
        flux_tell_driver(emitter, draft, "signals", signals_of(job));
    } else {
        claim_file_name(emitter, draft, FLUX_WRAPPER, "the wrapper of its tasks");
        claim_file_name(emitter, draft, FLUX_WRAPPER ".data", "the wrapper of its tasks");
        claim_file_name(emitter, draft, FLUX_WRAPPER ".hosts", "the wrapper of its tasks");
        claim_file_name(emitter, draft, FLUX_WRAPPER ".rv2", "its allocation");
    }
    if (draft->kind != JOB_PLAIN && !draft->jobs.count) {
        claim_file_name(emitter, draft, "jsl-launch", "`$JSL_LAUNCH`");
        claim_file_name(emitter, draft, "jsl-launch.json", "`$JSL_LAUNCH`");
    }
    if (draft->kind != JOB_PLAIN)
        claim_file_name(emitter, draft, FLUX_WRAPPER ".broker", "the wrapper of its brokers");
    if (held == &flux_scheduled_form) {
        claim_file_name(emitter, draft, FLUX_NEST, "starting its scheduler");
        flux_tell_driver(emitter, draft, "nests-scheduler", json_true());
    }
    /* Flux would send it to the brokers, of which all but the first then shut down. */
    if (draft->kind != JOB_PLAIN)
        draft->signal = (Signal){0};
}
