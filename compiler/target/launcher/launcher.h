/*
 * The launcher: the shell code that starts a task, with its variables, files, directory and streams. Every
 * system that ships a script writes it with these, and adds a prologue that says where the task finds itself.
 * The code may call the functions of library.sh, and all its own names start with `jsl_`.
 */
#ifndef JSL_TARGET_LAUNCHER_H
#define JSL_TARGET_LAUNCHER_H

#include "compiler/ir/layout.h"
#include "compiler/lower/emitter.h"
#include "compiler/target/launcher/shell.h"
#include "compiler/target/launcher/software.h"

extern const char launcher_library[];

typedef struct {
    Arena *arena;
    Shell shell;
    const Job *job;
    const Layout *layout;
    const char *node_cores; /* an arithmetic expression: how many cores the job has on this node */
    const char *env;        /* what replaces the shell with env */
    const char *clean_env;  /* the same under `inherit-env false`, or NULL if the system has seen to that */
    bool has_job_variables; /* the system has set the `env` of the job and its batches */
    const bool *gpus_are_bound; /* by kind: the system shows each task only its own; or NULL */
    ContainerUse container_use;
} Launcher;

/* Refuses a job that is too large to be placed by a script. True if it is not. */
bool launcher_check(const Emitter *emitter, const Job *job, const Layout *layout);

/*
 * These append the lines of a function, which replace the shell with the command. The prologue has exported
 * the JSL_* variables but for JSL_CORES. A batch's tasks run the function's arguments, as they are
 * $JSL_LAUNCH's.
 */
void launcher_add_tasks(const Launcher *launcher, Text *out);
/* For a batch's script. It sets the ranks itself. */
void launcher_add_script(const Launcher *launcher, Text *out);
/* For either, where the system knows the task's kind and has given it its share. */
void launcher_add_task(const Launcher *launcher, const Task *task, bool is_script, Text *out);
/* For the command of `ready`, which has the job's environment. */
void launcher_add_probe(const Launcher *launcher, Strings command, Text *out);

/* Lines that write the job's files into $JSL_FILES, and return from their function if that fails. */
void launcher_add_files(const Launcher *launcher, Text *out);
void launcher_add_file(const Launcher *launcher, const EmbeddedFile *file, Text *out);
/* Likewise for entering its directory and opening `stdout` and `stderr`, where these are not NULL. */
typedef struct {
    const char *output, *error;
    bool appends;    /* others write there too, so the files are not emptied */
    bool is_retried; /* nor are they once the system has set jsl_is_again */
} OutputFiles;

void launcher_add_outputs(const Launcher *launcher, OutputFiles files, Text *out);
/* A stream's path as one word. */
void launcher_add_path(const Launcher *launcher, const char *pattern, Text *out);

/* ---- What `jsl run` shares ---- */

/* The job's `env` over that of its batches, unless it says `inherit-env false`, and the task's over those. */
typedef struct {
    Environment changes;
    bool is_clean; /* they start from nothing */
} Variables;

/* Either may be NULL. */
Variables merge_variables(Arena *arena, const Job *job, const Task *task);
/* The name of the embedded file that stands for the first word of the command, or NULL. */
const char *task_script(const Task *task);
/* The parts of a stream's path around each {{id}}, with {{name}} filled in. */
Strings stream_path_parts(Arena *arena, const Job *job, const char *pattern);

/* The job, with its shell scripts made to outlive the `signal` that is meant for their programs. */
Job *with_shielded_scripts(Arena *arena, const Job *job);

typedef enum {
    SIGNAL_TO_COMMAND,  /* a batch's command that is no shell script, and so may handle the signal itself */
    SIGNAL_TO_TRAP,     /* it has a trap for it: the programs that it runs get only what it passes on */
    SIGNAL_TO_PROGRAMS, /* a shell script with no such trap, or a job's tasks: the whole process group */
} SignalRoute;

/* Ask before shielding. */
SignalRoute signal_route(const Job *job);
/* Whether the word stands in the job's first command, or in its script. */
bool command_mentions(const Job *job, const char *word);

#endif
