#include "compiler/lsp/workspace/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BACKGROUND_NICENESS = 5 };

pid_t worker_fork(void)
{
    pid_t parent = getpid(), process = fork();
    if (process == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return process;
}

static void leave_the_editor(void)
{
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0)
        _exit(1);
    close(nothing);
}

bool worker_answer(int descriptor, const json_t *answer)
{
    Text text = {0};
    if (answer)
        text_add_json(&text, answer, JSON_ONE_LINE);
    FILE *stream = fdopen(descriptor, "w");
    bool is_written = stream && fwrite(text_string(&text), 1, text.length, stream) == text.length;
    text_free(&text);
    return stream && fclose(stream) == 0 && is_written;
}

/* A killed worker takes a while to give back its memory, and typing must not wait for that. */
void bury_the_dead(void)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

pid_t worker_split(Worker *worker, int *answer_descriptor)
{
    int ends[2];
    worker_stop(worker);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t process = worker_fork();
    if (process <= 0)
        close(ends[0]);
    if (process == 0) {
        leave_the_editor();
        *answer_descriptor = ends[1];
        return 0;
    }
    close(ends[1]);
    if (process > 0) {
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        *worker = (Worker){.process = process, .descriptor = ends[0]};
    }
    return process;
}

bool worker_start(Worker *worker, json_t *(*work)(void *context), void *context)
{
    int descriptor;
    pid_t process = worker_split(worker, &descriptor);
    if (process == 0)
        _exit(!worker_answer(descriptor, work(context)));
    return process > 0;
}

bool worker_answered(Worker *worker, json_t **answer)
{
    char block[65536];
    ssize_t got = -1;
    while (worker->process && (got = read(worker->descriptor, block, sizeof block)) > 0)
        text_add_bytes(&worker->answer, block, (size_t)got);
    if (!worker->process || (got < 0 && (errno == EAGAIN || errno == EINTR)))
        return false;
    *answer = json_loadb(text_string(&worker->answer), worker->answer.length,
                         JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
    return true;
}

bool worker_finished(Worker *worker, json_t **answer)
{
    if (!worker_answered(worker, answer))
        return false;
    worker_stop(worker);
    return true;
}

void worker_stop(Worker *worker)
{
    if (!worker->process)
        return;
    if (worker->keeper)
        send(worker->keeper, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    else if (waitpid(worker->process, NULL, WNOHANG) == 0) /* one that was buried has given up its number */
        kill(worker->process, SIGKILL);
    close(worker->descriptor);
    text_free(&worker->answer);
    *worker = (Worker){0};
    bury_the_dead();
}
