/* The file of `--state`, which keeps bookings between runs. */
#ifndef JSL_CLI_STATE_FILE_H
#define JSL_CLI_STATE_FILE_H

#include "compiler/cli/command.h"
#include "compiler/schedule/schedule.h"

typedef struct StateFile StateFile;

/* Each function says what went wrong, and after a failure the file is as it was. */

/*
 * Waits for the file's lock, and holds it until the file is saved or the schedule's arena is freed. Appends
 * the file's bookings, as `kept`, to the schedule; there are none if it does not exist yet.
 */
Status state_file_open(StateFile **file, const char *path, Schedule *schedule);
/* Replaces the file in one step with each of the schedule's bookings that has an allocation. Call it once. */
Status state_file_save(StateFile *file, const Schedule *schedule);

#endif
