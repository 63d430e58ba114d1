/* The file of `--state`, which keeps bookings between runs. */
#ifndef JSL_CLI_STATE_FILE_H
#define JSL_CLI_STATE_FILE_H

#include "compiler/cli/command.h"
#include "compiler/schedule/schedule.h"

typedef struct StateFile StateFile;

/* Each function says what went wrong, and after a failure the file is as it was. */

/* Waits for the file's lock, and holds it until the file is saved or the arena is freed. */
Status state_file_lock(StateFile **file, Arena *arena, const char *path);
/* As state_load; there are no bookings if it does not exist yet. The schedule must not outlive that arena. */
Status state_file_load(StateFile *file, Schedule *schedule, bool with_ended);
/* Replaces the file in one step with each of the schedule's bookings that is placed. Call it once. */
Status state_file_save(StateFile *file, Schedule *schedule);

#endif
