/* The checks on the IR that hold for every target. */
#ifndef JSL_CHECK_CHECK_H
#define JSL_CHECK_CHECK_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"

/* Marks each job that fails as damaged, and orders the jobs. */
void check_program(Program *program, Diagnostics *diagnostics);

/* Puts each job after those it waits for, and reports cycles. */
void order_jobs(Jobs *jobs, Diagnostics *diagnostics);

#endif
