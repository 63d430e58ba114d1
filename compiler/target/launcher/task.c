/* What a task becomes: the command of its rank, with its variables and its share of the slot. */
#include <inttypes.h>

#include "compiler/base/arithmetic.h"
#include "compiler/base/map.h"
#include "compiler/target/launcher/launcher.h"

#define INDENT "    "

bool launcher_check(const Emitter *emitter, const Job *job, const Layout *layout)
{
    if (layout_is_listable(layout))
        return true;
    report_refusal(emitter, E_TARGET_LIMIT, job->span,
                   "%s places tasks that differ, or do not divide evenly, on at most %d nodes or slots",
                   emitter->name, MOST_LISTED_NODES);
    return false;
}

/* ---- Variables ---- */

static void put_variables(Arena *arena, Map *changes, const Environment *environment)
{
    EACH (variable, *environment)
        map_put(arena, changes, variable->name, variable);
}

static bool put_job_variables(Arena *arena, Map *changes, const Job *job)
{
    bool is_clean = job && (job->clean_environment.origin || put_job_variables(arena, changes, job->batch));
    if (job)
        put_variables(arena, changes, &job->environment);
    return is_clean;
}

Variables merge_variables(Arena *arena, const Job *job, const Task *task)
{
    Map changes = {0};
    Variables variables = {.is_clean = put_job_variables(arena, &changes, job)};
    if (task)
        put_variables(arena, &changes, &task->environment);
    EACH (entry, changes.entries)
        PUSH(arena, variables.changes, *(const Variable *)entry->value);
    return variables;
}

/* Only env takes any name, and leaves alone those that mean something to a shell. */
static void add_env(const Launcher *launcher, const Job *job, const Task *task, Text *out)
{
    Variables variables = merge_variables(launcher->arena, launcher->has_job_variables ? NULL : job, task);
    text_add(out, variables.is_clean && launcher->clean_env ? launcher->clean_env : launcher->env);
    EACH (variable, variables.changes) {
        if (variable->value)
            continue;
        text_add(out, " -u");
        shell_add_argument(out, launcher->shell, variable->name);
    }
    text_add(out, " --");
    EACH (variable, variables.changes) {
        if (!variable->value)
            continue;
        shell_add_argument(out, launcher->shell, variable->name);
        text_add_char(out, '=');
        shell_add_word(out, launcher->shell, variable->value);
    }
}

/* ---- Commands ---- */

/* A task that was read from a jobspec names its script only in its command. */
const char *task_script(const Task *task)
{
    static const char folder[] = "{{tmpdir}}/";
    if (task->command.count && starts_with(task->command.items[0], folder))
        return task->command.items[0] + strlen(folder);
    return task->script;
}

static void add_starters(const Strings *starters, Text *out)
{
    EACH (name, *starters)
        text_printf(out, " " STARTER_SHELL " \"$JSL_FILES\"/%s", *name);
}

static void add_words(const Launcher *launcher, const Task *task, Text *out)
{
    const char *script = task_script(task);
    if (script) {
        text_add(out, " \"$JSL_FILES\"/");
        shell_add_word(out, launcher->shell, script);
    } else if (!task->command.count) {
        text_add(out, " true"); /* a batch whose jobs --lossy left out */
    }
    for (uint32_t i = script ? 1 : 0; i < task->command.count; i++)
        shell_add_argument(out, launcher->shell, task->command.items[i]);
    text_add_char(out, '\n');
}

/* env would take a program whose path holds `=` for a variable, and succeed without running it. */
static void add_exec_arguments(const Launcher *launcher, const Job *job, const Task *task, const char *indent,
                               Text *out)
{
    text_printf(out, "%scase $1 in *=* | -) set -- %s jsl \"$@\" ;; esac\n%s", indent,
                launcher->shell == SHELL_BASH ? "/bin/bash -pc 'exec -- \"$@\"'" : "/bin/sh -c 'exec \"$@\"'",
                indent);
    add_env(launcher, job, task, out);
    text_add(out, " \"$@\"\n");
}

static void add_exec(const Launcher *launcher, const Task *task, Started started, const char *indent,
                     Text *out)
{
    const char *program = task->command.count ? task->command.items[0] : "";
    Strings starters = starters_of(launcher->arena, launcher->job, started, launcher->container_use);
    text_add(out, indent);
    if (!starters.count && (strchr(program, '=') || same_text(program, "-") || task_script(task))) {
        text_add(out, "set --");
        add_words(launcher, task, out);
        add_exec_arguments(launcher, launcher->job, task, indent, out);
    } else {
        add_env(launcher, launcher->job, task, out);
        add_starters(&starters, out);
        add_words(launcher, task, out);
    }
}

static void add_task(const Launcher *launcher, const Task *task, const char *indent, Text *out)
{
    if (launcher->job->kind != JOB_BATCH) {
        add_exec(launcher, task, STARTED_COMMAND, indent, out);
        return;
    }
    Strings starters =
        starters_of(launcher->arena, launcher->job, STARTED_BY_LAUNCH, launcher->container_use);
    if (starters.count) {
        text_printf(out, "%sset --", indent);
        add_starters(&starters, out);
        text_add(out, " \"$@\"\n");
    }
    add_exec_arguments(launcher, NULL, task, indent, out);
}

