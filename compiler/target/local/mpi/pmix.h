/*
 * PMIx, which Open MPI speaks, is served by libpmix. Most jobs never ask for it, so the tasks get the address
 * of a door, a bare socket. Only when one calls there is a porter forked, which loads the library and passes
 * bytes between the callers and the library's own socket. Its threads and its faults stay out of the
 * supervisor.
 */
#ifndef JSL_TARGET_LOCAL_MPI_PMIX_H
#define JSL_TARGET_LOCAL_MPI_PMIX_H

#include "compiler/base/arena.h"
#include "compiler/target/local/mpi/news.h"

/* In an address, the server is rank 0 of a world of this name. */
#define PMIX_SERVER_NAME "jsl-server"

typedef struct {
    const char *name; /* of the world; only its tasks know it */
    uint32_t size;
    const uint32_t *apps; /* by rank, in rising order */
    const char *folder;   /* in which to make one for temporary files */
    int news;             /* a socket that takes each News as a packet, and is closed when the job ends */
} PmixWorld;

/* pmix_library.c. Returns why it cannot serve, or else NULL and the library's port on the loopback address.
 */
const char *pmix_start(Arena *arena, const PmixWorld *world, uint16_t *port);
/* Removes the files that the tasks left, those in /dev/shm too. */
void pmix_stop(void);

/* A socket that listens on the loopback address. */
typedef struct {
    int socket; /* or -1 */
    uint16_t port;
    const char *password; /* what the first bytes from a task of this job hold */
    const char *refusal;  /* if not NULL, a task that calls fails the job, and this says why */
} Door;

enum { DOOR_PMIX, DOOR_PMI1, DOOR_COUNT };

/* porter.c. False, with errno set, if it cannot be opened. */
bool door_open(Door *door);
/* Serves the doors until the job ends. */
void porter_main(Arena *arena, const PmixWorld *world, const Door *doors);

#endif
