#include "compiler/site/call.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "runtime/formats/error.h"

enum { DEFAULT_SECONDS = 20, MAX_OUTPUT_BYTES = 1 << 30, MAX_QUOTED_BYTES = 240 };

typedef struct {
    pid_t process; /* 0 unless it is running */
    Text streams[2];
} Child;

typedef struct {
    Arena *arena;
    Call *calls;
    Child *children;
    struct pollfd *pipes; /* two for each child; -1 once closed */
    size_t count;
    ClusterError *error;
} Batch;

bool is_on_path(Arena *arena, const char *program)
{
    const char *path = getenv("PATH");
    for (char *rest = arena_strdup(arena, path ? path : ""); rest;) {
        const char *folder = strsep(&rest, ":");
        if (access(arena_printf(arena, "%s/%s", *folder ? folder : ".", program), X_OK) == 0)
            return true;
    }
    return false;
}

static bool read_timeout(double *seconds, ClusterError *error)
{
    const char *text = getenv("JSL_TIMEOUT");
    char *end = NULL;
    *seconds = text && *text ? strtod(text, &end) : DEFAULT_SECONDS;
    return (*seconds > 0 && !(end && *end)) ||
           cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                        "JSL_TIMEOUT must be a number of seconds above 0, not `%s`", text);
}

static const char *joined(Arena *arena, const char *const *words)
{
    Text text = {0};
    for (; *words; words++)
        text_printf(&text, "%s%s", text.length ? " " : "", *words);
    return text_finish(&text, arena);
}

static char *const *environment_of(Arena *arena, const Call *call)
{
    VECTOR(char *) kept = {0};
    for (char **variable = environ; variable && *variable; variable++) {
        const char *const *prefix = call->without;
        while (prefix && *prefix && !starts_with(*variable, *prefix))
            prefix++;
        if (!prefix || !*prefix)
            PUSH(arena, kept, *variable);
    }
    PUSH(arena, kept, (char *)call->with);
    PUSH(arena, kept, NULL);
    return kept.items;
}

/*
 * Starts the leader of a new process group, which kills the group when `*lifeline` is closed. So a wrapper's
 * own children end too, even if this process is killed.
 */
static pid_t start_group(int *lifeline)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t leader = fork();
    if (leader == 0) {
        close(ends[1]);
        if (setpgid(0, 0) == 0 && TEMP_FAILURE_RETRY(read(ends[0], &(char){0}, 1)) <= 0)
            kill(0, SIGKILL);
        _exit(1);
    }
    close(ends[0]);
    *lifeline = ends[1];
    if (leader > 0)
        setpgid(leader, leader);
    return leader;
}