void launcher_add_task(const Launcher *launcher, const Task *task, bool is_script, Text *out)
{
    if (is_script)
        add_exec(launcher, task, STARTED_COMMAND, INDENT INDENT, out);
    else
        add_task(launcher, task, INDENT INDENT, out);
}

void launcher_add_probe(const Launcher *launcher, Strings command, Text *out)
{
    add_exec(launcher, &(Task){.command = command}, STARTED_PROBE, INDENT, out);
}

/* ---- A task's share ---- */

static void add_cores(const Launcher *launcher, const TaskKind *kind, const char *indent, Text *out)
{
    if (kind->cores)
        text_printf(out, "%sexport JSL_CORES=%" PRId64 "\n", indent, kind->cores);
    else if (kind->sharers == 1)
        text_printf(out, "%sexport JSL_CORES=$((%s))\n", indent, launcher->node_cores);
    else
        text_printf(out, "%sexport JSL_CORES=$((%s > %" PRId64 " ? %s / %" PRId64 " : 1))\n", indent,
                    launcher->node_cores, kind->sharers, launcher->node_cores, kind->sharers);
}

/* A cyclic task knows its node, and the others find theirs by counting. */
static void add_way_to_node(const TaskKind *kind, Text *out)
{
    int64_t each = kind->nodes_per_slot;
    text_printf(out, "; jsl_narrow %" PRId64, kind->nodes / each);
    if (kind->is_cyclic)
        text_printf(out, " $(((JSL_NODE_RANK - %" PRId64 ") / %" PRId64 "))", kind->first_node, each);
    if (each > 1)
        text_printf(out, "; jsl_narrow %" PRId64, each);
    if (each > 1 && kind->is_cyclic)
        text_printf(out, " $(((JSL_NODE_RANK - %" PRId64 ") %% %" PRId64 "))", kind->first_node, each);
}

/* A lone kind that is the same on every node starts from the node, so that a range of nodes may grow. */
static void add_way_to_slot(const Layout *layout, const TaskKind *kind, Text *out)
{
    bool starts_on_node = layout->kinds.count == 1 && kind_is_even(kind);
    Share share = starts_on_node && kind->nodes ? kind_share_on_node(kind, 0) : kind->share;
    if (starts_on_node)
        text_add(out, "jsl_locate \"$JSL_LOCAL_RANK\"");
    else
        text_printf(out, "jsl_locate $(((JSL_RANK - %" PRId64 ") / %" PRId64 "))", kind->first_rank,
                    kind->is_cyclic && kind->nodes ? kind->nodes : 1);
    text_printf(out, " %" PRId64 " %" PRId64 " %" PRId64, share.first, share.end, share.all);
    if (kind->nodes && !starts_on_node)
        add_way_to_node(kind, out);
    text_printf(out, "; jsl_narrow %" PRId64 "\n",
                kind->nodes ? divide_up(kind->slots, kind->nodes) : kind->slots);
}

/* A task sees its part of its slot's GPUs, or else the common ones. The system shows it all on its node. */
static void add_gpus(const Launcher *launcher, const TaskKind *kind, bool job_has_gpus, const char *indent,
                     Text *out)
{
    const Layout *layout = launcher->layout;
    int64_t own = kind->slot.gpus, seen = own ? own : kind->common_gpus;
    int64_t on_node = kind->group ? kind->group->all.gpus : saturating_sum(kind->common_gpus, own);
    bool knows_node = kind->group || (layout->tasks == 1 && kind->slots == 1);
    bool sees_all = seen == on_node && (!own || (kind->sharers == 1 && knows_node));
    if (!seen && job_has_gpus)
        text_printf(out, "%sexport CUDA_VISIBLE_DEVICES=\n", indent);
    if (!seen || sees_all ||
        (launcher->gpus_are_bound && launcher->gpus_are_bound[kind - layout->kinds.items]))
        return;
    text_add(out, indent);
    if (own)
        add_way_to_slot(layout, kind, out);
    else
        text_add(out, "jsl_locate 0 0 1 1; jsl_narrow 1\n");
    text_printf(out, "%sjsl_show_gpus %" PRId64 " %" PRId64 "\n", indent, own ? kind->first_gpu : 0, seen);
}

void launcher_add_tasks(const Launcher *launcher, Text *out)
{
    const TaskKinds *kinds = &launcher->layout->kinds;
    bool has_gpus = resources_find(&launcher->job->resources, ROLE_BIT(ROLE_GPU)) != NULL;
    EACH (kind, *kinds) {
        bool is_last = kind == kinds->items + kinds->count - 1;
        const char *indent = is_last ? INDENT : INDENT INDENT;
        if (!is_last)
            text_printf(out, INDENT "if [ \"$JSL_RANK\" -lt %" PRId64 " ]; then\n", kind[1].first_rank);
        add_cores(launcher, kind, indent, out);
        add_gpus(launcher, kind, has_gpus, indent, out);
        add_task(launcher, kind->task, indent, out);
        text_add(out, is_last ? "" : INDENT "fi\n");
    }
}

void launcher_add_script(const Launcher *launcher, Text *out)
{
    const TaskKind *first = launcher->layout->kinds.items;
    text_add(out, INDENT "export JSL_RANK=0 JSL_LOCAL_RANK=0\n");
    add_cores(launcher, first, INDENT, out);
    add_exec(launcher, first->task, STARTED_COMMAND, INDENT, out);
}
