/* The checks on the IR that hold for every target. */
#ifndef JSL_CHECK_CHECK_H
#define JSL_CHECK_CHECK_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"

/* Marks each job that fails as damaged, and orders the jobs. */
void check_program(Program *program, Diagnostics *diagnostics);

/* Puts each job after those it waits for, and reports cycles. */
void order_jobs(Jobs *jobs, Diagnostics *diagnostics);
/*
 * Binds the dependencies that name another of these jobs, and orders the jobs if there were any. With
 * `across_files`, the id of a job already submitted may be one of theirs too.
 */
void resolve_dependencies(Jobs *jobs, bool across_files, Diagnostics *diagnostics);
/* Warns of each name that was not found, also in batches. */
void report_absent_jobs(const Jobs *jobs, Diagnostics *diagnostics);

#endif
