/*
 * Makes the tasks of one supervisor one MPI world. It serves both protocols, since nothing says which library
 * a command uses, and finds out when the world can no longer meet, where its ranks would wait for ever.
 */
#ifndef JSL_TARGET_LOCAL_MPI_WORLD_H
#define JSL_TARGET_LOCAL_MPI_WORLD_H

#include "compiler/ir/pmi.h"
#include "compiler/target/local/mpi/news.h"

typedef struct World World;

/*
 * NULL if there is nothing to serve, which the other functions take too. `apps` is by rank, and `folder` is
 * for temporary files.
 */
World *world_open(Arena *arena, PmiKind pmi, uint32_t size, const uint32_t *apps, const char *folder);
void world_close(World *world);

/* Before a task is forked. False, with errno set, if it cannot be. */
bool world_prepare(World *world, uint32_t rank);
/* In the new process, as the last thing before its command. */
void world_enter(const World *world, uint32_t rank);

/* Readable when there is something to serve; or -1. */
int world_descriptor(const World *world);
/* Never waits. */
void world_serve(World *world);
/* The task has ended with status 0. */
void world_note_success(World *world, uint32_t rank);
/* Why the job must end, or NULL: the first abort or fault. */
const News *world_failure(const World *world);

#endif
