/* Reading a state, with its faults in words that follow the file's name: "is damaged: it is empty". */
#ifndef JSL_SCHEDULE_STATE_H
#define JSL_SCHEDULE_STATE_H

#include "compiler/schedule/schedule.h"
#include "runtime/schedule/state.h"

/* As state_read. Returns NULL, or the fault. `with_ended` also recalls the bookings that have ended. */
const char *state_load(Arena *arena, Schedule *schedule, const char *text, size_t length, bool with_ended);

#endif
