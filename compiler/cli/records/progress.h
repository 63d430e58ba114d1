/* The status line of `jsl submit --wait`. It reads what the driver records, and so asks no scheduler. */
#ifndef JSL_CLI_RECORDS_PROGRESS_H
#define JSL_CLI_RECORDS_PROGRESS_H

#include <sys/types.h>

#include "compiler/record/record.h"

/* Passes on what the driver writes to `messages`, above the line, until the driver has ended. */
void follow_driver(const Record *record, pid_t driver, int messages);

#endif
