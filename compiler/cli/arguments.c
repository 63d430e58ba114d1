/* How each flag is spelt, and the reading of a command line by a command's list of them. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/cli/command.h"
#include "compiler/cli/message.h"
#include "compiler/site/live.h"
#include "compiler/target/catalog/catalog.h"

typedef struct {
    const char *name, *short_name;
    const char *value;   /* what the help calls it; NULL if it takes none */
    bool value_optional; /* so it is given only with `=` */
    bool repeats;
} Spelling;

static const Spelling spellings[FLAG_COUNT] = {
    [FLAG_HELP] = {.name = "--help", .short_name = "-h"},
    [FLAG_TO] = {.name = "--to", .value = "TARGET"},
    [FLAG_STRICT] = {.name = "--strict"},
    [FLAG_LOSSY] = {.name = "--lossy", .value = "WHAT", .value_optional = true, .repeats = true},
    [FLAG_JOB] = {.name = "--job", .value = "NAME", .repeats = true},
    [FLAG_OUTPUT] = {.name = "--output", .short_name = "-o", .value = "PATH"},
    [FLAG_YAML] = {.name = "--yaml"},
    [FLAG_JSON] = {.name = "--json"},
    [FLAG_CLUSTER] = {.name = "--cluster", .value = "FILE"},
    [FLAG_REPEAT] = {.name = "--repeat", .value = "N"},
    [FLAG_BUDGET] = {.name = "--budget", .value = "STEPS"},
    [FLAG_POLICY] = {.name = "--policy", .value = "NAME"},
    [FLAG_FORMAT] = {.name = "--format", .value = "FORMAT"},
    [FLAG_RESERVE] = {.name = "--reserve"},
    [FLAG_RESERVATION] = {.name = "--reservation", .value = "NAME"},
    [FLAG_NOW] = {.name = "--now", .value = "TIME"},
    [FLAG_USER] = {.name = "--user", .value = "NAME"},
    [FLAG_STATE] = {.name = "--state", .value = "FILE"},
    [FLAG_RELEASE] = {.name = "--release", .value = "NAME", .repeats = true},
    [FLAG_RESIZE] = {.name = "--resize", .value = "NAME=N", .repeats = true},
    [FLAG_HTML] = {.name = "--html"},
    [FLAG_ACCOUNTING] = {.name = "--accounting"},
    [FLAG_DRY_RUN] = {.name = "--dry-run"},
    [FLAG_WAIT] = {.name = "--wait"},
    [FLAG_NO_CHECK] = {.name = "--no-check"},
    [FLAG_OVERSUBSCRIBE] = {.name = "--oversubscribe"},
    [FLAG_SHAPE] = {.name = "--shape", .value = "SHAPE"},
    [FLAG_STDIO] = {.name = "--stdio"},
    [FLAG_DETACH] = {.name = "--detach"},
    [FLAG_RESUME] = {.name = "--resume"},
    [FLAG_FOLLOW] = {.name = "--follow", .short_name = "-f"},
    [FLAG_STATS] = {.name = "--stats"},
    [FLAG_CHECK] = {.name = "--check"},
    [FLAG_FIX] = {.name = "--fix"},
    [FLAG_DEFINE] = {.name = "--define", .short_name = "-D", .value = "NAME=VALUE", .repeats = true},
    [FLAG_DENY_WARNINGS] = {.name = "--deny-warnings"},
};

bool flag_given(const Arguments *arguments, Flag flag)
{
    return arguments->values[flag].count > 0;
}

const char *flag_value(const Arguments *arguments, Flag flag)
{
    return flag_given(arguments, flag) ? arguments->values[flag].items[0] : NULL;
}

Status flag_number(const Arguments *arguments, Flag flag, uint64_t *number)
{
    const char *value = flag_value(arguments, flag);
    if (!value)
        return STATUS_OK;
    errno = 0;
    *number = strtoull(value, NULL, 10);
    if (errno || !*number || value[strspn(value, "0123456789")])
        return wrong_call(arguments->command, NULL, "`%s` takes a whole number of at least 1, not `%s`",
                          spellings[flag].name, value);
    return STATUS_OK;
}

