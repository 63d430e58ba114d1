/* A supervisor blocks every signal and waits for them, so it has no handlers. Each task leads a process
 * group. */
#include "compiler/target/local/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "jslmatch.h"

enum { GRACE_SECONDS = 3, LONGEST_SLEEP_SECONDS = 3600, CANNOT_START = 126, NOT_FOUND = 127 };
#define KILL_INTERVAL_SECONDS 0.02

typedef struct {
    Supervision *supervision;
    VECTOR(pid_t) tasks; /* by rank; 0 once it has ended */
    uint32_t running;
    Ending ending;
    World *world; /* or NULL */
    int signals;  /* readable while one is pending */
} Supervisor;

void apply_variables(const Strings *variables)
{
    EACH (variable, *variables) {
        if (strchr(*variable, '='))
            putenv((char *)*variable);
        else
            unsetenv(*variable);
    }
}

/* If the CPUs have gone offline since they were counted, the task runs unbound. */
static void bind_to(const char *cpus)
{
    jslm_idset ids = {0};
    if (jslm_idset_parse(cpus, &ids, NULL) != JSLM_OK || !ids.range_count)
        return;
    size_t count = ids.ranges[ids.range_count - 1].last + 1, size = CPU_ALLOC_SIZE(count);
    cpu_set_t *set = memset(checked_realloc(NULL, size), 0, size);
    for (uint32_t cpu = 0; cpu < count; cpu++)
        if (jslm_idset_contains(&ids, cpu))
            CPU_SET_S(cpu, size, set);
    sched_setaffinity(0, size, set);
    free(set);
    jslm_idset_free(&ids);
}

static _Noreturn void give_up(const char *verb, const char *object)
{
    int cause = errno;
    dprintf(STDERR_FILENO, "jsl: cannot %s %s: %s\n", verb, object, strerror(cause));
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_START);
}

static void read_from(const char *path)
{
    int file = open(path, O_RDONLY);
    if (file < 0 || dup2(file, STDIN_FILENO) < 0)
        give_up("read", path);
    if (file != STDIN_FILENO)
        close(file);
}

static _Noreturn void become_task(const Supervisor *supervisor, uint32_t rank)
{
    const Supervision *supervision = supervisor->supervision;
    const Process *task = &supervision->tasks.items[rank];
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (supervision->input || rank > 0)
        read_from(supervision->input ? supervision->input : "/dev/null");
    bind_to(task->cpus);
    apply_variables(&task->variables);
    world_enter(supervisor->world, rank);
    Strings words = {0};
    EACH (word, task->command)
        PUSH(supervision->arena, words, *word);
    PUSH(supervision->arena, words, NULL);
    execvp(task->command.items[0], (char *const *)words.items);
    give_up("run", task->command.items[0]);
}

static void conclude(Supervisor *supervisor, Ending ending)
{
    if (supervisor->ending.kind == ENDING_UNKNOWN)
        supervisor->ending = ending;
}

static Ending task_failure(uint32_t rank, int status)
{
    return (Ending){.kind = ENDING_TASK_FAILED, .rank = rank, .status = status};
}

static void serve_world(Supervisor *supervisor)
{
    world_serve(supervisor->world);
    const News *failure = world_failure(supervisor->world);
    if (failure)
        conclude(supervisor, (Ending){.kind = ENDING_MPI_FAILED, .mpi = *failure});
}

static void open_world(Supervisor *supervisor)
{
    const Supervision *supervision = supervisor->supervision;
    VECTOR(uint32_t) apps = {0};
    EACH (task, supervision->tasks)
        PUSH(supervision->arena, apps, task->app);
    supervisor->world =
        world_open(supervision->arena, supervision->pmi, apps.count, apps.items, supervision->folder);
}

static void close_world(Supervisor *supervisor)
{
    world_close(supervisor->world);
    supervisor->world = NULL;
}

/* What it said before it ended is heard first: an abort explains more than a status. */
static void end_task(Supervisor *supervisor, uint32_t rank, int status)
{
    supervisor->tasks.items[rank] = 0;
    supervisor->running--;
    serve_world(supervisor);
    if (status)
        conclude(supervisor, task_failure(rank, status));
    else
        world_note_success(supervisor->world, rank);
    serve_world(supervisor);
    if (!supervisor->running)
        close_world(supervisor);
}

/*
 * A lone task may borrow our memory until it runs its command, which spares a copy of the page tables: the
 * variables that it sets harm no other. We are suspended meanwhile, so it must not wait for a FIFO.
 */
static pid_t start_task(const Supervisor *supervisor, uint32_t rank)
{
    const Supervision *supervision = supervisor->supervision;
    bool borrows = supervision->tasks.count == 1 && !supervisor->world &&
                   (!supervision->input || same_text(supervision->input, "/dev/null"));
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t task = borrows ? vfork() : fork();
    if (task == 0)
        become_task(supervisor, rank);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return task;
}

