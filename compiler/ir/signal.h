/* The signals that a job may ask for. */
#ifndef JSL_IR_SIGNAL_H
#define JSL_IR_SIGNAL_H

#include "compiler/ir/program.h"

/* Each in turn, with no time; NULL past the last. */
const Signal *signal_at(size_t index);

#endif