/* Whether it is one of sbatch's commonest. */
static bool describes_job(const char *name)
{
    static const char *const names[] = {"--nodes", "--ntasks", "--cpus-per-task", "--mem",     "--gres",
                                        "--gpus",  "--time",   "--partition",     "--account", "--array"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (same_text(names[i], name))
            return true;
    return strchr("NnctpA", name[1]) && (!name[2] || isdigit((unsigned char)name[2]));
}

static Status find_flag(const Arguments *arguments, const char *name, Flag *flag)
{
    /* One dash for two is the commonest slip. */
    bool one_dash = name[1] != '-';
    Nearest nearest = {.word = one_dash ? arena_printf(arguments->arena, "-%s", name) : name};
    for (const FlagUse *use = arguments->command->flags;; use++) {
        const Spelling *spelling = &spellings[use->flag];
        *flag = use->flag;
        if (same_text(spelling->name, name) || same_text(spelling->short_name, name))
            return STATUS_OK;
        if (same_text(spelling->name, nearest.word))
            return wrong_call(arguments->command, spelling->name, "unknown flag `%s`", name);
        nearest_offer(&nearest, spelling->name);
        if (use->flag == FLAG_HELP && describes_job(name))
            return wrong_call(arguments->command, NULL,
                              "unknown flag `%s`; a job's needs are written in its file, where `-D "
                              "NAME=VALUE` can set a `param`",
                              name);
        if (use->flag == FLAG_HELP)
            return wrong_call(arguments->command, nearest.best, "unknown flag `%s`", name);
    }
}

/* Splits `--to=v1` and `-oFILE`; `*value` is NULL if the word holds none. */
static const char *split_flag(Arena *arena, const char *word, const char **value)
{
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        const Spelling *spelling = &spellings[i];
        if (spelling->short_name && spelling->value && starts_with(word, spelling->short_name) && word[2]) {
            *value = word + 2 + (word[2] == '=');
            return spelling->short_name;
        }
    }
    const char *equals = strchr(word, '=');
    *value = equals ? equals + 1 : NULL;
    return equals ? arena_strndup(arena, word, (size_t)(equals - word)) : word;
}

/* Reads the flag at `*next` with its value, and moves past them. */
static Status parse_flag(Arguments *arguments, int count, char **words, int *next)
{
    const char *value;
    const char *name = split_flag(arguments->arena, words[(*next)++], &value);
    Flag flag;
    if (find_flag(arguments, name, &flag) != STATUS_OK)
        return STATUS_TROUBLE;
    const Spelling *spelling = &spellings[flag];
    bool needs_value = spelling->value && !spelling->value_optional;
    if (needs_value && !value && *next < count && !starts_with(words[*next], "--"))
        value = words[(*next)++];
    if (value && !spelling->value)
        return wrong_call(arguments->command, NULL, "`%s` takes no value", name);
    if (value ? !*value : needs_value)
        return wrong_call(arguments->command, NULL, "`%s` needs its %s", name, spelling->value);
    if (spelling->value && !spelling->repeats && flag_given(arguments, flag))
        return wrong_call(arguments->command, NULL, "`%s` is given twice", name);
    PUSH(arguments->arena, arguments->values[flag], value);
    return STATUS_OK;
}

static Status check_files(const Arguments *arguments)
{
    const Command *command = arguments->command;
    if (command->operands)
        return STATUS_OK;
    /* `jsl import` may take either in place of its file. */
    bool has_shape = flag_given(arguments, FLAG_SHAPE);
    bool has_cluster = command == &import_command && flag_given(arguments, FLAG_CLUSTER);
    if (has_shape && has_cluster)
        return wrong_call(command, NULL, "give `--shape` or `--cluster`, not both");
    if (has_shape || has_cluster)
        return arguments->files.count ? wrong_call(command, NULL, "give `%s` or a file, not both",
                                                   spellings[has_shape ? FLAG_SHAPE : FLAG_CLUSTER].name)
                                      : STATUS_OK;
    /* What a state keeps can be shown or released with nothing new, and what a live cluster has shown. */
    bool is_live =
        command == &schedule_command && same_text(flag_value(arguments, FLAG_CLUSTER), LIVE_CLUSTER);
    if (!arguments->files.count && !flag_given(arguments, FLAG_STATE) && !is_live)
        return wrong_call(command, NULL, "no file given; `-` is standard input");
    if (arguments->files.count > 1 && !command->many_files)
        return wrong_call(command, NULL, "one file at a time, but both `%s` and `%s` were given",
                          arguments->files.items[0], arguments->files.items[1]);
    int readers = same_text(flag_value(arguments, FLAG_CLUSTER), "-");
    EACH (file, arguments->files)
        readers += same_text(*file, "-");
    return readers > 1 ? wrong_call(command, NULL, "standard input (`-`) can be read only once") : STATUS_OK;
}

