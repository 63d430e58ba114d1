/* Runs the driver of a bundle that has been written. */
#ifndef JSL_CLI_DRIVER_H
#define JSL_CLI_DRIVER_H

#include "compiler/cli/command.h"
#include "compiler/target/target.h"

enum { DRIVER_UNANSWERED = 3 }; /* its exit status when a dry run finds no scheduler to ask */

/*
 * `words` end in NULL. Gives its exit status, or STATUS_TROUBLE after a complaint. With a `captured`, its
 * standard output goes there. With a `watched`, a status line follows that record. The driver decides what a
 * signal means, so this outlasts it.
 */
int run_driver(const char *const *words, Text *captured, const Record *watched);

/*
 * preflight.c: checks the shipment against the live scheduler that the driver submits to, and shows the
 * diagnostics. A dry run that finds no scheduler passes.
 */
Status preflight(const Arguments *arguments, const Target *target, const Shipment *shipment,
                 const char *driver, Diagnostics *diagnostics);
bool has_preflight(const Target *target);

#endif
