/* The words of the status line, for `jsl run` and `jsl submit --wait`. console_show_status draws it. */
#ifndef JSL_TARGET_LOCAL_STATUS_LINE_H
#define JSL_TARGET_LOCAL_STATUS_LINE_H

#include "compiler/base/text.h"

typedef struct {
    double seconds; /* since the start */
    uint32_t total, ended;
    uint32_t failed, skipped, waiting;
    Strings running;    /* their names */
    int64_t next_start; /* the earliest `not-before` still to come, since the epoch; or 0 */
} StatusLine;

/* As in `[0:07] 3 of 8 ended, 1 failed, 3 waiting | running align.2, align.3`. */
void text_add_status_line(Text *line, const StatusLine *status);

#endif
