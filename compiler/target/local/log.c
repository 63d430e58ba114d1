#include "compiler/target/local/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/base/render/render.h"

enum {
    LONGEST_LOG = 4 << 20,
    KEPT_BYTES = 1 << 20, /* of one that has grown longer */
    RUN_BUDGET = 64 << 20,
    KEPT_OF_SUCCESS = 4000, /* past the budget: with its first line, one block of a disk */
    KEPT_OF_FAILURE = 16000
};

static void note_error(Log *log, int error)
{
    log->error = log->error ? log->error : error;
}

static bool open_log(Log *log)
{
    if (log->file < 0)
        log->file = open(log->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return log->file >= 0;
}

void log_close(Log *log)
{
    if (log->file >= 0 && close(log->file) != 0)
        note_error(log, errno);
    log->file = -1;
}

/* By a rename, so that a kill leaves the old one or the new. */
static int replace_file(const char *path, const Text *text)
{
    Text draft = {0};
    text_printf(&draft, "%s.new", path);
    int file = open(draft.data, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = file < 0 ? errno : write_fully(file, text->data, text->length);
    if (file >= 0 && close(file) != 0 && !error)
        error = errno;
    if (!error && rename(draft.data, path) != 0)
        error = errno;
    if (error)
        unlink(draft.data);
    text_free(&draft);
    return error;
}

/* From the start of a line, if one is near. */
static void keep_end(Log *log, size_t size)
{
    Text end = {0}, kept = {0};
    errno = EIO;
    if (open_log(log) && lseek(log->file, -(off_t)size, SEEK_END) >= 0 &&
        read(log->file, text_extend(&end, size), size) == (ssize_t)size) {
        const char *newline = memchr(end.data, '\n', size / 2), *start = newline ? newline + 1 : end.data;
        size -= (size_t)(start - end.data);
        log->left_out += log->size - size;
        log->size = size;
        text_printf(&kept, "jsl: the first %ju bytes of this log are left out; `stdout` keeps all\n",
                    (uintmax_t)log->left_out);
        text_add_bytes(&kept, start, size);
        note_error(log, replace_file(log->path, &kept));
    } else {
        note_error(log, errno);
    }
    log_close(log);
    text_free(&end);
    text_free(&kept);
}

static void append(Log *log, const char *bytes, size_t length)
{
    note_error(log, open_log(log) ? write_fully(log->file, bytes, length) : errno);
    log->size += length;
    if (!log->error && log->size > LONGEST_LOG)
        keep_end(log, KEPT_BYTES);
}

void log_add(Log *log, const void *writer, const char *label, const char *bytes, size_t length)
{
    if (!log || log->error || !length)
        return;
    const char *end = bytes + length;
    if (label) {
        Text lines = {0};
        text_add(&lines, log->writer && log->writer != writer ? "\n" : "");
        for (const char *line = bytes, *next; line < end; line = next) {
            next = memchr(line, '\n', (size_t)(end - line));
            next = next ? next + 1 : end;
            text_add(&lines, line > bytes || log->writer != writer ? label : "");
            text_add_bytes(&lines, line, (size_t)(next - line));
        }
        append(log, lines.data, lines.length);
        text_free(&lines);
    } else {
        append(log, bytes, length);
    }
    log->writer = end[-1] == '\n' ? NULL : writer;
}

void log_say(Log *log, const char *message)
{
    Text line = {0};
    text_add_visible(&line, message);
    text_add_char(&line, '\n');
    log_add(log, log, "jsl: ", line.data, line.length);
    text_free(&line);
}

void log_finish(Log *log, bool has_succeeded, uint64_t *spent)
{
    size_t least = has_succeeded ? KEPT_OF_SUCCESS : KEPT_OF_FAILURE;
    /* There may be room again by now. */
    if (log->error && open_log(log))
        dprintf(log->file, "\njsl: the rest of this log is left out: %s\n", strerror(log->error));
    if (!log->error && log->size > least && *spent + log->size > RUN_BUDGET)
        keep_end(log, least);
    *spent += log->size;
    log_close(log);
}
