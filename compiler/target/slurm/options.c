#include "compiler/target/slurm/options.h"

#include <ctype.h>
#include <math.h>

bool slurm_is_plain(const char *text)
{
    return *text && !text[strspn(text, SHELL_PLAIN)];
}

bool slurm_is_quotable(const char *text)
{
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr("\"\\", *at))
            return false;
    return *text;
}

const char *slurm_joined(Arena *arena, const char *list, char joint, const char *item)
{
    return list ? arena_printf(arena, "%s%c%s", list, joint, item) : item;
}

void options_add(Options *options, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    text_printf(&options->text, "%s%s%s", options->before, arena_vprintf(&arena, format, arguments),
                options->after);
    va_end(arguments);
    arena_free(&arena);
}

void options_add_number(Options *options, const char *name, int64_t number)
{
    if (number)
        options_add(options, "%s=%lld", name, (long long)number);
}

void options_add_text(Options *options, const char *name, const char *text)
{
    if (text)
        options_add(options, "%s=%s", name, text);
}

void options_add_quoted(Options *options, const char *name, const char *text)
{
    if (text)
        options_add(options, text[strspn(text, SHELL_PLAIN "%")] ? "%s=\"%s\"" : "%s=%s", name, text);
}

void options_add_memory(Options *options, const char *name, int64_t mebibytes)
{
    bool whole = mebibytes % 1024 == 0;
    if (mebibytes)
        options_add(options, "%s=%lld%c", name, (long long)(whole ? mebibytes / 1024 : mebibytes),
                    whole ? 'G' : 'M');
}

void options_add_gpus(Options *options, const char *start, const char *model, int64_t count)
{
    if (count)
        options_add(options, "%s%s%s%lld", start, model ? model : "", model ? ":" : "", (long long)count);
}

void options_add_time(Options *options, const char *name, double duration)
{
    long long seconds = (long long)ceil(duration), days = seconds / 86400;
    if (!seconds)
        options_add(options, "%s=UNLIMITED", name);
    else if (days)
        options_add(options, "%s=%lld-%02lld:%02lld:%02lld", name, days, seconds / 3600 % 24,
                    seconds / 60 % 60, seconds % 60);
    else
        options_add(options, "%s=%02lld:%02lld:%02lld", name, seconds / 3600, seconds / 60 % 60,
                    seconds % 60);
}

int64_t slurm_memory_of_cpu(const SlurmPart *part)
{
    return part->memory ? (part->memory - 1) / (part->cores ? part->cores : 1) + 1 : 0;
}

void options_add_nodes(Options *options, const SlurmPart *part)
{
    const Count *count = &part->node_count;
    if (part->most_nodes <= part->nodes) {
        options_add_number(options, "--nodes", part->nodes);
    } else if (count->kind == COUNT_LIST) {
        Text list = {0};
        EACH (choice, *count->choices)
            text_printf(&list, "%s%lld", list.length ? "," : "", (long long)*choice);
        options_add_text(options, "--nodes", text_string(&list));
        text_free(&list);
    } else if (count->step > 1) {
        options_add(options, "--nodes=%lld-%lld:%lld", (long long)part->nodes, (long long)part->most_nodes,
                    (long long)count->step);
    } else {
        options_add(options, "--nodes=%lld-%lld", (long long)part->nodes, (long long)part->most_nodes);
    }
}

void options_add_request(Options *options, const SlurmPart *part)
{
    options_add_nodes(options, part);
    if (part->most_nodes <= part->nodes)
        options_add_number(options, "--ntasks", part->units);
    if (part->most_nodes > 1)
        options_add_number(options, "--ntasks-per-node", part->units_per_node);
    options_add_number(options, "--cpus-per-task", part->cores);
    options_add_gpus(options, "--gpus-per-task=", part->model, part->gpus);
    options_add_gpus(options, "--gres=gpu:", part->model, part->node_gpus);
    options_add_memory(options, "--mem", part->node_memory);
    options_add_memory(options, "--mem-per-cpu", slurm_memory_of_cpu(part));
}

const char *slurm_clusters(Arena *arena, const Job *job)
{
    const char *clusters = slurm_own_value(arena, job, "--clusters");
    return clusters ? arena_strndup(arena, clusters, strspn(clusters, SHELL_PLAIN)) : NULL;
}
