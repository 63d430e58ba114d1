/* $JSL_LAUNCH is a link to jsl itself, which knows by that name to start the tasks listed beside the link. */
#ifndef JSL_TARGET_LOCAL_LAUNCH_H
#define JSL_TARGET_LOCAL_LAUNCH_H

#include "compiler/base/text.h"
#include "compiler/target/local/process.h"

#define LAUNCHER_NAME "jsl-launch"
#define LAUNCHER_TASKS LAUNCHER_NAME ".tasks"

/* The contents of LAUNCHER_TASKS: the batch's `pmi` or NULL, and all of its tasks but the commands. */
void text_add_launch_tasks(Text *text, const char *pmi, const Strings *starter, const Processes *tasks);

bool is_launcher(const char *program);
/* Takes main's arguments. Returns the exit status of the first task to fail, or 0. */
int launcher_main(int count, char **words);

#endif
