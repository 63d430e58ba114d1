/* Loads libpmix, describes the world to it, and passes on what it says of the ranks. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/base/text.h"
#include "compiler/target/local/mpi/pmix.h"
#include "compiler/target/local/mpi/pmix_abi.h"

/* The library allows one server in a process, and its callbacks have no context. */
static PmixLibrary library;
static int news_socket;
static const char *own_folder;
static bool is_serving;

/* ---- Callbacks ---- */

static int tell(NewsKind kind, const PmixProcess *process, int code)
{
    News news = {.kind = kind, .rank = process->rank, .code = code};
    send(news_socket, &news, sizeof news, MSG_NOSIGNAL);
    return PMIX_DONE_ALREADY;
}

/* MPI_Init goes on to wait for all ranks, which the library sees to without a word to us. */
static int on_connected(const PmixProcess *process, void *object, PmixDone *done, void *context)
{
    (void)object, (void)done, (void)context;
    return tell(NEWS_WAITS, process, 0);
}

static int on_finalized(const PmixProcess *process, void *object, PmixDone *done, void *context)
{
    (void)object, (void)done, (void)context;
    return tell(NEWS_FINALIZED, process, 0);
}

static int on_aborted(const PmixProcess *process, void *object, int code, const char *message,
                      PmixProcess *victims, size_t victim_count, PmixDone *done, void *context)
{
    (void)object, (void)message, (void)victims, (void)victim_count, (void)done, (void)context;
    return tell(NEWS_ABORTED, process, code);
}

/* All ranks are here, so what they gave is all that there is. */
static int on_fence(const PmixProcess *processes, size_t count, const PmixInfo *info, size_t info_count,
                    char *data, size_t size, PmixGathered *done, void *context)
{
    (void)processes, (void)count, (void)info, (void)info_count;
    char *copy = size ? memcpy(checked_realloc(NULL, size), data, size) : NULL;
    done(PMIX_OK, copy, size, context, free, copy);
    return PMIX_OK;
}

/* Only if there is this callback does the library note which files a rank wants removed after it. */
static int on_control(const PmixProcess *asker, const PmixProcess *targets, size_t count,
                      const PmixInfo *info, size_t info_count, void (*done)(void), void *context)
{
    (void)asker, (void)targets, (void)count, (void)info, (void)info_count, (void)done, (void)context;
    return PMIX_NOT_SUPPORTED;
}

/* ---- Describing the world ---- */

typedef struct {
    Arena *arena;
    VECTOR(PmixInfo) all;
} Facts;

static PmixInfo *add_fact(Facts *facts, const char *key, PmixType type)
{
    PUSH(facts->arena, facts->all, (PmixInfo){.value.type = type});
    PmixInfo *fact = &facts->all.items[facts->all.count - 1];
    snprintf(fact->key, sizeof fact->key, "%s", key);
    return fact;
}

static void add_text(Facts *facts, const char *key, const char *text)
{
    add_fact(facts, key, PMIX_TYPE_STRING)->value.as.text = text;
}

static void add_number(Facts *facts, const char *key, PmixType type, uint32_t number)
{
    PmixInfo *fact = add_fact(facts, key, type);
    if (type == PMIX_TYPE_UINT16)
        fact->value.as.small = (uint16_t)number;
    else
        fact->value.as.number = number;
}

static void add_group(Facts *facts, const char *key, const Facts *group)
{
    PmixArray *array = NEW(facts->arena, PmixArray);
    *array = (PmixArray){PMIX_TYPE_INFO, group->all.count, group->all.items};
    add_fact(facts, key, PMIX_TYPE_ARRAY)->value.as.array = array;
}

static void describe_rank(Facts *facts, const PmixWorld *world, uint32_t rank, uint32_t app_leader,
                          const char *host)
{
    Facts own = {.arena = facts->arena};
    add_number(&own, "pmix.rank", PMIX_TYPE_RANK, rank);
    add_number(&own, "pmix.grank", PMIX_TYPE_RANK, rank);
    add_number(&own, "pmix.appnum", PMIX_TYPE_UINT32, world->apps[rank]);
    add_number(&own, "pmix.apprank", PMIX_TYPE_RANK, rank - app_leader);
    add_number(&own, "pmix.lrank", PMIX_TYPE_UINT16, rank);
    add_number(&own, "pmix.nrank", PMIX_TYPE_UINT16, rank);
    add_number(&own, "pmix.nodeid", PMIX_TYPE_UINT32, 0);
    add_text(&own, "pmix.hname", host);
    add_group(facts, "pmix.pdata", &own);
}

static void describe_apps(Facts *facts, const PmixWorld *world, const char *host)
{
    for (uint32_t first = 0, end = 0; first < world->size; first = end) {
        while (end < world->size && world->apps[end] == world->apps[first])
            end++;
        Facts app = {.arena = facts->arena};
        add_number(&app, "pmix.appnum", PMIX_TYPE_UINT32, world->apps[first]);
        add_number(&app, "pmix.aldr", PMIX_TYPE_RANK, first);
        add_number(&app, "pmix.app.size", PMIX_TYPE_UINT32, end - first);
        add_group(facts, "pmix.app.arr", &app);
        for (uint32_t rank = first; rank < end; rank++)
            describe_rank(facts, world, rank, first, host);
    }
}

