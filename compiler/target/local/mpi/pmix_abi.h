/* The part of the PMIx standard's binary interface that a server needs, so that jsl builds without its
 * headers. */
#ifndef JSL_TARGET_LOCAL_MPI_PMIX_ABI_H
#define JSL_TARGET_LOCAL_MPI_PMIX_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { PMIX_OK = 0, PMIX_NOT_SUPPORTED = -47, PMIX_DONE_ALREADY = -157 };
enum { PMIX_NAME_SIZE = 256, PMIX_KEY_SIZE = 512, PMIX_MOST_CALLBACKS = 64 };

typedef enum {
    PMIX_TYPE_BOOL = 1,
    PMIX_TYPE_STRING = 3,
    PMIX_TYPE_UINT16 = 13,
    PMIX_TYPE_UINT32 = 14,
    PMIX_TYPE_INFO = 24,
    PMIX_TYPE_ARRAY = 39,
    PMIX_TYPE_RANK = 40,
} PmixType;

typedef struct {
    char world[PMIX_NAME_SIZE];
    uint32_t rank;
} PmixProcess;

typedef struct {
    uint16_t type;
    size_t count;
    void *items;
} PmixArray;

typedef struct {
    char key[PMIX_KEY_SIZE];
    uint32_t flags;
    struct {
        uint16_t type;
        union {
            bool flag;
            uint16_t small;
            uint32_t number;
            const char *text;
            PmixArray *array;
            void *widest[3];
        } as;
    } value;
} PmixInfo;

typedef void PmixDone(int status, void *context);
typedef void PmixGathered(int status, const char *data, size_t size, void *context, void (*release)(void *),
                          void *released);

/* What the library calls, from a thread of its own. It refuses whatever a NULL stands for. */
typedef struct {
    int (*connected)(const PmixProcess *process, void *object, PmixDone *done, void *context);
    int (*finalized)(const PmixProcess *process, void *object, PmixDone *done, void *context);
    int (*aborted)(const PmixProcess *process, void *object, int code, const char *message,
                   PmixProcess *victims, size_t victim_count, PmixDone *done, void *context);
    int (*fence)(const PmixProcess *processes, size_t count, const PmixInfo *info, size_t info_count,
                 char *data, size_t size, PmixGathered *done, void *context);
    void (*from_direct_modex_to_allocate[15])(void);
    int (*control)(const PmixProcess *asker, const PmixProcess *targets, size_t count, const PmixInfo *info,
                   size_t info_count, void (*done)(void), void *context);
    void (*later[PMIX_MOST_CALLBACKS])(void);
} PmixCallbacks;

/* Each is named PMIx_ and its name here. With no `done`, a call returns once it is done. */
typedef struct {
    int (*server_init)(PmixCallbacks *callbacks, PmixInfo *info, size_t count);
    int (*server_register_nspace)(const char *world, int size, PmixInfo *info, size_t count, PmixDone *done,
                                  void *context);
    int (*server_register_client)(const PmixProcess *process, uid_t user, gid_t group, void *object,
                                  PmixDone *done, void *context);
    int (*server_setup_fork)(const PmixProcess *process, char ***variables);
    int (*server_finalize)(void);
    int (*generate_regex)(const char *hosts, char **map);
    int (*generate_ppn)(const char *ranks, char **map);
    const char *(*Error_string)(int status);
} PmixLibrary;

#endif
