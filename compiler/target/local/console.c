#include "compiler/target/local/console.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "compiler/base/render/render.h"

enum { CHUNK_BYTES = 65536, LONGEST_LINE = 1 << 20, USUAL_COLUMNS = 80 };
enum { MARGIN = 3 }; /* so that an echoed ^C does not wrap the status line */
#define ERASE_LINE "\r\033[K"

static bool await_room(const Console *console, int descriptor)
{
    struct pollfd events[] = {{descriptor, POLLOUT, 0}, {console->interruption, POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(events, LENGTH_OF(events), -1));
    return events[0].revents != 0;
}

/* In pieces that cannot block, so that a reader who has stopped reading does not hold up Ctrl-C. */
static void put(Console *console, int descriptor, const char *bytes, size_t length)
{
    while (length && await_room(console, descriptor)) {
        ssize_t written = write(descriptor, bytes, length < PIPE_BUF ? length : PIPE_BUF);
        if (written < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (written < 0) {
            console->write_error = console->write_error ? console->write_error : errno;
            return;
        }
        bytes += written;
        length -= (size_t)written;
    }
}

static void show(Console *console, int descriptor, const char *bytes, size_t length)
{
    if (!length)
        return;
    bool shares_screen = descriptor == STDERR_FILENO || isatty(descriptor);
    if (shares_screen)
        console_show_status(console, "");
    put(console, descriptor, bytes, length);
    if (shares_screen)
        console->in_mid_line = bytes[length - 1] != '\n';
}

/* Ends a line of updates, before anything else is shown. */
static void end_updates(Console *console)
{
    if (!console->updating)
        return;
    show(console, console->updating->destination, "\n", 1);
    console->updating->has_prefix = false;
    console->updating = NULL;
}

/* Adds text up to its first line end, and returns its length. Each update gets the prefix, as it overwrites
 * it. */
static size_t add_piece(const Console *console, Relay *relay, const char *text, size_t available, Text *shown)
{
    size_t length = 0;
    while (length < available && text[length] != '\n' && text[length] != '\r')
        length++;
    bool ends_line = length < available && text[length] == '\n';
    if (!relay->has_prefix && (length || (ends_line && !relay->is_updating)))
        text_add(shown, relay->prefix);
    length += length < available;
    /* An empty line would be left if the updates were ended already. */
    if (!(ends_line && length == 1 && relay->is_updating && !relay->has_prefix &&
          console->updating != relay && !shown->length))
        text_add_bytes(shown, text, length);
    relay->has_prefix = !ends_line && text[length - 1] != '\r';
    relay->is_updating = !ends_line;
    return length;
}

/* Whole lines, and progress that a carriage return updates. A line that never ends is not kept without bound.
 */
static void show_lines(Console *console, Relay *relay, bool is_last)
{
    Text *pending = &relay->unfinished, shown = {0};
    const char *newline = memrchr(text_string(pending), '\n', pending->length);
    size_t ready = newline ? (size_t)(newline - pending->data) + 1 : 0, rest = pending->length - ready;
    if (is_last || rest >= LONGEST_LINE || (relay->is_updating && !ready) ||
        memchr(text_string(pending) + ready, '\r', rest))
        ready = pending->length;
    if (relay->label)
        log_add(relay->log, relay, relay->label, pending->data, ready);
    if (ready && console->updating != relay)
        end_updates(console);
    for (size_t done = 0; done < ready;)
        done += add_piece(console, relay, pending->data + done, ready - done, &shown);
    if (ready) {
        memmove(pending->data, pending->data + ready, pending->length - ready);
        text_truncate(pending, pending->length - ready);
        show(console, relay->destination, shown.data, shown.length);
        console->updating = relay->is_updating ? relay : NULL;
    }
    if (is_last && console->updating == relay)
        end_updates(console);
    text_free(&shown);
}

static void close_source(Relay *relay)
{
    if (relay->source >= 0)
        close(relay->source);
    relay->source = -1;
}

bool relay_pump(Console *console, Relay *relay)
{
    if (relay->source < 0)
        return false;
    char chunk[CHUNK_BYTES];
    ssize_t length = read(relay->source, chunk, sizeof chunk);
    if (length == 0)
        close_source(relay);
    if (length <= 0)
        return false;
    if (!relay->label)
        log_add(relay->log, relay, NULL, chunk, (size_t)length);
    if (relay->prefix) {
        text_add_bytes(&relay->unfinished, chunk, (size_t)length);
        show_lines(console, relay, false);
    } else {
        show(console, relay->destination, chunk, (size_t)length);
    }
    return true;
}

void relay_close(Console *console, Relay *relay)
{
    while (relay_pump(console, relay))
        continue;
    show_lines(console, relay, true);
    text_free(&relay->unfinished);
    close_source(relay);
}

void console_say(Console *console, const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    end_updates(console);
    Text line = {0};
    text_add(&line, console->in_mid_line ? "\njsl: " : "jsl: ");
    text_add_visible(&line, message);
    text_add_char(&line, '\n');
    show(console, STDERR_FILENO, line.data, line.length);
    text_free(&line);
    arena_free(&scratch);
}

/* How many bytes surely fit on one line: no character is wider than it is long. */
static size_t fitting_length(const char *text)
{
    struct winsize window;
    size_t columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    return utf8_valid_prefix(text, strnlen(text, columns > MARGIN ? columns - MARGIN : 0));
}

void console_show_status(Console *console, const char *status)
{
    if (!console->has_status || console->in_mid_line || same_text(status, text_string(&console->status)))
        return;
    text_free(&console->status);
    text_add(&console->status, status);
    Text drawing = {0};
    text_add(&drawing, ERASE_LINE);
    text_add_bytes(&drawing, status, fitting_length(status));
    put(console, STDERR_FILENO, drawing.data, drawing.length);
    text_free(&drawing);
}
