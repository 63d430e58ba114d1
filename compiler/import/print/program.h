/* Jobs as the program that a careful person would have written for them. */
#ifndef JSL_IMPORT_PRINT_PROGRAM_H
#define JSL_IMPORT_PRINT_PROGRAM_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"

/*
 * Appends the program, formatted. It is compiled again and compared with the jobs, which must have no error.
 * Each difference is a warning at the job's place, and so is whatever keeps the program from compiling.
 */
void import_program(const Program *program, Diagnostics *diagnostics, Text *out);

#endif
