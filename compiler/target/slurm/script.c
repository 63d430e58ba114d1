/*
 * Writes an sbatch script: directives, functions for each job, and those of job.sh that they call. No line
 * begins inside a user's text, so none of it can be taken for a directive.
 */
#include "compiler/target/slurm/script.h"

#include "compiler/target/launcher/launcher.h"

extern const char slurm_job[], slurm_heterogeneous[], slurm_steps[], slurm_ending[];

typedef struct {
    const char *name;
    uint32_t member;
} Function;

void slurm_add_word(Text *text, const char *word)
{
    shell_add_argument(text, SHELL_BASH, word);
}

const char *script_find_function(Script *script, const char *key)
{
    const Function *function = map_get(&script->functions, key);
    if (function && function->member != script->member)
        map_put(script->emitter->scratch, &script->borrowed, function->name, function);
    return function ? function->name : NULL;
}

const char *script_define_function(Script *script, const char *key, const char *name, const char *body)
{
    Arena *arena = script->emitter->scratch;
    const Function function = {arena_strdup(arena, name), script->member};
    text_printf(&script->code, "%s() {\n%s}\n\n", name, body);
    map_put(arena, &script->functions, arena_strdup(arena, key),
            arena_copy(arena, &function, sizeof function));
    return function.name;
}

const char *script_add_function(Script *script, const char *name, Text *body)
{
    const char *found = script_find_function(script, text_string(body));
    if (!found && body->length)
        found = script_define_function(script, body->data, name, body->data);
    text_free(body);
    return found;
}

static void add_array_directive(const SlurmMembers *members, Text *out)
{
    const SlurmMember *end = members->items + members->count;
    for (const SlurmMember *first = members->items, *last = first; first < end; first = ++last) {
        uint32_t step = last + 2 < end && last[2].index - last[1].index == last[1].index - last->index
                            ? last[1].index - last->index
                            : 1;
        while (last + 1 < end && last[1].index == last->index + step)
            last++;
        text_printf(out, "%s%u", first > members->items ? "," : "#SBATCH --array=", first->index);
        if (last > first)
            text_printf(out, step > 1 ? "-%u:%u" : "-%u", last->index, step);
    }
    int64_t limit = members->items->job->limit.jobs;
    if (limit && limit < members->count)
        text_printf(out, "%%%lld", (long long)limit);
    text_add_char(out, '\n');
}

const char *slurm_name(const SlurmScript *script)
{
    const Job *first = script->members.items->job;
    const char *name = job_name(first);
    EACH (member, script->members)
        if (member->job != first && !same_text(member->job->name.text, name))
            return first->sweep->name;
    return name;
}

/* Whether the variable gives the member's own index, as that of an imported array does. */
static bool is_index(const Variable *variable, const SlurmMember *member)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", member->index);
    return same_text(variable->name, "SLURM_ARRAY_TASK_ID") && same_text(variable->value, digits);
}

/* If so, the entry sets it for all. They can then share a function, and more of them fit in one array. */
static bool all_name_their_index(const SlurmScript *whole)
{
    EACH (member, whole->members) {
        bool names_it = false;
        EACH (variable, member->job->environment)
            names_it |= is_index(variable, member);
        if (!names_it || !slurm_spelling(member->job, 0) || member->job->kind != JOB_BATCH ||
            member->job->jobs.count)
            return false;
    }
    return whole->is_array;
}

static const Job *without_index(Arena *arena, const SlurmMember *member)
{
    Job *job = arena_copy(arena, member->job, sizeof *job);
    memset(&job->environment, 0, sizeof job->environment);
    EACH (variable, member->job->environment)
        if (!is_index(variable, member))
            PUSH(arena, job->environment, *variable);
    return job;
}

