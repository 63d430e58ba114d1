/* Filling in a ClusterError. */
#include "runtime/formats/error.h"

#include <stdarg.h>
#include <string.h>

#include "runtime/formats/unicode.h"

static void make_printable(char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at < length;) {
        size_t size = unicode_character_size(text + at, length - at);
        if (size == 0 || (unsigned char)text[at] < ' ' || text[at] == '\x7f')
            text[at++] = '?';
        else
            at += size;
    }
}

bool cluster_fail(ClusterError *error, ClusterStatus status, jslm_position position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    make_printable(error->message);
    error->status = status;
    error->position = position;
    return false;
}

bool cluster_fail_memory(ClusterError *error)
{
    return cluster_fail(error, CLUSTER_NO_MEMORY, NOWHERE, "out of memory");
}

ClusterStatus cluster_status_of(jslm_status status)
{
    if (status == JSLM_NO_MEMORY)
        return CLUSTER_NO_MEMORY;
    return status == JSLM_TOO_LARGE ? CLUSTER_TOO_LARGE : CLUSTER_INVALID;
}
