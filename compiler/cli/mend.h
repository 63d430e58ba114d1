/* The first half of `jsl check --fix`. */
#ifndef JSL_CLI_MEND_H
#define JSL_CLI_MEND_H

#include "compiler/cli/output.h"

/*
 * Applies the fixes to each file that the command names, and says what changed. Standard input goes to
 * `output`. Sets each of `sources` to what its file now holds, or to NULL after a complaint.
 */
Status mend_files(const Arguments *arguments, const Source **sources, Output *output);

#endif
