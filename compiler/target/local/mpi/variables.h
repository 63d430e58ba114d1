/* The variables by which an MPI library finds its server. */
#ifndef JSL_TARGET_LOCAL_MPI_VARIABLES_H
#define JSL_TARGET_LOCAL_MPI_VARIABLES_H

#include "compiler/base/arena.h"

/* Removes from this process those of a job that jsl itself runs in, whose world is not that of our tasks. */
void forget_outer_world(Arena *arena);

/* These give this process those of one rank. */
void export_pmi1(uint32_t rank, uint32_t size, int socket);
void export_pmi1_door(uint16_t port, const char *password);
void export_pmix(const char *world, uint32_t rank, uint16_t port, bool is_crowded);

#endif
