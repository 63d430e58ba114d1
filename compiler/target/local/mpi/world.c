#include "compiler/target/local/mpi/world.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/target/local/mpi/pmi1.h"
#include "compiler/target/local/mpi/pmix.h"
#include "compiler/target/local/mpi/variables.h"

/* Any other event is a rank. */
enum { EVENT_DOOR = -1, EVENT_PORTER = -2, EVENTS_AT_ONCE = 64 };

typedef struct {
    int socket;        /* for PMI-1, or -1 */
    uint32_t meetings; /* at which it has waited for all the others */
    bool must_finalize;
} Member;

struct World {
    Arena *arena;
    PmiKind pmi;
    int events;
    Member *members;
    int task_socket;          /* the other end of the newest member's, or -1 */
    struct rlimit file_limit; /* as the tasks are to have it */
    bool is_crowded;
    Pmi1Server pmi1;
    PmixWorld pmix;
    Door doors[DOOR_COUNT];
    int porter;        /* a socket for its news, or -1 */
    uint32_t meetings; /* the most of any member */
    PmiKind meets_by;  /* at the latest one */
    int64_t absentee;  /* of the tasks that have ended, the one with the fewest meetings; or -1 */
    News failure;
};

/* ---- Judging ---- */

static PRINTF_LIKE(2) void fail(World *world, const char *format, ...)
{
    if (world->failure.kind)
        return;
    world->failure.kind = NEWS_FAULT;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world->failure.text, sizeof world->failure.text, format, arguments);
    va_end(arguments);
}

static void check_attendance(World *world)
{
    if (world->absentee >= 0 && world->members[world->absentee].meetings < world->meetings)
        fail(world, "task %u ended without MPI_Init, in which others wait for it", (uint32_t)world->absentee);
}

static void note_waiting(World *world, Member *member, PmiKind protocol)
{
    member->must_finalize = true;
    if (++member->meetings > world->meetings) {
        world->meetings = member->meetings;
        world->meets_by = protocol;
    }
    if (member->meetings == world->meetings && protocol != world->meets_by)
        fail(world, "some tasks speak PMI-1 and others PMIx; build them all with one MPI library");
    check_attendance(world);
}

static void hear(World *world, const News *news, PmiKind protocol)
{
    if (news->rank >= world->pmix.size || world->failure.kind)
        return;
    if (news->kind == NEWS_WAITS) {
        note_waiting(world, &world->members[news->rank], protocol);
    } else if (news->kind == NEWS_FINALIZED) {
        world->members[news->rank].must_finalize = false;
    } else if (news->kind == NEWS_ABORTED) {
        fail(world, "task %u called MPI_Abort with %d", news->rank, news->code);
        world->failure.code = news->code;
    } else {
        fail(world, "%s", news->text);
    }
}

void world_note_success(World *world, uint32_t rank)
{
    if (!world)
        return;
    const Member *member = &world->members[rank];
    if (member->must_finalize)
        fail(world, "task %u ended without MPI_Finalize", rank);
    if (world->absentee < 0 || member->meetings < world->members[world->absentee].meetings)
        world->absentee = rank;
    check_attendance(world);
}

const News *world_failure(const World *world)
{
    return world && world->failure.kind ? &world->failure : NULL;
}

/* ---- Serving ---- */

static bool watch(const World *world, int socket, int event)
{
    return epoll_ctl(world->events, EPOLL_CTL_ADD, socket,
                     &(struct epoll_event){.events = EPOLLIN, .data.fd = event}) == 0;
}

static void shut(int *socket)
{
    if (*socket >= 0)
        close(*socket);
    *socket = -1;
}

/* Closing is not enough while a forked process has a copy. */
static void drop(const World *world, int *socket)
{
    epoll_ctl(world->events, EPOLL_CTL_DEL, *socket, NULL);
    shut(socket);
}

static void hear_pmi1(void *world, const News *news)
{
    hear(world, news, PMI_PMI2);
}

/* A client reads each answer before it asks again, so there is always room. */
static void send_pmi1(void *context, uint32_t rank, const char *line)
{
    World *world = context;
    ssize_t sent = send(world->members[rank].socket, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 ? errno == EAGAIN : (size_t)sent < strlen(line))
        fail(world, "task %u does not read the answers to its PMI requests", rank);
}

static void serve_member(World *world, uint32_t rank)
{
    char bytes[PMI1_LINE_SIZE];
    int *socket = &world->members[rank].socket;
    ssize_t got = recv(*socket, bytes, sizeof bytes, MSG_DONTWAIT);
    if (got > 0 ? !pmi1_receive(&world->pmi1, rank, bytes, (size_t)got) : got == 0 || errno != EAGAIN)
        drop(world, socket);
}

static void serve_porter(World *world)
{
    News news;
    ssize_t got;
    while ((got = recv(world->porter, &news, sizeof news, MSG_DONTWAIT)) == sizeof news)
        hear(world, &news, PMI_PMIX);
    if (got >= 0 || errno != EAGAIN) {
        fail(world, "the PMIx server ended early");
        drop(world, &world->porter);
    }
}

static void shut_own_sockets(World *world)
{
    for (uint32_t rank = 0; rank < world->pmix.size; rank++)
        shut(&world->members[rank].socket);
    shut(&world->task_socket);
    shut(&world->porter);
    shut(&world->events);
}

