/* Over its socket a keeper gets a length with the job's files, then an assignment; it answers with a Reply.
 */
#include "compiler/target/local/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/text.h"

typedef struct {
    Ending ending;
    bool is_free; /* for another job */
} Reply;

/* ---- An assignment as bytes ---- */

/* One walk both packs and unpacks, so the two cannot disagree. */
typedef struct {
    Text packed;
    char *next; /* NULL while it packs */
} Parcel;

/* Returns where the bytes are for this process. */
static void *carry(Parcel *parcel, const void *bytes, size_t size)
{
    size_t padding = -size % sizeof(double);
    if (parcel->next) {
        char *here = parcel->next;
        parcel->next += size + padding;
        return here;
    }
    text_add_bytes(&parcel->packed, bytes, size);
    text_add_repeated(&parcel->packed, '\0', padding);
    return (void *)bytes;
}

#define CARRY_ITEMS(parcel, vector)                                                                          \
    ((vector).items = carry(parcel, (vector).items, (vector).count * sizeof *(vector).items))

static void carry_string(Parcel *parcel, const char **string)
{
    if (*string)
        *string = carry(parcel, *string, strlen(parcel->next ? parcel->next : *string) + 1);
}

static void carry_strings(Parcel *parcel, Strings *strings)
{
    CARRY_ITEMS(parcel, *strings);
    EACH (string, *strings)
        carry_string(parcel, string);
}

static Assignment *carry_assignment(Parcel *parcel, Assignment *assignment)
{
    assignment = carry(parcel, assignment, sizeof *assignment);
    Supervision *supervision = &assignment->supervision;
    CARRY_ITEMS(parcel, supervision->alarms);
    CARRY_ITEMS(parcel, supervision->tasks);
    EACH (task, supervision->tasks) {
        carry_strings(parcel, &task->command);
        carry_strings(parcel, &task->variables);
        carry_string(parcel, &task->cpus);
    }
    carry_string(parcel, &supervision->input);
    carry_string(parcel, &supervision->folder);
    carry_string(parcel, &assignment->surroundings.directory);
    carry_strings(parcel, &assignment->surroundings.variables);
    return assignment;
}

/* ---- The socket ---- */

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(STREAM_COUNT * sizeof(int))];
} Enclosure;

static bool send_all(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(socket, (char *)bytes + done, size - done, 0));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

/* The parcel starts with room for its length. In one call if it can be, so that the keeper wakes once. */
static bool send_parcel(int socket, Text *packed, const int *files)
{
    uint64_t length = packed->length - sizeof length;
    memcpy(packed->data, &length, sizeof length);
    Enclosure enclosure = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){packed->data, packed->length}, .msg_iovlen = 1};
    if (files) {
        enclosure.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(STREAM_COUNT * sizeof(int)),
                                            .cmsg_level = SOL_SOCKET,
                                            .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&enclosure.header), files, STREAM_COUNT * sizeof(int));
        message.msg_control = &enclosure;
        message.msg_controllen = sizeof enclosure;
    }
    ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
    return sent > 0 && send_all(socket, packed->data + sent, packed->length - (size_t)sent);
}

/* Makes the files that come with it our output and error. NULL once jsl has hung up. */
static Assignment *receive_assignment(Arena *arena, int socket)
{
    uint64_t length;
    Enclosure enclosure;
    struct msghdr message = {.msg_iov = &(struct iovec){&length, sizeof length},
                             .msg_iovlen = 1,
                             .msg_control = &enclosure,
                             .msg_controllen = sizeof enclosure};
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, 0)) != sizeof length || message.msg_flags & MSG_CTRUNC)
        return NULL;
    for (int stream = 0; message.msg_controllen && stream < STREAM_COUNT; stream++) {
        int file;
        memcpy(&file, CMSG_DATA(&enclosure.header) + stream * sizeof file, sizeof file);
        dup2(file, STDOUT_FILENO + stream);
        close(file);
    }
    Parcel parcel = {.next = arena_alloc(arena, length)};
    return receive_all(socket, parcel.next, length) ? carry_assignment(&parcel, NULL) : NULL;
}

/* ---- In the keeper ---- */

/* Other signals were meant for the job before. */
static bool is_told_to_stop(void)
{
    sigset_t all;
    sigfillset(&all);
    for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){0})) > 0;)
        if (number == STOP_SIGNAL)
            return true;
    return false;
}