/* arrays.awk goes by the comments to give each array only the functions of its own jobs. */
static void add_members(Script *script, const SlurmScript *whole, Text *code)
{
    EACH (member, whole->members) {
        script->member = member->index;
        script->borrowed = (Map){0};
        Arena arena = {0};
        script_add_job(script, script->entry_sets_index ? without_index(&arena, member) : member->job,
                       member->index, &(Text){0});
        arena_free(&arena);
        if (whole->is_array) {
            text_printf(code, "# Job %u%s", script->member, script->borrowed.entries.count ? " uses" : "");
            EACH (other, script->borrowed.entries)
                text_printf(code, " %s", other->key);
            text_add_char(code, '\n');
        }
        text_add(code, text_string(&script->code));
        text_free(&script->code);
    }
    text_add(code, whole->is_array ? "# All jobs\n" : "");
    if (script->holds_jobs)
        slurm_add_supervisor(code);
}

static void add_entry(const Script *script, bool is_array, Text *code)
{
    text_add(code,
             "# Slurm runs this with no arguments. Its copies on the nodes are told which function to run.\n"
             "(($# == 0)) || { jsl_folder=${0%/*}; \"$@\"; exit; }\n"
             "export JSL_JOB_ID=${SLURM_JOB_ID:?this script is for sbatch: run ./submit} "
             "JSL_ATTEMPT=$((${SLURM_RESTART_COUNT:-0} + 1)); "
             "unset JSL_LAUNCH JSL_ALLOCATION\n");
    if (is_array)
        text_add(
            code,
            "JSL_JOB_ID=${SLURM_ARRAY_JOB_ID-$JSL_JOB_ID}${SLURM_ARRAY_TASK_ID+_$SLURM_ARRAY_TASK_ID}\n");
    const char *index = "\"${jsl_jobs[SLURM_ARRAY_TASK_ID]-$SLURM_ARRAY_TASK_ID}\"";
    if (script->entry_sets_index) {
        text_printf(code, "export SLURM_ARRAY_TASK_ID=%s\n", index);
        index = "\"$SLURM_ARRAY_TASK_ID\"";
    }
    if (script->needs_site_pmi)
        text_add(code, slurm_find_site_pmi);
    text_printf(code, "jsl_use_hosts \"%s\" && jsl_job_%s%s\n",
                script->is_heterogeneous ? "$(jsl_list_parts)" : "$SLURM_JOB_NODELIST",
                is_array ? index : "0", script->retries ? "; jsl_leave $?" : "");
}

void slurm_add_witness(Text *out)
{
    Text code = {0};
    text_add(&code, "jsl_begin_witness; jsl_leave");
    shell_add_functions(out, &code, (const char *const[]){slurm_ending, NULL}, COMPACT);
    text_add(out, "jsl_begin_witness\n");
    text_free(&code);
}

void slurm_add_script(const Emitter *emitter, const SlurmScript *whole, Text *out)
{
    const SlurmMembers *members = &whole->members;
    text_add(out, "#!/bin/bash\n");
    if (slurm_is_plain(slurm_name(whole)))
        text_printf(out, "#SBATCH --job-name=%s\n", slurm_name(whole));
    if (whole->is_array)
        add_array_directive(members, out);
    text_add(out, slurm_directives(emitter, members->items->job));
    if (whole->is_array)
        slurm_add_array_streams(emitter->scratch, members, out);
    text_add_char(out, '\n');

    Script script = {.emitter = emitter,
                     .job_count = members->items[members->count - 1].index + 1,
                     .entry_sets_index = all_name_their_index(whole)};
    Text code = {0};
    add_members(&script, whole, &code);
    size_t length_of_functions = code.length;
    add_entry(&script, whole->is_array, &code);
    text_add_bytes(out, code.data, length_of_functions);
    const char *const libraries[] = {script.is_heterogeneous ? slurm_heterogeneous : "",
                                     slurm_job,
                                     slurm_steps,
                                     slurm_ending,
                                     launcher_library,
                                     NULL};
    shell_add_functions(out, &code, libraries, WITH_COMMENTS);
    text_add(out, code.data + length_of_functions);
    text_free(&code);
}
