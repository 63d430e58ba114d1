/* jsl serve: becomes the scheduler of the Flux instance that it runs in. */
#include "runtime/flux/libflux/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/cli/cluster.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/placement.h"

/* Lets go of the caller's terminal and pipes, and then lets the caller go. */
static void detach(void *context)
{
    const int *to_caller = context;
    int nothing = open("/dev/null", O_RDWR);
    setsid();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nothing, stream);
    if (nothing > STDERR_FILENO)
        close(nothing);
    if (write(*to_caller, "", 1) == 1)
        close(*to_caller);
}

static void announce(void *context)
{
    (void)context;
    show_line("jsl is scheduling this Flux instance; Ctrl-C puts the earlier scheduler back");
}

static void show_warning(void *context, const char *message)
{
    (void)context;
    Arena scratch = {0};
    show_line(arena_printf(&scratch, "jsl: warning: %s", message));
    arena_free(&scratch);
}

static Status serve(const ServeOptions *options)
{
    jslm_error error;
    /* Lack of memory must deny one job, and not end the scheduler. */
    json_set_alloc_funcs(malloc, free);
    return flux_serve(options, &error) == JSLM_OK ? STATUS_OK : trouble("%s", error.message);
}

/* The child has said why, if it ends before it is scheduling. */
static Status await_child(pid_t child, int from_child)
{
    char sign;
    if (read(from_child, &sign, 1) == 1) {
        Output output = standard_output();
        text_printf(&output.pending, "%d\n", (int)child);
        return output_close(&output);
    }
    int ending = 0;
    if (waitpid(child, &ending, 0) == child && WIFEXITED(ending) && WEXITSTATUS(ending))
        return STATUS_TROUBLE;
    return trouble("the scheduler ended before it began to schedule");
}

static Status serve_detached(ServeOptions options)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return trouble("cannot start a process: %s", strerror(errno));
    close(ends[child ? 1 : 0]);
    options.ready = detach;
    options.context = &ends[1];
    return child ? await_child(child, ends[0]) : serve(&options);
}

static Status run_serve(const Arguments *arguments)
{
    if (arguments->files.count)
        return wrong_call(arguments->command, NULL, "`jsl serve` takes no file but that of `--cluster`");
    const char *path = flag_value(arguments, FLAG_CLUSTER);
    ClusterChoice choice = {.arguments = arguments};
    Status status = read_policy(arguments, &(jslm_policy){0});
    if (status == STATUS_OK && path)
        status = cluster_read(&choice, path, NULL);
    if (status != STATUS_OK)
        return status;
    ServeOptions options = {choice.cluster, flag_value(arguments, FLAG_POLICY), announce, show_warning, NULL};
    return flag_given(arguments, FLAG_DETACH) ? serve_detached(options) : serve(&options);
}

const Command serve_command = {
    .name = "serve",
    .summary = "become the scheduler of the Flux instance that this runs in",
    .operands = "",
    .flags =
        (const FlagUse[]){
            {FLAG_CLUSTER, "a file that says what the hosts have; by default they are asked"},
            {FLAG_POLICY, "what to prefer: low (the default), high, best-fit, attr:NAME or attr:-NAME"},
            {FLAG_DETACH, "return once it is scheduling, and print the id of its process"},
            {FLAG_DEFINE, "set a `param` of the cluster's file; may be repeated"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl serve --detach    # inside `flux start` or `flux alloc`\n"
                "  jsl serve --cluster site.jsl --policy best-fit\n",
    .run = run_serve,
};
