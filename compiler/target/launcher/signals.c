/*
 * A `signal` is meant for a job's programs, but it also reaches the shell of a script, which would die of it.
 * A shell that ignored it would have its programs ignore it too. So each script gets a trap that does
 * nothing.
 */
#include <signal.h>
#include <stdio.h>

#include "compiler/target/launcher/launcher.h"

static const EmbeddedFile *script_of(const Job *job, const Task *task)
{
    EACH (file, job->files)
        if (same_text(file->name, task_script(task)))
            return file;
    return NULL;
}

static size_t length_of_line(const char *text, size_t length)
{
    const char *newline = memchr(text, '\n', length);
    return newline ? (size_t)(newline - text) + 1 : length;
}

/* The Bourne shell that its first line names, directly or through env; or NULL. */
static const char *shell_of(const EmbeddedFile *script)
{
    static const char *const shells[] = {"bash", "sh", "dash", "ash", "ksh", "zsh"};
    char line[256], *rest = NULL;
    size_t length = script ? length_of_line(script->data, script->size) : 0;
    if (length < 3 || memcmp(script->data, "#!", 2) != 0 || script->data[length - 1] != '\n')
        return NULL;
    snprintf(line, sizeof line, "%.*s", (int)length - 2, script->data + 2);
    const char *word = strtok_r(line, " \t\n", &rest);
    while (word && (same_text(basename(word), "env") || *word == '-' || strchr(word, '=')))
        word = strtok_r(NULL, " \t\n", &rest);
    for (size_t i = 0; word && i < LENGTH_OF(shells); i++)
        if (same_text(basename(word), shells[i]))
            return shells[i];
    return NULL;
}

/* A trap cuts `wait` short, and the script would go on without its programs; unless the trap is its own. */
static void add_shield(Text *text, const EmbeddedFile *script, const char *signals)
{
    text_printf(text, "trap jsl_signalled=1%s; ", signals);
    if (shell_mentions(script->data, script->size, "wait"))
        text_printf(text,
                    "wait() { while jsl_signalled=0; %s wait \"$@\"; jsl_status=$?; "
                    "[ $((jsl_signalled && jsl_status > 128)) = 1 ]; do :; done; return $jsl_status; }; ",
                    same_text(shell_of(script), "zsh") ? "builtin" : "command");
}

Job *with_shielded_scripts(Arena *arena, const Job *job)
{
    Job *copy = arena_copy(arena, job, sizeof *job);
    const char *signals = "";
    for (const Job *warned = job; warned; warned = warned->batch)
        if (warned->signal.name && warned->signal.number != SIGKILL && warned->signal.number != SIGSTOP)
            signals = arena_printf(arena, "%s %s", signals, warned->signal.name);
    if (!*signals)
        return copy;
    copy->files.items = arena_copy(arena, job->files.items, job->files.count * sizeof(EmbeddedFile));
    copy->files.capacity = job->files.count;
    EACH (task, job->tasks) {
        const EmbeddedFile *script = script_of(job, task);
        if (!shell_of(script))
            continue;
        /* On the second line, so that the script's lines keep their numbers. */
        size_t first_line = length_of_line(script->data, script->size);
        Text text = {0};
        text_add_bytes(&text, script->data, first_line);
        add_shield(&text, script, signals);
        text_add_bytes(&text, script->data + first_line, script->size - first_line);
        EmbeddedFile *shielded = &copy->files.items[script - job->files.items];
        shielded->size = text.length;
        shielded->data = text_finish(&text, arena);
    }
    return copy;
}

bool command_mentions(const Job *job, const char *word)
{
    const EmbeddedFile *script = script_of(job, job->tasks.items);
    EACH (each, job->tasks.items->command)
        if (shell_mentions(*each, strlen(*each), word))
            return true;
    return script && shell_mentions(script->data, script->size, word);
}

/* A line that is no comment, and has `trap` and the signal's name or number. */
static bool traps(const char *text, size_t length, const Signal *signal)
{
    char number[16], long_name[32];
    snprintf(number, sizeof number, "%d", signal->number);
    snprintf(long_name, sizeof long_name, "SIG%s", signal->name);
    for (size_t at = 0, size; at < length; at += size) {
        while (at + 1 < length && (text[at] == ' ' || text[at] == '\t'))
            at++;
        const char *line = text + at;
        size = length_of_line(line, length - at);
        if (*line != '#' && shell_mentions(line, size, "trap") &&
            (shell_mentions(line, size, signal->name) || shell_mentions(line, size, long_name) ||
             shell_mentions(line, size, number)))
            return true;
    }
    return false;
}

SignalRoute signal_route(const Job *job)
{
    if (job->kind != JOB_BATCH || job->jobs.count || !job->signal.name)
        return SIGNAL_TO_PROGRAMS;
    const EmbeddedFile *script = script_of(job, job->tasks.items);
    if (shell_of(script))
        return traps(script->data, script->size, &job->signal) ? SIGNAL_TO_TRAP : SIGNAL_TO_PROGRAMS;
    EACH (word, job->tasks.items->command)
        if (traps(*word, strlen(*word), &job->signal))
            return SIGNAL_TO_TRAP;
    return SIGNAL_TO_COMMAND;
}
