#include "compiler/target/launcher/software.h"

#include "compiler/target/launcher/launcher.h"

#define SETUP_FILE ".jsl-setup"
#define CONTAINER_FILE ".jsl-container"

extern const char launcher_setup[], launcher_container[];

ContainerUse container_use(const TargetOptions *options)
{
    if (strings_contain(&options->losses, "container"))
        return CONTAINER_NEVER;
    return options->lose_all ? CONTAINER_IF_FOUND : CONTAINER_ALWAYS;
}

/* ---- What a job takes from its batches ---- */

static bool has_setup(const Setups *setups, const char *text)
{
    EACH (setup, *setups)
        if (same_text(setup->text, text))
            return true;
    return false;
}

/* Like `env`, those of its batches come first. A default has reached them all, and counts once. */
static Setups setups_of(Arena *arena, const Job *job)
{
    if (!job->batch || job->clean_environment.origin)
        return (Setups){job->setups.items, job->setups.count, job->setups.count};
    const Setups outer = setups_of(arena, job->batch);
    Setups all = outer;
    EACH (setup, job->setups)
        if (!setup->is_default || !has_setup(&outer, setup->text))
            PUSH(arena, all, *setup);
    return all;
}

/* NULL if its tasks start on the host. */
static const char *image_of(const Job *job, ContainerUse use)
{
    while (!job->container.text && job->batch)
        job = job->batch;
    return use == CONTAINER_NEVER ? NULL : job->container.text;
}

static const Strings *runtime_of(const Job *job)
{
    while (!job->container_command.words.count && job->batch)
        job = job->batch;
    return &job->container_command.words;
}

/* No scheduler can be reached from inside, so a script that launches tasks stays on the host. */
static bool starts_inside(const Job *job, Started started)
{
    if (started != STARTED_COMMAND)
        return started == STARTED_BY_LAUNCH;
    return job->kind != JOB_BATCH || !command_mentions(job, "JSL_LAUNCH");
}

Strings starters_of(Arena *arena, const Job *job, Started started, ContainerUse use)
{
    Strings names = {0};
    if (job->jobs.count)
        return names;
    if (started != STARTED_BY_LAUNCH && setups_of(arena, job).count)
        PUSH(arena, names, SETUP_FILE);
    if (image_of(job, use) && starts_inside(job, started))
        PUSH(arena, names, CONTAINER_FILE);
    return names;
}

/* ---- The starters ---- */

EmbeddedFile starter_file(Arena *arena, const Starter *starter, Span span)
{
    Text code = {0}, script = {0};
    text_add(&code, starter->code);
    shell_add_functions(&script, &code, (const char *const[]){starter->library, NULL}, COMPACT);
    text_free(&code);
    text_add(&script, starter->code);
    size_t size = script.length;
    return (EmbeddedFile){starter->name, text_finish(&script, arena), size, false, span};
}

/* Each is evaluated outside any function, where `declare` is global. The newline sets its lines apart. */
static Starter setup_starter(Arena *arena, const Setups *setups, bool precedes_container)
{
    Text code = {0};
    text_add(&code, "jsl_begin_setup \"$@\"; set --\n");
    text_add(&code, precedes_container ? "jsl_remember_exports\n" : "");
    EACH (setup, *setups) {
        if (shell_mentions(setup->text, strlen(setup->text), "conda"))
            text_add(&code, "jsl_offer_conda\n");
        text_add(&code, "jsl_setup=");
        shell_add_word(&code, SHELL_POSIX, setup->text);
        text_add(&code, "\neval $'\\n'\"jsl_first=\\$LINENO; $jsl_setup\" </dev/null\n");
    }
    text_add(&code, precedes_container ? "jsl_note_exports\n" : "");
    text_add(&code, "jsl_end_setup\n");
    return (Starter){SETUP_FILE, launcher_setup, text_finish(&code, arena)};
}

