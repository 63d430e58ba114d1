#include "tests/unit/runtime/faults/shortage.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/*
 * In telling N each call fails at its Nth allocation, is made again to fail STRIDE later, and so on. A
 * telling for each single allocation would take minutes under ASan.
 */
enum { STRIDE = 12 };

static _Thread_local struct {
    const char *story;
    unsigned long count, fatal; /* allocations of this call so far, and the one to fail, from 1 */
    unsigned long telling;      /* 0 fails nothing */
    bool is_open, lasts, has_struck;
    unsigned long errors;
} shortage;

static bool refuses(void)
{
    if (!shortage.is_open)
        return false;
    bool refused = ++shortage.count == shortage.fatal || (shortage.lasts && shortage.has_struck);
    shortage.has_struck |= refused;
    if (refused)
        errno = ENOMEM;
    return refused;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(name, parameters, arguments)                                                                    \
    void *real_##name parameters __asm__("__real_" #name);                                                   \
    void *wrap_##name parameters __asm__("__wrap_" #name);                                                   \
    void *wrap_##name parameters                                                                             \
    {                                                                                                        \
        return refuses() ? NULL : real_##name arguments;                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t items, size_t size), (items, size))
WRAP(realloc, (void *block, size_t size), (block, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t length), (text, length))

__attribute__((format(printf, 2, 0))) int real_vasprintf(char **text, const char *format,
                                                         va_list arguments) __asm__("__real_vasprintf");
__attribute__((format(printf, 2, 0))) int wrap_vasprintf(char **text, const char *format,
                                                         va_list arguments) __asm__("__wrap_vasprintf");

int wrap_vasprintf(char **text, const char *format, va_list arguments)
{
    return refuses() ? -1 : real_vasprintf(text, format, arguments);
}

int wrap_asprintf(char **text, const char *format, ...) __asm__("__wrap_asprintf")
    __attribute__((format(printf, 2, 3)));

int wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

void shortage_begin(void)
{
    shortage.fatal = shortage.telling;
}

void shortage_open(void)
{
    shortage.count = 0;
    shortage.is_open = true;
    shortage.has_struck = false;
}

bool shortage_end(void)
{
    shortage.is_open = false;
    return shortage.has_struck;
}

/* Criterion's assertions cost a message to another process even when they hold, so these are rarely reached.
 */
bool shortage_close(jslm_status status, const char *call)
{
    shortage.is_open = false;
    if (status != JSLM_OK && !(status == JSLM_NO_MEMORY && shortage.has_struck))
        cr_assert_fail("%s, allocation %lu: %s gave status %d", shortage.story, shortage.fatal, call, status);
    shortage.errors += status != JSLM_OK;
    return status != JSLM_OK;
}

void shortage_check(bool is_unchanged, const char *call)
{
    if (!is_unchanged)
        cr_assert_fail("%s, allocation %lu: %s failed, yet changed something", shortage.story, shortage.fatal,
                       call);
    shortage.fatal += STRIDE;
}

void record_text(jslm_buffer *record, const char *text)
{
    if (jslm_buffer_append(record, text, strlen(text)) || jslm_buffer_append(record, "\n", 1))
        cr_assert_fail("out of memory indeed");
}

void record_number(jslm_buffer *record, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%ju", (uintmax_t)number);
    record_text(record, text);
}

static jslm_buffer tell(Story *story, const void *context, unsigned long telling, bool lasts)
{
    jslm_buffer record = {0};
    shortage.telling = telling;
    shortage.lasts = lasts;
    story(context, &record);
    return record;
}

void fail_each_allocation(Story *story, const void *context, const char *name)
{
    shortage.story = name;
    shortage.errors = 0;
    jslm_buffer expected = tell(story, context, 0, false);
    for (unsigned long turn = 0; turn < 2UL * STRIDE; turn++) {
        jslm_buffer record = tell(story, context, turn / 2 + 1, turn % 2);
        size_t same = 0;
        while (same < record.length && record.data[same] == expected.data[same])
            same++;
        if (same != expected.length || same != record.length)
            cr_assert_fail("%s, telling %lu: got `%.200s`, not `%.200s`", name, shortage.telling,
                           record.data + same, expected.data + same);
        jslm_buffer_free(&record);
    }
    cr_assert_gt(shortage.errors, 0, "%s: no call failed", name);
    jslm_buffer_free(&expected);
}
