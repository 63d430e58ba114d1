/* Filling in a ClusterError. */
#include "runtime/formats/error.h"

#include <stdarg.h>
#include <string.h>

#include "runtime/util/utf8.h"

void make_printable(char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = utf8_decode(text + at, length - at, &character);
        if (size == 0 || character < ' ' || character == 0x7f)
            text[at++] = '?';
        else
            at += size;
    }
}

bool cluster_fail(ClusterError *error, ClusterStatus status, jslm_position position, const char *format, ...)
{
    if (!cluster_ok(error))
        return false;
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

bool cluster_accepted(ClusterError *error, jslm_status status, const jslm_error *cause,
                      jslm_position position)
{
    if (status == JSLM_NO_MEMORY)
        return cluster_fail_memory(error);
    return status == JSLM_OK ||
           cluster_fail(error, cluster_status_of(status), position, "%s", cause->message);
}

jslm_status cluster_error_export(const ClusterError *fault, jslm_error *error)
{
    static const jslm_status statuses[] = {[CLUSTER_OK] = JSLM_OK,
                                           [CLUSTER_INVALID] = JSLM_INVALID,
                                           [CLUSTER_TOO_LARGE] = JSLM_TOO_LARGE,
                                           [CLUSTER_UNREADABLE] = JSLM_INVALID,
                                           [CLUSTER_NO_MEMORY] = JSLM_NO_MEMORY};
    if (error && !cluster_ok(fault)) {
        *error = (jslm_error){statuses[fault->status], fault->position, JSLM_NONE, ""};
        memcpy(error->message, fault->message,
               utf8_valid_prefix(fault->message, strnlen(fault->message, sizeof error->message - 1)));
    }
    return statuses[fault->status];
}

const char *unicode_lookalike(const char *text, size_t length)
{
    uint32_t character;
    if (!length || !utf8_decode(text, length, &character))
        return NULL;
    if (character == 0x201c || character == 0x201d)
        return "this is a curly quote; write \"";
    return character == 0xa0 ? "this is a no-break space; write a plain one" : NULL;
}