static void add_names(Text *set, Text *unset, const Environment *environment)
{
    EACH (variable, *environment)
        shell_add_argument(variable->value ? set : unset, SHELL_BASH, variable->name);
}

/* It has only the names of the variables, so that the jobs of a sweep can share it. */
static Starter container_starter(Arena *arena, const Job *job, ContainerUse use)
{
    Text code = {0}, set = {0}, unset = {0};
    const Variables variables = merge_variables(arena, job, NULL);
    add_names(&set, &unset, &variables.changes);
    EACH (task, job->tasks)
        add_names(&set, &unset, &task->environment);
    text_printf(&code, "jsl_set=(%s ) jsl_unset=(%s ) jsl_has_gpus=%s jsl_image=", text_finish(&set, arena),
                text_finish(&unset, arena), resources_find(&job->resources, ROLE_BIT(ROLE_GPU)) ? "yes" : "");
    shell_add_word(&code, SHELL_BASH, image_of(job, use));
    const Strings *runtime = runtime_of(job);
    if (runtime->count) {
        text_add(&code, "\njsl_runtime=(");
        EACH (word, *runtime)
            shell_add_argument(&code, SHELL_BASH, *word);
        text_add(&code, " )");
    } else {
        text_add(&code, use == CONTAINER_IF_FOUND ? "\njsl_try_runtime \"$@\"" : "\njsl_need_runtime");
    }
    text_add(&code, "\njsl_enter_container \"$@\"\n");
    return (Starter){CONTAINER_FILE, launcher_container, text_finish(&code, arena)};
}

Starters job_starters(Arena *arena, const Job *job, ContainerUse use)
{
    Starters starters = {0};
    if (job->jobs.count)
        return starters;
    const Setups setups = setups_of(arena, job);
    if (setups.count)
        PUSH(arena, starters, setup_starter(arena, &setups, image_of(job, use) != NULL));
    if (image_of(job, use))
        PUSH(arena, starters, container_starter(arena, job, use));
    return starters;
}

Job *job_as_launched(Arena *arena, const Job *job, ContainerUse use)
{
    Job *launched = with_shielded_scripts(arena, job);
    launched->files.capacity = launched->files.count; /* so that PUSH moves them out of the IR */
    const Starters starters = job_starters(arena, job, use);
    EACH (starter, starters)
        PUSH(arena, launched->files, starter_file(arena, starter, job->span));
    return launched;
}

const char *ready_after_setups(Arena *arena, const Job *job)
{
    const Setups setups = job->ready.text ? setups_of(arena, job) : (Setups){0};
    if (!setups.count)
        return job->ready.text;
    const Starter starter = setup_starter(arena, &setups, false);
    Text command = {0};
    text_add(&command, "exec " STARTER_SHELL " --norc -c");
    shell_add_argument(&command, SHELL_POSIX, starter_file(arena, &starter, job->span).data);
    text_add(&command, " jsl /bin/sh -c");
    shell_add_argument(&command, SHELL_POSIX, job->ready.text);
    return text_finish(&command, arena);
}

/* ---- Checks ---- */

static bool takes_name(const EmbeddedFile *file, const char *name)
{
    return starts_with(file->name, name) && strchr("/", file->name[strlen(name)]);
}

void check_software(const Emitter *emitter, const Job *job, ContainerUse use)
{
    if (use != CONTAINER_NEVER && job->container.text && *job->container.text == '-')
        add_advice(
            report_refusal(emitter, E_TARGET, job->container.span, "an image's name does not start with `-`"),
            "start a path with `./`");
    EACH (file, job->files)
        if ((takes_name(file, SETUP_FILE) && setups_of(emitter->scratch, job).count) ||
            (takes_name(file, CONTAINER_FILE) && image_of(job, use)))
            add_advice(report_refusal(emitter, E_TARGET_LIMIT, file->span,
                                      "this job needs the file name `%s` to start its tasks", file->name),
                       "give this file another name");
}
