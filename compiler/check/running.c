/* Mistakes that would only show once the job runs. */
#include <ctype.h>
#include <string.h>

#include "compiler/check/checks.h"

void check_signal(Checker *checker, const Job *job)
{
    if (!job->signal.name || job->duration.seconds == 0 || job->signal.before.seconds < job->duration.seconds)
        return;
    Diagnostic *early = report(checker->diagnostics, E_BAD_VALUE, job->signal.before.span,
                               "this signal would come before the job starts");
    add_note_at(early, job->duration.span, "the time limit is here");
    add_advice(early, "give it less time than the duration");
}

/* The launcher that the command at `text` starts, by name or by path; or NULL. */
static const char *launcher_at(const char *text)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "srun", "flux run"};
    for (size_t at = strcspn(text, " \t\n;|&="); at-- > 0;) {
        if (text[at] == '/') {
            text += at + 1;
            break;
        }
    }
    for (size_t i = 0; i < LENGTH_OF(launchers); i++)
        if (starts_with(text, launchers[i]) && strchr(" \t\n", text[strlen(launchers[i])]))
            return launchers[i];
    return NULL;
}

/* After such a word the shell still awaits the command. */
static bool precedes_command(const char *word, size_t length)
{
    static const char *const prefixes[] = {"if",   "then", "else", "elif",  "while", "do",
                                           "time", "exec", "env",  "nohup", "!",     "{"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (strlen(prefixes[i]) == length && starts_with(word, prefixes[i]))
            return true;
    return memchr(word, '=', length) != NULL;
}

/* Quotes that close on their line hide the operators in them, unless they hold a command of their own. */
static size_t word_length(const char *word)
{
    for (const char *at = word;; at++) {
        at += strcspn(at, " \t\n;|&(`\"'");
        if (*at != '"' && *at != '\'')
            return (size_t)(at - word);
        const char *end = at + 1 + strcspn(at + 1, *at == '"' ? "\"\n" : "'\n");
        bool has_command = false;
        for (const char *inside = at; *at == '"' && inside < end; inside++)
            has_command |= *inside == '`' || starts_with(inside, "$(");
        if (*end == *at && !has_command)
            at = end;
    }
}

static const char *find_launcher(const char *script, unsigned *line)
{
    bool at_command = true;
    *line = 1;
    for (const char *at = script; *at;) {
        size_t length = *at == '#' ? strcspn(at, "\n") : word_length(at);
        if (length && at_command && *at != '#' && launcher_at(at))
            return launcher_at(at);
        *line += *at == '\n';
        at_command =
            length ? at_command && precedes_command(at, length) : at_command || !isblank((unsigned char)*at);
        at += length ? length : 1;
    }
    return NULL;
}

static void warn_of_launcher(Checker *checker, Span span, const char *launcher, unsigned line)
{
    Diagnostic *nested = report(checker->diagnostics, W_NESTED_LAUNCHER, span,
                                "every task would start its own `%s`", launcher);
    if (line)
        add_note(nested, "it is on line %u of the script as embedded", line);
    add_advice(nested, "start the program itself, since the tasks are already one MPI world; or use a "
                       "`batch` and `$JSL_LAUNCH`");
}

static const char *launcher_of(const Strings *command)
{
    if (command->count > 1 && same_text(command->items[0], "flux") && same_text(command->items[1], "run"))
        return "flux run";
    return command->count ? launcher_at(command->items[0]) : NULL;
}

void check_launchers(Checker *checker, const Job *job)
{
    if (job->kind == JOB_BATCH)
        return;
    EACH (file, job->files) {
        unsigned line;
        if (!file->executable || file->data == checker->clean_script)
            continue;
        const char *launcher = find_launcher(file->data, &line);
        if (launcher)
            warn_of_launcher(checker, file->span, launcher, line);
        else
            checker->clean_script = file->data;
    }
    EACH (task, job->tasks) {
        const char *launcher = launcher_of(&task->command);
        if (launcher && (task->count.number > 1 || resource_multiple(task->slot, NULL).least > 1))
            warn_of_launcher(checker, task->span, launcher, 0);
    }
}