/* Of two values for one name the last counts, so that a wrapper's can be overridden. */
static Status read_defines(Arguments *arguments)
{
    arguments->defines = NEW(arguments->arena, Defines);
    arguments->defines->arena = arguments->arena;
    EACH (define, arguments->values[FLAG_DEFINE]) {
        size_t length = strcspn(*define, "=");
        if (!length || !(*define)[length])
            return wrong_call(arguments->command, NULL, "`-D` takes NAME=VALUE, not `%s`", *define);
        map_put(arguments->arena, &arguments->defines->values,
                arena_strndup(arguments->arena, *define, length), *define + length + 1);
    }
    return STATUS_OK;
}

Status arguments_parse(Arguments *arguments, int count, char **words)
{
    bool only_files = false;
    for (int next = 0; next < count;) {
        const char *word = words[next];
        if (only_files || word[0] != '-' || !word[1]) {
            PUSH(arguments->arena, arguments->files, words[next++]);
        } else if (same_text(word, "--")) {
            only_files = true;
            next++;
        } else if (parse_flag(arguments, count, words, &next) != STATUS_OK) {
            return STATUS_TROUBLE;
        }
    }
    return flag_given(arguments, FLAG_HELP) ? STATUS_OK
                                            : worse(check_files(arguments), read_defines(arguments));
}

static void add_flag_help(Text *text, const FlagUse *use)
{
    const Spelling *spelling = &spellings[use->flag];
    Text form = {0};
    if (spelling->short_name)
        text_printf(&form, "%s, ", spelling->short_name);
    text_add(&form, spelling->name);
    if (spelling->value && spelling->value_optional)
        text_printf(&form, "[=%s]", spelling->value);
    else if (spelling->value)
        text_printf(&form, " %s", spelling->value);
    text_printf(text, "  %-18s %s\n", form.data, use->flag == FLAG_HELP ? "show this help" : use->help);
    text_free(&form);
}

static bool takes_target(const Command *command, const Target *target)
{
    if (command == &submit_command)
        return target->bundle;
    return command != &build_command || target->bundle || !target->handlings;
}

/* The shells' completion offers these, so they are just those that the command takes. */
static void add_targets(Text *text, const Command *command)
{
    text_add(text, "\nTargets:\n");
    for (size_t i = 0; target_at(i); i++)
        if (takes_target(command, target_at(i)))
            text_printf(text, "  %-19s%s\n", target_at(i)->name, target_at(i)->summary);
    if (command == &build_command)
        text_add(text, "  rv2                the file's cluster, as Rv2\n"
                       "  rv1                the file's cluster, as Flux's R\n"
                       "  jgf                the file's cluster, as a graph for Fluxion\n");
}

void text_add_help(Text *text, const Command *command)
{
    text_printf(text, "jsl %s: %s\n\nUsage: jsl %s ", command->name, command->summary, command->name);
    if (command->operands)
        text_printf(text, "%s%s[FLAG...]\n", command->operands, *command->operands ? " " : "");
    else
        text_printf(text, "%s [FLAG...]\n\nA FILE of `-` is standard input.\n",
                    command->many_files ? "FILE..." : "FILE");
    text_add(text, "\nFlags:\n");
    bool has_targets = false;
    const FlagUse *use = command->flags;
    do {
        add_flag_help(text, use);
        has_targets |= use->flag == FLAG_TO;
    } while (use++->flag != FLAG_HELP);
    if (has_targets)
        add_targets(text, command);
    text_printf(text, "\nExamples:\n%s", command->examples);
}
