/* What the user sees: the jobs' output, messages, and beneath them a status line that is drawn again and
 * again. */
#ifndef JSL_TARGET_LOCAL_CONSOLE_H
#define JSL_TARGET_LOCAL_CONSOLE_H

#include "compiler/base/text.h"
#include "compiler/target/local/log.h"

/* One stream of one job, on its way to ours. */
typedef struct {
    int source, destination; /* `source` is -1 while it is closed */
    const char *prefix;      /* for each line; NULL passes the bytes on as they are */
    Log *log;                /* for a copy; or NULL */
    const char *label;       /* for each line there; NULL if `prefix` is */
    Text unfinished;
    bool is_updating; /* its line has had a carriage return, so the rest is shown as it comes */
    bool has_prefix;  /* the cursor is behind it */
} Relay;

typedef struct {
    int interruption; /* readable once the run is to end; from then on nobody waits for a slow reader */
    bool has_status;  /* standard error is a terminal */
    Text status;      /* as it stands on the screen */
    bool in_mid_line; /* a job's unfinished line stands there instead */
    Relay *updating;  /* whose unfinished line was shown last, or NULL */
    int write_error;  /* the errno of the first write that failed */
} Console;

/* Passes on some of what has come. False if nothing had. */
bool relay_pump(Console *console, Relay *relay);
/* Passes on the rest. */
void relay_close(Console *console, Relay *relay);

void console_say(Console *console, const char *format, ...) PRINTF_LIKE(2);
/* An empty one takes the status line away. */
void console_show_status(Console *console, const char *status);

#endif