/* One node, even where more are pretended: the ranks do share its memory. */
static Facts describe_world(Arena *arena, const PmixWorld *world)
{
    static const char *const sizes[] = {"pmix.univ.size", "pmix.job.size", "pmix.max.size", "pmix.local.size",
                                        "pmix.node.size"};
    char *host = arena_alloc(arena, HOST_NAME_MAX + 1);
    gethostname(host, HOST_NAME_MAX);
    Text list = {0};
    for (uint32_t rank = 0; rank < world->size; rank++)
        text_printf(&list, "%s%u", rank ? "," : "", rank);
    const char *ranks = text_finish(&list, arena);
    char *node_map = NULL, *rank_map = NULL;
    library.generate_regex(host, &node_map);
    library.generate_ppn(ranks, &rank_map);
    Facts facts = {.arena = arena};
    add_text(&facts, "pmix.jobid", world->name);
    for (size_t i = 0; i < LENGTH_OF(sizes); i++)
        add_number(&facts, sizes[i], PMIX_TYPE_UINT32, world->size);
    add_number(&facts, "pmix.job.napps", PMIX_TYPE_UINT32, world->apps[world->size - 1] + 1);
    add_number(&facts, "pmix.num.nodes", PMIX_TYPE_UINT32, 1);
    add_number(&facts, "pmix.lldr", PMIX_TYPE_RANK, 0);
    add_text(&facts, "pmix.lpeers", ranks);
    add_text(&facts, "pmix.nmap", node_map);
    add_text(&facts, "pmix.pmap", rank_map);
    add_text(&facts, "pmix.tmpdir", own_folder);
    add_text(&facts, "pmix.nsdir", own_folder);
    add_fact(&facts, "pmix.tdir.rmclean", PMIX_TYPE_BOOL)->value.as.flag = true;
    describe_apps(&facts, world, host);
    return facts;
}

/* ---- Starting ---- */

static bool load_library(void)
{
    void *handle = dlopen("libpmix.so.2", RTLD_LAZY | RTLD_GLOBAL); /* its plugins need its symbols */
#define FIND(name) (library.name = (__typeof__(library.name))dlsym(handle, "PMIx_" #name))
    return handle && FIND(server_init) && FIND(server_register_nspace) && FIND(server_register_client) &&
           FIND(server_setup_fork) && FIND(server_finalize) && FIND(generate_regex) && FIND(generate_ppn) &&
           FIND(Error_string);
#undef FIND
}

static bool is_done(int status)
{
    return status == PMIX_OK || status == PMIX_DONE_ALREADY;
}

static int start_server(Arena *arena)
{
    static PmixCallbacks callbacks = {on_connected, on_finalized, on_aborted, on_fence,
                                      .control = on_control};
    /* The tasks were promised these before the library was there to ask. */
    setenv("PMIX_MCA_gds", "hash", true);
    setenv("PMIX_MCA_psec", "native", true);
    Facts facts = {.arena = arena};
    add_text(&facts, "pmix.srv.nspace", PMIX_SERVER_NAME);
    add_number(&facts, "pmix.srv.rank", PMIX_TYPE_RANK, 0);
    add_text(&facts, "pmix.srvr.tmpdir", own_folder);
    add_text(&facts, "pmix.sys.tmpdir", own_folder);
    int status = library.server_init(&callbacks, facts.all.items, facts.all.count);
    is_serving = is_done(status);
    return status;
}

/* The library tells its address only as variables for a task. */
static int register_world(Arena *arena, const PmixWorld *world, char ***variables)
{
    PmixProcess process = {0};
    snprintf(process.world, sizeof process.world, "%s", world->name);
    Facts facts = describe_world(arena, world);
    int status = library.server_register_nspace(process.world, (int)world->size, facts.all.items,
                                                facts.all.count, NULL, NULL);
    for (; is_done(status) && process.rank < world->size; process.rank++)
        status = library.server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL);
    process.rank = 0;
    return is_done(status) ? library.server_setup_fork(&process, variables) : status;
}

const char *pmix_start(Arena *arena, const PmixWorld *world, uint16_t *port)
{
    static const char loopback[] = "tcp4://127.0.0.1:";
    news_socket = world->news;
    if (!load_library())
        return arena_printf(arena, "that needs libpmix (Debian's libpmix2): %s", dlerror());
    own_folder = mkdtemp(arena_printf(arena, "%s/pmix-XXXXXX", world->folder));
    if (!own_folder)
        return arena_printf(arena, "cannot make a folder in %s: %s", world->folder, strerror(errno));
    char **variables = NULL;
    int status = start_server(arena);
    status = is_done(status) ? register_world(arena, world, &variables) : status;
    if (!is_done(status))
        return arena_printf(arena, "libpmix did not start: %s", library.Error_string(status));
    for (; variables && *variables; variables++) {
        const char *address =
            starts_with(*variables, "PMIX_SERVER_URI") ? strstr(*variables, loopback) : NULL;
        if (address) {
            *port = (uint16_t)strtol(address + strlen(loopback), NULL, 10);
            return NULL;
        }
    }
    return "libpmix does not listen on 127.0.0.1; see whether a PMIX_MCA_ptl setting forbids it";
}

void pmix_stop(void)
{
    if (is_serving)
        library.server_finalize();
    if (own_folder)
        remove_folder(own_folder);
}
