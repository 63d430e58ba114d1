/* Any user of this machine can call at a door, so a caller counts for nothing until it has said the password.
 */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "compiler/base/text.h"
#include "compiler/target/local/mpi/pmix.h"

enum { CHUNK_SIZE = 16384, MOST_STRANGERS = 256 };
enum { CALLER, LIBRARY, SIDES };

typedef struct {
    int socket;             /* or -1 */
    char bytes[CHUNK_SIZE]; /* read from it, for the other side */
    size_t sent, length;
} Side;

typedef struct {
    const Door *door; /* NULL once it is over, and free for another */
    Side sides[SIDES];
} Call;

typedef struct {
    Arena *arena;
    const PmixWorld *world;
    const Door *doors;
    VECTOR(Call *) calls;
    VECTOR(struct pollfd) events;
    uint16_t library_port; /* 0 until it has started */
    bool has_failed;
} Porter;

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

bool door_open(Door *door)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    door->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (door->socket < 0)
        return false;
    if (bind(door->socket, (struct sockaddr *)&address, size) == 0 && listen(door->socket, SOMAXCONN) == 0 &&
        getsockname(door->socket, (struct sockaddr *)&address, &size) == 0) {
        door->port = ntohs(address.sin_port);
        return true;
    }
    close(door->socket);
    door->socket = -1;
    return false;
}

/* Callers are left waiting, since one that is turned away may go on as a world of its own. */
static void fail(Porter *porter, const char *lead, const char *cause)
{
    News news = {.kind = NEWS_FAULT};
    snprintf(news.text, sizeof news.text, "%s%s", lead, cause);
    send(porter->world->news, &news, sizeof news, MSG_NOSIGNAL);
    porter->has_failed = true;
}

static void send_at_once(int socket)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void hang_up(Call *call)
{
    for (int side = 0; side < SIDES; side++)
        if (call->sides[side].socket >= 0)
            close(call->sides[side].socket);
    call->door = NULL;
}

static void put_through(Porter *porter, Call *call)
{
    if (call->door->refusal) {
        fail(porter, "", call->door->refusal);
        return;
    }
    const char *fault =
        porter->library_port ? NULL : pmix_start(porter->arena, porter->world, &porter->library_port);
    if (fault) {
        fail(porter, "a task asked for PMIx, but ", fault);
        return;
    }
    struct sockaddr_in address = loopback(porter->library_port);
    int library = call->sides[LIBRARY].socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (library < 0 || connect(library, (struct sockaddr *)&address, sizeof address) != 0)
        fail(porter, "cannot reach the PMIx server: ", strerror(errno));
    else
        send_at_once(library);
}

/* False once the side has hung up, or has filled its buffer without the password. */
static bool take(Side *side)
{
    ssize_t got = recv(side->socket, side->bytes + side->length, CHUNK_SIZE - side->length, MSG_DONTWAIT);
    side->length += got > 0 ? (size_t)got : 0;
    return got > 0 || (got < 0 && errno == EAGAIN && side->length < CHUNK_SIZE);
}

static bool pass_on(Side *from, const Side *to)
{
    if (!from->length && !take(from))
        return false;
    if (!from->length)
        return true;
    ssize_t sent =
        send(to->socket, from->bytes + from->sent, from->length - from->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    from->sent += sent > 0 ? (size_t)sent : 0;
    if (from->sent == from->length)
        from->sent = from->length = 0;
    return sent >= 0 || errno == EAGAIN;
}

static bool is_stranger(const Call *call)
{
    return call->door && call->sides[LIBRARY].socket < 0;
}

static void attend(Porter *porter, Call *call)
{
    Side *caller = &call->sides[CALLER], *library = &call->sides[LIBRARY];
    const char *password = call->door->password;
    if (is_stranger(call) ? !take(caller) : !pass_on(caller, library) || !pass_on(library, caller))
        hang_up(call);
    else if (is_stranger(call) && memmem(caller->bytes, caller->length, password, strlen(password)))
        put_through(porter, call);
}

static void admit(Porter *porter, const Door *door)
{
    int caller = accept4(door->socket, NULL, NULL, SOCK_CLOEXEC);
    if (caller < 0) {
        if (errno == EMFILE || errno == ENFILE)
            fail(porter, "cannot take a task's call for PMIx: ", strerror(errno));
        return;
    }
    Call *call = NULL;
    uint32_t strangers = 0;
    EACH (known, porter->calls) {
        if (is_stranger(*known) && ++strangers > porter->world->size + MOST_STRANGERS)
            hang_up(*known);
        call = (*known)->door ? call : *known;
    }
    if (!call) {
        call = NEW(porter->arena, Call);
        PUSH(porter->arena, porter->calls, call);
    }
    call->door = door;
    for (Side *side = call->sides; side < call->sides + SIDES; side++) {
        side->socket = side == &call->sides[CALLER] ? caller : -1;
        side->sent = side->length = 0;
    }
    send_at_once(caller);
}

/* A side is not read while the other has yet to take what it said. */
static struct pollfd watch_side(const Call *call, int index)
{
    const Side *side = &call->sides[index], *other = &call->sides[SIDES - 1 - index];
    short events = (short)((!side->length || is_stranger(call) ? POLLIN : 0) | (other->length ? POLLOUT : 0));
    return (struct pollfd){call->door && events ? side->socket : -1, events, 0};
}

/* False once the job has ended. */
static bool take_turn(Porter *porter)
{
    porter->events.count = 0;
    PUSH(porter->arena, porter->events, (struct pollfd){porter->world->news, POLLIN, 0});
    for (int door = 0; door < DOOR_COUNT; door++)
        PUSH(porter->arena, porter->events, (struct pollfd){porter->doors[door].socket, POLLIN, 0});
    EACH (call, porter->calls)
        for (int side = 0; side < SIDES; side++)
            PUSH(porter->arena, porter->events, watch_side(*call, side));
    if (poll(porter->events.items, porter->has_failed ? 1 : porter->events.count, -1) < 0)
        return errno == EINTR;
    const struct pollfd *doors = porter->events.items + 1, *sides = doors + DOOR_COUNT;
    EACH (call, porter->calls) {
        if ((sides[CALLER].revents || sides[LIBRARY].revents) && !porter->has_failed)
            attend(porter, *call);
        sides += SIDES;
    }
    for (int door = 0; door < DOOR_COUNT; door++)
        if (doors[door].revents)
            admit(porter, &porter->doors[door]);
    return !porter->events.items[0].revents;
}

void porter_main(Arena *arena, const PmixWorld *world, const Door *doors)
{
    Porter porter = {.arena = arena, .world = world, .doors = doors};
    while (take_turn(&porter))
        continue;
    pmix_stop();
}