/* It has the doors from now on, and ends when our end of its socket is closed. */
static void start_porter(World *world)
{
    int ends[2] = {-1, -1};
    bool has_socket = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    world->porter = ends[0];
    world->pmix.news = ends[1];
    pid_t porter = has_socket && watch(world, world->porter, EVENT_PORTER) ? fork() : -1;
    if (porter == 0) {
        shut_own_sockets(world);
        porter_main(world->arena, &world->pmix, world->doors);
        _exit(0);
    }
    if (porter < 0)
        fail(world, "cannot start the PMIx server: %s", strerror(errno));
    shut(&world->pmix.news);
    for (int door = 0; door < DOOR_COUNT; door++)
        epoll_ctl(world->events, EPOLL_CTL_DEL, world->doors[door].socket, NULL);
}

void world_serve(World *world)
{
    if (!world)
        return;
    shut(&world->task_socket);
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(world->events, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.fd >= 0)
            serve_member(world, (uint32_t)events[i].data.fd);
        else if (events[i].data.fd == EVENT_DOOR && world->porter < 0)
            start_porter(world);
    }
    if (world->porter >= 0)
        serve_porter(world);
}

int world_descriptor(const World *world)
{
    return world ? world->events : -1;
}

/* ---- Before and after ---- */

static void open_door(World *world, Door *door, const char *password, const char *refusal)
{
    *door = (Door){.password = password, .refusal = refusal};
    if (!door_open(door) || !watch(world, door->socket, EVENT_DOOR))
        dprintf(STDERR_FILENO, "jsl: warning: MPI's ranks may not meet: cannot listen on 127.0.0.1: %s\n",
                strerror(errno));
}

/* A protocol that `pmi` rules out has a door too, or its ranks would each succeed as a world of one. */
static void open_doors(World *world, uint32_t secret)
{
    open_door(world, &world->doors[DOOR_PMIX], world->pmix.name,
              world->pmi == PMI_PMI2
                  ? "a task asked for PMIx, as Open MPI does, but the job has `pmi \"pmi2\"`"
                  : NULL);
    world->doors[DOOR_PMI1].socket = -1;
    if (world->pmi == PMI_PMIX)
        open_door(world, &world->doors[DOOR_PMI1], arena_printf(world->arena, "%u", secret >> 1 | 1 << 30),
                  "a task asked for PMI-1, as MPICH does, but the job has `pmi \"pmix\"`");
}

static bool outnumbers_cpus(uint32_t size)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && size > (uint32_t)CPU_COUNT(&cpus);
}

World *world_open(Arena *arena, PmiKind pmi, uint32_t size, const uint32_t *apps, const char *folder)
{
    bool is_named = pmi == PMI_PMI2 || pmi == PMI_PMIX;
    if (pmi == PMI_NONE || size < (is_named ? 1 : 2))
        return NULL;
    uint64_t secrets[2] = {(uint64_t)(clock_seconds() * 1e9), (uint64_t)getpid()};
    getrandom(secrets, sizeof secrets, GRND_NONBLOCK);
    const char *name = arena_printf(arena, "jsl-%d-%016jx", getpid(), (uintmax_t)secrets[0]);
    World *world = NEW(arena, World);
    *world = (World){.arena = arena,
                     .pmi = pmi,
                     .events = epoll_create1(EPOLL_CLOEXEC),
                     .members = arena_alloc(arena, size * sizeof(Member)),
                     .task_socket = -1,
                     .is_crowded = outnumbers_cpus(size),
                     .pmi1 = {.arena = arena,
                              .name = name,
                              .size = size,
                              .apps = apps,
                              .send = send_pmi1,
                              .tell = hear_pmi1,
                              .context = world},
                     .pmix = {.name = name, .size = size, .apps = apps, .folder = folder},
                     .porter = -1,
                     .absentee = -1};
    for (uint32_t rank = 0; rank < size; rank++)
        world->members[rank].socket = -1;
    /* A socket for each task is more than the usual soft limit allows. */
    getrlimit(RLIMIT_NOFILE, &world->file_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){world->file_limit.rlim_max, world->file_limit.rlim_max});
    open_doors(world, (uint32_t)secrets[1]);
    return world;
}

/* The task's end takes the same low number each time. */
bool world_prepare(World *world, uint32_t rank)
{
    if (!world || world->pmi == PMI_PMIX)
        return true;
    int ends[2];
    shut(&world->task_socket);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    world->task_socket = ends[0];
    world->members[rank].socket = ends[1];
    return watch(world, ends[1], (int)rank);
}

void world_enter(const World *world, uint32_t rank)
{
    if (!world)
        return;
    if (world->pmi == PMI_PMIX) {
        export_pmi1_door(world->doors[DOOR_PMI1].port, world->doors[DOOR_PMI1].password);
    } else {
        fcntl(world->task_socket, F_SETFD, 0);
        export_pmi1(rank, world->pmix.size, world->task_socket);
    }
    export_pmix(world->pmix.name, rank, world->doors[DOOR_PMIX].port, world->is_crowded);
    setrlimit(RLIMIT_NOFILE, &world->file_limit);
}

void world_close(World *world)
{
    if (!world)
        return;
    shut_own_sockets(world);
    for (int door = 0; door < DOOR_COUNT; door++)
        shut(&world->doors[door].socket);
    setrlimit(RLIMIT_NOFILE, &world->file_limit);
}
