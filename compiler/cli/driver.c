#include "compiler/cli/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/cli/message.h"
#include "compiler/cli/records/progress.h"

static volatile sig_atomic_t driver_process;

static void pass_on(int signal_number)
{
    kill(driver_process, signal_number);
}

static void read_driver(const int ends[2], Text *captured, const Record *watched)
{
    char block[16384];
    close(ends[1]);
    if (watched)
        follow_driver(watched, driver_process, ends[0]);
    for (ssize_t got; captured && (got = TEMP_FAILURE_RETRY(read(ends[0], block, sizeof block))) > 0;)
        text_add_bytes(captured, block, (size_t)got);
    close(ends[0]);
}

int run_driver(const char *const *words, Text *captured, const Record *watched)
{
    int ends[2] = {-1, -1};
    if ((captured || watched) && pipe2(ends, O_CLOEXEC) != 0)
        return trouble("cannot start a process: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) {
        if (captured || (watched && isatty(STDOUT_FILENO)))
            dup2(ends[1], STDOUT_FILENO);
        if (watched)
            dup2(ends[1], STDERR_FILENO);
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
        execv(words[0], (char *const *)words);
        _exit(trouble("cannot run %s: %s", words[0], strerror(errno)));
    }
    if (child < 0)
        return trouble("cannot start a process: %s", strerror(errno));
    driver_process = child;
    void (*on_interrupt)(int) = signal(SIGINT, SIG_IGN); /* a terminal sends it to both */
    void (*on_termination)(int) = signal(SIGTERM, pass_on);
    void (*on_hangup)(int) = signal(SIGHUP, pass_on);
    if (captured || watched)
        read_driver(ends, captured, watched);
    int outcome;
    bool has_ended = TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) >= 0;
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_termination);
    signal(SIGHUP, on_hangup);
    if (!has_ended)
        return trouble("cannot wait for %s: %s", words[0], strerror(errno));
    return WIFEXITED(outcome) ? WEXITSTATUS(outcome) : STATUS_TROUBLE;
}
