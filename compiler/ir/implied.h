/* What a job means without saying it. */
#ifndef JSL_IR_IMPLIED_H
#define JSL_IR_IMPLIED_H

#include "compiler/ir/program.h"

/*
 * Gives a job that wrote no slot its implied ones, without labels, and makes the cores and GPUs that are
 * outside every slot exclusive.
 */
void imply_slots(Arena *arena, Job *job, const Type *slot, const Type *core);

#endif
