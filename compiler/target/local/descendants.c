/* Finds what a process has started, through /proc: groups and sessions can be left, but ancestry cannot. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/target/local/process.h"

typedef struct {
    pid_t process, parent;
} Kinship;

typedef VECTOR(Kinship) Kinships;

/* 0 if it has gone. */
static pid_t parent_of(pid_t process)
{
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    /* "PID (NAME) S PARENT", where the name may hold anything. */
    const char *name_end = strrchr(line, ')');
    return name_end && strlen(name_end) > strlen(") S ") ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10)
                                                         : 0;
}

static Kinships list_processes(Arena *arena)
{
    Kinships all = {0};
    DIR *folder = opendir("/proc");
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0)
            PUSH(arena, all, (Kinship){process, parent_of(process)});
    }
    closedir(folder);
    return all;
}

static void signal_children(Kinships *all, pid_t parent, int signal_number)
{
    EACH (one, *all) {
        if (one->parent != parent)
            continue;
        one->parent = 0; /* the list is no snapshot, so it could hold a loop */
        kill(one->process, signal_number);
        signal_children(all, one->process, signal_number);
    }
}

void signal_descendants(int signal_number)
{
    Arena arena = {0};
    Kinships all = list_processes(&arena);
    signal_children(&all, getpid(), signal_number);
    arena_free(&arena);
}
