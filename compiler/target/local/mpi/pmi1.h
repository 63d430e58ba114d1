/*
 * The server's side of the PMI-1 wire protocol (Flux's RFC 13), which MPICH and its relatives speak. It takes
 * bytes and gives bytes, and knows nothing of sockets. Lines and the store are bounded, whatever a task
 * sends.
 */
#ifndef JSL_TARGET_LOCAL_MPI_PMI1_H
#define JSL_TARGET_LOCAL_MPI_PMI1_H

#include "compiler/base/map.h"
#include "compiler/target/local/mpi/news.h"

enum { PMI1_LINE_SIZE = 2048 };

typedef struct {
    char line[PMI1_LINE_SIZE]; /* what has come of the next request */
    uint32_t length;
    bool is_greeted, is_in_barrier;
} Pmi1Client;

/* Set all down to `context`, and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    const char *name; /* of the world */
    uint32_t size;
    const uint32_t *apps; /* by rank: which of the job's commands it runs */
    void (*send)(void *context, uint32_t rank, const char *line);
    void (*tell)(void *context, const News *news);
    void *context;

    Pmi1Client **clients; /* by rank; each is made when it first speaks */
    uint32_t in_barrier;
    Map store;
    size_t stored_bytes;
} Pmi1Server;

/* Answers each request that these bytes complete. False after a fault: the rank is not to be heard again. */
bool pmi1_receive(Pmi1Server *server, uint32_t rank, const char *bytes, size_t length);

#endif