/* Returns an errno, or 0. */
static int spawn(Batch *batch, size_t index, pid_t group, const int streams[2])
{
    const Call *call = &batch->calls[index];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    must_have_memory(!posix_spawn_file_actions_init(&actions) && !posix_spawnattr_init(&attributes) &&
                     !posix_spawn_file_actions_adddup2(&actions, streams[0], STDOUT_FILENO) &&
                     !posix_spawn_file_actions_adddup2(&actions, streams[1], STDERR_FILENO) &&
                     !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    pid_t process;
    int failure = posix_spawnp(&process, call->words[0], &actions, &attributes, (char *const *)call->words,
                               environment_of(batch->arena, call));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    batch->children[index].process = failure ? 0 : process;
    return failure;
}

static bool start(Batch *batch, size_t index, pid_t group)
{
    const char *program = batch->calls[index].words[0];
    int streams[2] = {-1, -1}, failure = 0;
    for (size_t i = 0; i < 2 && !failure; i++) {
        int ends[2] = {-1, -1};
        failure = pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0 ? errno : 0;
        batch->pipes[2 * index + i].fd = ends[0];
        streams[i] = ends[1];
    }
    failure = failure ? failure : spawn(batch, index, group, streams);
    for (size_t i = 0; i < 2; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    if (failure == ENOENT && !is_on_path(batch->arena, program))
        return cluster_fail(batch->error, CLUSTER_UNREADABLE, NOWHERE, "`%s` is not on PATH", program);
    return !failure || cluster_fail(batch->error, CLUSTER_UNREADABLE, NOWHERE, "cannot run `%s`: %s", program,
                                    strerror(failure));
}

static void close_pipe(struct pollfd *pipe)
{
    if (pipe->fd >= 0)
        close(pipe->fd);
    pipe->fd = -1;
}

static void drain(struct pollfd *pipe, Text *text)
{
    char block[65536];
    ssize_t got = -1;
    while (pipe->fd >= 0 && text->length <= MAX_OUTPUT_BYTES &&
           (got = read(pipe->fd, block, sizeof block)) > 0)
        text_add_bytes(text, block, (size_t)got);
    if (got == 0)
        close_pipe(pipe);
}

/* A call ends with its process, since something that it left running may hold its pipes open. */
static void attend(Batch *batch, size_t index)
{
    Child *child = &batch->children[index];
    int outcome = 0;
    if (waitpid(child->process, &outcome, WNOHANG) != 0) {
        batch->calls[index].status = WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
        child->process = 0;
    }
    for (size_t i = 0; i < 2; i++) {
        drain(&batch->pipes[2 * index + i], &child->streams[i]);
        if (!child->process)
            close_pipe(&batch->pipes[2 * index + i]);
        if (child->streams[i].length > MAX_OUTPUT_BYTES)
            cluster_fail(batch->error, CLUSTER_UNREADABLE, NOWHERE, "`%s` printed more than 1 GiB",
                         batch->calls[index].name);
    }
}

/* Returns one that is still running, or NULL. */
static const Call *await(Batch *batch, double seconds)
{
    for (double deadline = clock_seconds() + seconds;;) {
        const Call *running = NULL;
        bool is_ending = false;
        for (size_t i = batch->count; i-- > 0;) {
            if (batch->children[i].process)
                attend(batch, i);
            running = batch->children[i].process ? &batch->calls[i] : running;
            is_ending |= batch->children[i].process && batch->pipes[2 * i].fd < 0;
        }
        if (!running || !cluster_ok(batch->error) || clock_seconds() >= deadline)
            return running;
        poll(batch->pipes, 2 * batch->count, is_ending ? 1 : 50);
    }
}

static void finish(Batch *batch, size_t index)
{
    Child *child = &batch->children[index];
    Call *call = &batch->calls[index];
    if (child->process && kill(child->process, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(child->process, NULL, 0));
    for (size_t i = 0; i < 2; i++) {
        close_pipe(&batch->pipes[2 * index + i]);
        arena_defer(batch->arena, free, child->streams[i].data);
    }
    call->output = text_string(&child->streams[0]);
    call->output_size = child->streams[0].length;
    call->complaint = text_string(&child->streams[1]);
}

/* "WHAT: its last lines, as one". The cause comes after any warnings and any traceback. */
static bool fail_quoting(ClusterError *error, const char *what, const char *said)
{
    Text quote = {0};
    size_t length = strlen(said);
    const char *at = said + (length > MAX_QUOTED_BYTES ? length - MAX_QUOTED_BYTES : 0);
    const char *next_line = at > said ? strchrnul(at, '\n') : at;
    at = next_line[strspn(next_line, " \t\r\n")] ? next_line : at;
    for (; *(at += strspn(at, " \t\r\n")); at += length) {
        length = strcspn(at, "\r\n");
        text_printf(&quote, "%s%.*s", quote.length ? "; " : ": ", (int)length, at);
    }
    cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "%s%s", what, text_string(&quote));
    text_free(&quote);
    return false;
}

bool calls_run(Arena *arena, Call *calls, size_t count, ClusterError *error)
{
    *error = (ClusterError){0};
    double seconds;
    if (!read_timeout(&seconds, error))
        return false;
    Batch batch = {arena,
                   calls,
                   arena_alloc(arena, count * sizeof(Child)),
                   arena_alloc(arena, 2 * count * sizeof(struct pollfd)),
                   count,
                   error};
    for (size_t i = 0; i < count; i++) {
        calls[i].name = calls[i].name ? calls[i].name : joined(arena, calls[i].words);
        batch.pipes[2 * i] = batch.pipes[2 * i + 1] = (struct pollfd){.fd = -1, .events = POLLIN};
    }
    int lifeline = -1;
    pid_t group = start_group(&lifeline);
    if (group < 0)
        cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "cannot start a process: %s", strerror(errno));
    for (size_t i = 0; i < count && cluster_ok(error); i++)
        start(&batch, i, group);
    const Call *slow = cluster_ok(error) ? await(&batch, seconds) : NULL;
    if (group > 0 && kill(-group, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(group, NULL, 0));
    if (lifeline >= 0)
        close(lifeline);
    for (size_t i = 0; i < count; i++)
        finish(&batch, i);
    if (slow)
        fail_quoting(error,
                     arena_printf(arena,
                                  "`%s` did not answer within %g s (JSL_TIMEOUT sets how long to wait)",
                                  slow->name, seconds),
                     slow->complaint);
    return cluster_ok(error);
}

bool call_succeeded(const Call *call, ClusterError *error)
{
    if (!call->status)
        return true;
    char what[128];
    snprintf(what, sizeof what, "`%.80s` failed with status %d", call->name, call->status);
    /* scontrol makes some of its complaints on standard output. */
    return fail_quoting(error, what, *call->complaint ? call->complaint : call->output);
}
