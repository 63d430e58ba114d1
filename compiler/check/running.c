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
    static const char *const launchers[] = {"mpirun",          "mpirun.mpich",  "mpirun.openmpi",
                                            "mpiexec",         "mpiexec.hydra", "mpiexec.mpich",
                                            "mpiexec.openmpi", "srun",          "flux run"};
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

/* Each word of the list ends in a blank. */
static bool is_among(const char *word, size_t length, const char *list)
{
    for (; *list; list = strchr(list, ' ') + 1)
        if (strcspn(list, " ") == length && strncmp(list, word, length) == 0)
            return true;
    return false;
}

/* After such a word the shell still awaits the command. */
static bool precedes_command(const char *word, size_t length)
{
    return is_among(word, length, "if then else elif while until do time exec env nohup ! { ") ||
           memchr(word, '=', length) != NULL;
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

/* Goes through the words of a script that stand where a command may. */
typedef struct {
    const char *word;
    size_t length;
    unsigned line;
    bool is_piped; /* its command reads from a pipe */
} Commands;

static bool next_command(Commands *commands)
{
    bool at_command = !commands->length || precedes_command(commands->word, commands->length);
    commands->is_piped =
        commands->is_piped && at_command && !is_among(commands->word, commands->length, "{ while until if ");
    for (const char *at = commands->word + commands->length; *at;) {
        size_t length = *at == '#' ? strcspn(at, "\n") : word_length(at);
        if (length == 1 && starts_with(at, "\\\n")) {
            commands->line++;
            length = 2;
        } else if (length && at_command && *at != '#') {
            commands->word = at;
            commands->length = length;
            return true;
        } else if (starts_with(at, "||")) {
            at_command = true;
            length = 2;
        } else if (!length) {
            commands->line += *at == '\n';
            commands->is_piped |= *at == '|';
            at_command |= !isblank((unsigned char)*at);
        }
        at += length ? length : 1;
    }
    return false;
}

static const char *find_launcher(const char *script, unsigned *line)
{
    for (Commands commands = {.word = script, .line = 1}; next_command(&commands);) {
        *line = commands.line;
        if (launcher_at(commands.word))
            return launcher_at(commands.word);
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

/* ---- `$JSL_LAUNCH` in a loop that reads ---- */

/* Whether the rest of the command redirects its input, or has a word that starts with `option`. */
static bool has_other_input(const char *at, const char *option)
{
    while (*at && !strchr("\n;|#", *at) && (*at != '&' || at[-1] == '>' || at[1] == '>')) {
        size_t length = starts_with(at, "\\\n") ? 2 : word_length(at), plain = strcspn(at, "<\"' \t\n;|&(`");
        bool is_other_descriptor = plain == 1 && *at >= '1' && *at <= '9';
        if ((at[plain] == '<' && at[plain + 1] != '(' && !is_other_descriptor) ||
            (option && starts_with(at, option)))
            return true;
        at += length ? length : 1;
    }
    return false;
}

/* A loop, an `if` or a group in braces. */
typedef struct {
    bool is_piped, in_condition, reads;
    unsigned launch_line; /* of the first launch that has this one's input, or 0 */
} Compound;

/* The line of a launch that takes the input of a `while read`, or 0. */
static unsigned find_launch_in_read_loop(const char *script)
{
    Compound open[32] = {0}, *inner = open;
    for (Commands commands = {.word = script, .line = 1}; next_command(&commands);) {
        const char *word = commands.word, *rest = word + commands.length;
        size_t length = commands.length;
        unsigned launch_line = 0;
        if (is_among(word, length, "while until for select if { ")) {
            if (++inner == open + LENGTH_OF(open))
                return 0;
            *inner = (Compound){.is_piped = commands.is_piped, .in_condition = starts_with(word, "while")};
        } else if (is_among(word, length, "do ")) {
            inner->in_condition = false;
        } else if (is_among(word, length, "read ")) {
            inner->reads |= inner->in_condition && !commands.is_piped && !has_other_input(rest, "-u") &&
                            !has_other_input(rest, "-ru");
        } else if (is_among(word, strcspn(word, " \t\n;|&<>)"), "done fi } ") && inner > open) {
            if (inner->reads && inner->launch_line)
                return inner->launch_line;
            launch_line = inner->is_piped || has_other_input(word, NULL) ? 0 : inner->launch_line;
            inner--;
        } else if (is_among(word, length, "$JSL_LAUNCH ${JSL_LAUNCH} \"$JSL_LAUNCH\" \"${JSL_LAUNCH}\" ")) {
            launch_line = commands.is_piped || has_other_input(rest, NULL) ? 0 : commands.line;
        }
        inner->launch_line = inner->launch_line ? inner->launch_line : launch_line;
    }
    return 0;
}

static void check_read_loop(Checker *checker, const char *script, Span span, bool is_file)
{
    unsigned line = strstr(script, "JSL_LAUNCH") ? find_launch_in_read_loop(script) : 0;
    if (!line)
        return;
    Diagnostic *swallowed = report(checker->diagnostics, W_LAUNCH_IN_READ_LOOP, span,
                                   "`$JSL_LAUNCH` would take the rest of the input of its `while read` loop");
    if (is_file)
        add_note(swallowed, "it is on line %u of the script as embedded", line);
    add_advice(swallowed, "add `</dev/null` to the launch");
}

void check_read_loops(Checker *checker, const Job *job)
{
    if (job->kind != JOB_BATCH)
        return;
    EACH (file, job->files)
        if (file->executable)
            check_read_loop(checker, file->data, file->span, true);
    EACH (task, job->tasks)
        EACH (word, task->command)
            check_read_loop(checker, *word, task->span, false);
}
