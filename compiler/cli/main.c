/* The `jsl` program: finds the command, reads its flags, and runs it. */
#include <signal.h>

#include "compiler/base/json.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/target/local/launch.h"

static const Command *const commands[] = {
    &build_command,    &check_command,   &fmt_command,    &import_command, &match_command,
    &schedule_command, &run_command,     &submit_command, &status_command, &logs_command,
    &cancel_command,   &explain_command, &lsp_command,    &serve_command};

static void add_overview(Text *text)
{
    text_add(text, "jsl: compile HPC jobs to Flux jobspecs, and place them on a cluster\n\n"
                   "Usage: jsl COMMAND FILE... [FLAG...]\n\nCommands:\n");
    for (size_t i = 0; i < LENGTH_OF(commands); i++)
        text_printf(text, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    text_add(text, "\n`jsl COMMAND --help` lists a command's flags; `jsl --version` prints the version.\n\n"
                   "Example:\n  echo 'job hello { node 2; run hostname }' | jsl build -\n");
}

/* Of one command, or of them all for NULL. */
static Status show_help(const Command *command)
{
    Output output = standard_output();
    if (command)
        text_add_help(&output.pending, command);
    else
        add_overview(&output.pending);
    return output_close(&output);
}

static Status show_version(void)
{
    Output output = standard_output();
    text_add(&output.pending, "jsl " JSL_VERSION "\n");
    return output_close(&output);
}

/* A scheduler's own commands. */
static const struct {
    const char *word, *meant;
} habits[] = {{"sbatch", "submit"}, {"srun", "run"},     {"compile", "build"},
              {"format", "fmt"},    {"queue", "status"}, {"squeue", "status"},
              {"jobs", "status"},   {"sacct", "status"}, {"scancel", "cancel"}};

static Status reject_command(const char *name, const char *meant)
{
    for (size_t i = 0; i < LENGTH_OF(habits); i++)
        if (same_text(habits[i].word, name))
            return wrong_call(NULL, habits[i].meant, "unknown command `%s`", name);
    if (!meant && name[0] != '-' && strpbrk(name, "./"))
        return wrong_call(NULL, NULL, "a command, such as `check`, `run` or `submit`, must come before `%s`",
                          name);
    return wrong_call(NULL, meant, "%s `%s`",
                      name[0] == '-' ? "a command must come before" : "unknown command", name);
}

static Status invoke(const Command *command, int count, char **words)
{
    Arena arena = {0};
    Arguments arguments = {.command = command, .arena = &arena};
    Status status = arguments_parse(&arguments, count, words);
    if (status == STATUS_OK)
        status = flag_given(&arguments, FLAG_HELP) ? show_help(command) : command->run(&arguments);
    point_to_explanation();
    arena_free(&arena);
    return status;
}

static Status run(int count, char **words)
{
    if (count == 0)
        return wrong_call(NULL, NULL, "no command given");
    if (same_text(words[0], "--version"))
        return show_version();
    bool wants_help =
        same_text(words[0], "--help") || same_text(words[0], "-h") || same_text(words[0], "help");
    if (wants_help && count == 1)
        return show_help(NULL);
    Nearest nearest = {.word = words[wants_help ? 1 : 0]};
    for (size_t i = 0; i < LENGTH_OF(commands); i++) {
        if (same_text(commands[i]->name, nearest.word))
            return wants_help ? show_help(commands[i]) : invoke(commands[i], count - 1, words + 1);
        nearest_offer(&nearest, commands[i]->name);
    }
    nearest_offer(&nearest, "--help");
    nearest_offer(&nearest, "--version");
    return reject_command(nearest.word, nearest.best);
}

int main(int count, char **words)
{
    if (count > 0 && is_launcher(words[0]))
        return launcher_main(count, words);
    json_use_checked_allocator();
    /* A closed pipe and a full quota then come back from write(), and no temporary file is left behind. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return (int)run(count > 0 ? count - 1 : 0, words + 1);
}