static char **copy_of_environment(Arena *arena)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    return environ ? arena_copy(arena, (void *)environ, (count + 1) * sizeof *environ) : NULL;
}

static Ending keep(Arena *arena, Assignment *assignment)
{
    const char *directory = assignment->surroundings.directory;
    if (is_told_to_stop())
        return (Ending){.kind = ENDING_STOPPED};
    if (directory && chdir(directory) != 0) {
        dprintf(STDERR_FILENO, "jsl: cannot enter %s: %s\n", directory, strerror(errno));
        return (Ending){.kind = ENDING_UNKNOWN};
    }
    char **own = environ;
    environ = copy_of_environment(arena);
    enter_environment(arena, &assignment->surroundings);
    assignment->supervision.arena = arena;
    assignment->supervision.adopts = true;
    Ending ending = supervise(&assignment->supervision);
    environ = own;
    return ending;
}

static void let_go_of_output(int nothing)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        dup2(nothing, STDOUT_FILENO + stream);
}

/* In a session of its own, so that only jsl hears Ctrl-C. It ends its job even if jsl is killed. */
static _Noreturn void serve(int socket, pid_t parent)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, STOP_SIGNAL);
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC), home = open(".", O_PATH | O_CLOEXEC);
    let_go_of_output(nothing);
    /* If anything has called setenv, the array is the C library's, and the next call frees it. */
    Arena lasting = {0};
    environ = copy_of_environment(&lasting);
    for (Reply reply = {.is_free = nothing >= 0}; reply.is_free && getppid() == parent;) {
        Arena arena = {0};
        Assignment *assignment = receive_assignment(&arena, socket);
        if (!assignment)
            break;
        reply.ending = keep(&arena, assignment);
        let_go_of_output(nothing);
        reply.is_free =
            waitpid(-1, NULL, WNOHANG) < 0 && (!assignment->surroundings.directory || fchdir(home) == 0);
        arena_free(&arena);
        send_all(socket, &reply, sizeof reply);
    }
    _exit(0);
}

/* ---- In jsl ---- */

static bool fork_keeper(Keepers *keepers, Keeper *keeper)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t parent = getpid(), process = fork();
    if (process == 0) {
        close(ends[0]);
        keepers->close_others(keepers->context);
        serve(ends[1], parent);
    }
    int cause = errno;
    close(ends[1]);
    if (process > 0)
        *keeper = (Keeper){.process = process, .socket = ends[0]};
    else
        close(ends[0]);
    errno = cause;
    return process > 0;
}

static void dismiss(Keeper *keeper)
{
    int cause = errno;
    shutdown(keeper->socket, SHUT_RDWR);
    close(keeper->socket);
    TEMP_FAILURE_RETRY(waitpid(keeper->process, NULL, 0));
    *keeper = (Keeper){0};
    errno = cause;
}

/* One that was idle may have been killed meanwhile. */
bool assign_keeper(Keepers *keepers, Keeper *keeper, Assignment *assignment, const int *files)
{
    Parcel parcel = {0};
    text_add_repeated(&parcel.packed, '\0', sizeof(uint64_t));
    carry_assignment(&parcel, assignment);
    for (bool is_new = false; !is_new && !keeper->process;) {
        is_new = !keepers->idle.count;
        if (!is_new)
            *keeper = keepers->idle.items[--keepers->idle.count];
        if ((!is_new || fork_keeper(keepers, keeper)) && !send_parcel(keeper->socket, &parcel.packed, files))
            dismiss(keeper);
    }
    text_free(&parcel.packed);
    return keeper->process != 0;
}

/* The signal may come after its job has ended, so it is given no other. */
void stop_keeper(Keeper *keeper)
{
    kill(keeper->process, STOP_SIGNAL);
    keeper->is_stopped = true;
}

Ending await_keeper(Keepers *keepers, Keeper *keeper)
{
    Reply reply;
    if (!receive_all(keeper->socket, &reply, sizeof reply))
        reply = (Reply){.ending.kind = ENDING_UNKNOWN};
    if (reply.is_free && !keeper->is_stopped)
        PUSH(keepers->arena, keepers->idle, *keeper);
    else
        dismiss(keeper);
    *keeper = (Keeper){0};
    return reply.ending;
}

void dismiss_keepers(Keepers *keepers)
{
    EACH (keeper, keepers->idle)
        shutdown(keeper->socket, SHUT_RDWR); /* so that they all end at once */
    EACH (keeper, keepers->idle)
        dismiss(keeper);
    keepers->idle.count = 0;
}
