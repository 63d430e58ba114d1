#include "compiler/cli/records/progress.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/base/disk.h"
#include "compiler/record/history.h"
#include "compiler/target/local/console.h"
#include "compiler/target/local/status_line.h"

enum { REDRAW_MILLISECONDS = 250 };
#define READING_SHARE 0.05 /* of the time, at most, so that a huge record is read seldom */

/* False while nothing has been released. */
static bool count_jobs(Arena *arena, const Record *written, StatusLine *status)
{
    const Record *record = record_reread(arena, written);
    *status = (StatusLine){0};
    if (!record || record->phase != PHASE_RELEASED)
        return false;
    EACH (item, record->entries) {
        const Entry *entry = *item;
        JobState state = entry->told.state;
        if (entry->kept_number)
            continue;
        status->total++;
        status->ended += state_is_final(state);
        status->failed += state == JOB_FAILED;
        status->skipped += state == JOB_SKIPPED;
        status->waiting += state < JOB_RUNNING;
        if (state == JOB_RUNNING)
            PUSH(arena, status->running, entry->name);
    }
    return true;
}

static bool has_ended(pid_t process)
{
    siginfo_t news = {0};
    return waitid(P_PID, (id_t)process, &news, WEXITED | WNOHANG | WNOWAIT) != 0 || news.si_pid != 0;
}

/* False once no more can come. */
static bool pass_on_messages(Console *console, pid_t driver, int messages)
{
    bool is_over = has_ended(driver);
    if (poll(&(struct pollfd){messages, POLLIN, 0}, 1, is_over ? 0 : REDRAW_MILLISECONDS) <= 0)
        return !is_over;
    char block[16384];
    ssize_t got = TEMP_FAILURE_RETRY(read(messages, block, sizeof block));
    if (got <= 0)
        return false;
    console_show_status(console, "");
    write_fully(STDERR_FILENO, block, (size_t)got);
    console->in_mid_line = block[got - 1] != '\n';
    return true;
}

void follow_driver(const Record *record, pid_t driver, int messages)
{
    Console console = {.interruption = -1, .has_status = true};
    Arena arena = {0};
    StatusLine status = {0};
    bool is_released = false;
    double started = clock_seconds(), next_reading = started;
    while (pass_on_messages(&console, driver, messages)) {
        double now = clock_seconds();
        if (now >= next_reading) {
            arena_free(&arena);
            is_released = count_jobs(&arena, record, &status);
            next_reading = now + REDRAW_MILLISECONDS / 1000.0 + (clock_seconds() - now) / READING_SHARE;
        }
        Text line = {0};
        status.seconds = now - started;
        if (is_released)
            text_add_status_line(&line, &status);
        console_show_status(&console, text_string(&line));
        text_free(&line);
    }
    console_show_status(&console, "");
    text_free(&console.status);
    arena_free(&arena);
}