static void start_tasks(Supervisor *supervisor)
{
    const Supervision *supervision = supervisor->supervision;
    for (uint32_t rank = 0; rank < supervision->tasks.count; rank++) {
        pid_t task = world_prepare(supervisor->world, rank) ? start_task(supervisor, rank) : -1;
        if (task < 0) {
            dprintf(STDERR_FILENO, "jsl: cannot start a process: %s\n", strerror(errno));
            conclude(supervisor, task_failure(rank, W_EXITCODE(CANNOT_START, 0)));
            return;
        }
        setpgid(task, task); /* on both sides, as either may come first */
        PUSH(supervision->arena, supervisor->tasks, task);
        supervisor->running++;
    }
}

/* Returns whether anything is left that is ours to end. */
static bool reap(Supervisor *supervisor)
{
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
        EACH (task, supervisor->tasks)
            if (*task == ended)
                end_task(supervisor, (uint32_t)(task - supervisor->tasks.items), status);
    return supervisor->supervision->adopts ? ended == 0 : supervisor->running > 0;
}

/* The signal that came first, or -1. It returns early too once it has served the tasks' world. */
static int await_signal(Supervisor *supervisor, double until)
{
    sigset_t all;
    sigfillset(&all);
    double seconds = fmin(fmax(until - clock_seconds(), 0), LONGEST_SLEEP_SECONDS);
    struct timespec patience = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    if (!supervisor->world)
        return sigtimedwait(&all, NULL, &patience);
    struct pollfd events[] = {{supervisor->signals, POLLIN, 0},
                              {world_descriptor(supervisor->world), POLLIN, 0}};
    ppoll(events, LENGTH_OF(events), &patience, NULL);
    serve_world(supervisor);
    return sigtimedwait(&all, NULL, &(struct timespec){0});
}

static void signal_tasks(const Supervisor *supervisor, int signal_number, bool spares_programs)
{
    EACH (task, supervisor->tasks)
        if (*task)
            kill(spares_programs ? *task : -*task, signal_number);
}

/* Sends the signals that are due, and returns the time of the next. */
static double ring_alarms(Supervisor *supervisor)
{
    double next = INFINITY;
    EACH (alarm, supervisor->supervision->alarms) {
        if (alarm->time <= clock_seconds()) {
            signal_tasks(supervisor, alarm->signal_number, alarm->spares_programs);
            alarm->time = INFINITY;
        }
        next = fmin(next, alarm->time);
    }
    return next;
}

static void watch(Supervisor *supervisor)
{
    double deadline = supervisor->supervision->deadline;
    while (supervisor->ending.kind == ENDING_UNKNOWN) {
        int number = await_signal(supervisor, fmin(ring_alarms(supervisor), deadline));
        if (number == STOP_SIGNAL)
            conclude(supervisor, (Ending){.kind = ENDING_STOPPED});
        else if (number > 0 && number != SIGCHLD)
            signal_tasks(supervisor, number, false);
        reap(supervisor);
        if (!supervisor->running)
            conclude(supervisor, (Ending){.kind = ENDING_SUCCESS});
        if (clock_seconds() >= deadline)
            conclude(supervisor, (Ending){.kind = ENDING_TIMEOUT});
    }
}

static void signal_everything(const Supervisor *supervisor, int signal_number)
{
    if (supervisor->supervision->adopts)
        signal_descendants(signal_number);
    else
        signal_tasks(supervisor, signal_number, false);
}

/* Asks, then insists. What outlasts that too belongs to another user or is stuck in the kernel. */
static void end_the_rest(Supervisor *supervisor)
{
    if (!reap(supervisor))
        return;
    signal_everything(supervisor, SIGTERM);
    double patience = clock_seconds() + GRACE_SECONDS;
    while (reap(supervisor) && clock_seconds() < patience)
        await_signal(supervisor, patience);
    patience += GRACE_SECONDS;
    while (reap(supervisor) && clock_seconds() < patience) {
        signal_everything(supervisor, SIGKILL);
        await_signal(supervisor, clock_seconds() + KILL_INTERVAL_SECONDS);
    }
}

Ending supervise(Supervision *supervision)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    if (supervision->adopts)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    Supervisor supervisor = {.supervision = supervision, .signals = signalfd(-1, &all, SFD_CLOEXEC)};
    if (supervisor.signals < 0) {
        dprintf(STDERR_FILENO, "jsl: cannot watch for signals: %s\n", strerror(errno));
        return task_failure(0, W_EXITCODE(CANNOT_START, 0));
    }
    open_world(&supervisor);
    start_tasks(&supervisor);
    if (!supervisor.running)
        conclude(&supervisor, (Ending){.kind = ENDING_SUCCESS});
    watch(&supervisor);
    end_the_rest(&supervisor);
    close_world(&supervisor);
    close(supervisor.signals);
    return supervisor.ending;
}
