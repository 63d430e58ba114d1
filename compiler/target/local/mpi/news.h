/* What a server, of either protocol, has to tell of a rank. It is plain bytes, to pass between processes. */
#ifndef JSL_TARGET_LOCAL_MPI_NEWS_H
#define JSL_TARGET_LOCAL_MPI_NEWS_H

#include <stdint.h>

typedef enum {
    NEWS_NONE,
    NEWS_WAITS, /* for all the others */
    NEWS_FINALIZED,
    NEWS_ABORTED,
    NEWS_FAULT,
} NewsKind;

enum { NEWS_TEXT_SIZE = 240 };

typedef struct {
    NewsKind kind;
    uint32_t rank;
    int code;                  /* given to MPI_Abort */
    char text[NEWS_TEXT_SIZE]; /* why the job fails */
} News;

#endif
