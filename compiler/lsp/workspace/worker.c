#include "compiler/lsp/workspace/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BACKGROUND_NICENESS = 5 };

_Noreturn static void work_and_exit(int descriptor, json_t *(*work)(void *context), void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    Text text = {0};
    text_add_json(&text, work(context), JSON_ONE_LINE);
    FILE *stream = fdopen(descriptor, "w");
    _exit(!stream || fwrite(text.data, 1, text.length, stream) != text.length || fflush(stream) != 0);
}

/* A killed worker takes a while to give back its memory, and typing must not wait for that. */
static void bury_the_dead(void)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

bool worker_start(Worker *worker, json_t *(*work)(void *context), void *context)
{
    int ends[2];
    worker_stop(worker);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t process = fork();
    if (process == 0)
        work_and_exit(ends[1], work, context);
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        return false;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *worker = (Worker){process, ends[0], {0}};
    return true;
}

bool worker_finished(Worker *worker, json_t **answer)
{
    char block[65536];
    ssize_t got = -1;
    while (worker->process && (got = read(worker->descriptor, block, sizeof block)) > 0)
        text_add_bytes(&worker->answer, block, (size_t)got);
    if (!worker->process || (got < 0 && (errno == EAGAIN || errno == EINTR)))
        return false;
    *answer = json_loadb(text_string(&worker->answer), worker->answer.length, JSON_ALLOW_NUL, NULL);
    worker_stop(worker);
    return true;
}

void worker_stop(Worker *worker)
{
    if (!worker->process)
        return;
    /* One that was buried along with others has given up its number. */
    if (waitpid(worker->process, NULL, WNOHANG) == 0)
        kill(worker->process, SIGKILL);
    close(worker->descriptor);
    text_free(&worker->answer);
    *worker = (Worker){0};
    bury_the_dead();
}
