/* The list is of strings that end in a NUL: the `pmi`; the words that go before the command, and an empty
 * one; then for each task its CPUs, its variables, and an empty one. */
#include "compiler/target/local/launch.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { WRONG_CALL = 2, KILLED_BY_SIGNAL = 128 };

static void add_strings(Text *text, const Strings *strings)
{
    EACH (string, *strings)
        text_add_bytes(text, *string, strlen(*string) + 1);
    text_add_char(text, '\0');
}

void text_add_launch_tasks(Text *text, const char *pmi, const Strings *starter, const Processes *tasks)
{
    text_add(text, pmi ? pmi : "");
    text_add_char(text, '\0');
    add_strings(text, starter);
    EACH (task, *tasks) {
        text_add_bytes(text, task->cpus, strlen(task->cpus) + 1);
        add_strings(text, &task->variables);
    }
}

/* NULL at the end. */
static const char *read_string(Arena *arena, FILE *file)
{
    char *string = NULL;
    size_t capacity = 0;
    const char *kept = getdelim(&string, &capacity, '\0', file) > 0 ? arena_strdup(arena, string) : NULL;
    free(string);
    return kept;
}

static Strings read_strings(Arena *arena, FILE *file)
{
    Strings strings = {0};
    for (const char *string; (string = read_string(arena, file)) && *string;)
        PUSH(arena, strings, string);
    return strings;
}

static Processes read_tasks(Arena *arena, FILE *file, Strings given)
{
    Strings command = read_strings(arena, file);
    EACH (word, given)
        PUSH(arena, command, *word);
    Processes tasks = {0};
    for (const char *cpus; (cpus = read_string(arena, file));)
        PUSH(arena, tasks,
             (Process){.command = command, .variables = read_strings(arena, file), .cpus = cpus});
    return tasks;
}

bool is_launcher(const char *program)
{
    return same_text(strrchr(program, '/'), "/" LAUNCHER_NAME);
}

static int launch(Arena *arena, const char *launcher, Strings command)
{
    int folder_length = (int)(strlen(launcher) - strlen(LAUNCHER_NAME));
    const char *path = arena_printf(arena, "%.*s" LAUNCHER_TASKS, folder_length, launcher);
    FILE *file = fopen(path, "re");
    if (!file) {
        fprintf(stderr, "jsl: cannot read %s: %s\n", path, strerror(errno));
        return WRONG_CALL;
    }
    const char *pmi = read_string(arena, file);
    Supervision supervision = {.arena = arena,
                               .tasks = read_tasks(arena, file, command),
                               .deadline = INFINITY,
                               .pmi = pmi_kind(pmi && *pmi ? pmi : NULL),
                               .folder = arena_strndup(arena, launcher, (size_t)folder_length - 1)};
    fclose(file);
    Ending ending = supervise(&supervision);
    if (ending.kind == ENDING_MPI_FAILED) {
        fprintf(stderr, "jsl: %s\n", ending.mpi.text);
        return (uint8_t)ending.mpi.code ? (uint8_t)ending.mpi.code : 1;
    }
    if (ending.kind != ENDING_TASK_FAILED)
        return ending.kind != ENDING_SUCCESS;
    return WIFEXITED(ending.status) ? WEXITSTATUS(ending.status) : KILLED_BY_SIGNAL + WTERMSIG(ending.status);
}

int launcher_main(int count, char **words)
{
    if (count < 2) {
        fputs("Usage: $JSL_LAUNCH PROGRAM [ARGUMENT...]\n", stderr);
        return WRONG_CALL;
    }
    Arena arena = {0};
    int status =
        launch(&arena, words[0], (Strings){.items = (const char **)words + 1, .count = (uint32_t)count - 1});
    arena_free(&arena);
    return status;
}
