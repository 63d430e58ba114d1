/* The commands of `jsl`, their flags, and what a command line comes to. */
#ifndef JSL_CLI_COMMAND_H
#define JSL_CLI_COMMAND_H

#include "compiler/eval/values/defines.h"
#include "runtime/util/version.h"

/* Exit statuses. Of two, the larger is the one to give. */
typedef enum {
    STATUS_OK,
    STATUS_BAD_INPUT, /* also a job that can never fit, or is undecided */
    STATUS_TROUBLE,   /* a wrong call, or a failure to read or write */
} Status;

typedef enum {
    FLAG_HELP, /* every command has it; it also ends a command's list of flags */
    FLAG_TO,
    FLAG_STRICT,
    FLAG_LOSSY,
    FLAG_JOB,
    FLAG_OUTPUT,
    FLAG_YAML,
    FLAG_JSON,
    FLAG_CLUSTER,
    FLAG_REPEAT,
    FLAG_BUDGET,
    FLAG_POLICY,
    FLAG_STATS,
    FLAG_DEFINE,
    FLAG_DENY_WARNINGS,
    FLAG_CHECK,
    FLAG_FIX,
    FLAG_FORMAT,
    FLAG_RESERVE,
    FLAG_RESERVATION,
    FLAG_NOW,
    FLAG_USER,
    FLAG_STATE,
    FLAG_RELEASE,
    FLAG_RESIZE,
    FLAG_HTML,
    FLAG_ACCOUNTING,
    FLAG_DRY_RUN,
    FLAG_WAIT,
    FLAG_NO_CHECK,
    FLAG_OVERSUBSCRIBE,
    FLAG_SHAPE,
    FLAG_STDIO,
    FLAG_DETACH,
    FLAG_RESUME,
    FLAG_FOLLOW,
    FLAG_COUNT
} Flag;

typedef struct {
    Flag flag;
    const char *help;
} FlagUse;

typedef struct Command Command;

typedef struct {
    const Command *command;
    Arena *arena; /* lasts for the command */
    Strings files;
    Defines *defines;           /* from -D */
    Strings values[FLAG_COUNT]; /* one for each time a flag was given; NULL if it came with no value */
} Arguments;

struct Command {
    const char *name, *summary;
    bool many_files;
    const char *operands; /* for the usage line of a command that takes words, not files, and checks them */
    const FlagUse *flags;
    const char *examples;
    Status (*run)(const Arguments *arguments);
};

extern const Command build_command, check_command, match_command, run_command, submit_command,
    schedule_command;
extern const Command cancel_command, explain_command, fmt_command, import_command, lsp_command, serve_command;
extern const Command status_command, logs_command;

/* Reads the words after the command's name. Flags may stand before, between and after the files. */
Status arguments_parse(Arguments *arguments, int count, char **words);
bool flag_given(const Arguments *arguments, Flag flag);
const char *flag_value(const Arguments *arguments, Flag flag); /* or NULL */
/* Leaves `number` alone if the flag was not given; complains unless it is a whole number of at least 1. */
Status flag_number(const Arguments *arguments, Flag flag, uint64_t *number);

void text_add_help(Text *text, const Command *command);

#endif
