/* Each message to a keeper ends its last worker. One that bears descriptors starts another. */
#include "compiler/lsp/workspace/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* An order is a file in memory, since writing to a pipe could make the server wait. */
typedef struct {
    int order, answer;
} Errand;

typedef struct {
    char byte;
    struct iovec body;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(Errand))];
    struct msghdr header;
} Envelope;

static struct msghdr *empty_envelope(Envelope *envelope)
{
    *envelope = (Envelope){.body = {&envelope->byte, 1},
                           .header = {.msg_iov = &envelope->body,
                                      .msg_iovlen = 1,
                                      .msg_control = envelope->control,
                                      .msg_controllen = sizeof envelope->control}};
    return &envelope->header;
}

static bool send_errand(int orders, Errand errand)
{
    Envelope envelope;
    struct cmsghdr *rights = CMSG_FIRSTHDR(empty_envelope(&envelope));
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof errand), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &errand, sizeof errand);
    return sendmsg(orders, &envelope.header, MSG_NOSIGNAL) > 0;
}

static pid_t run_errand(const Keeping *keeping, int orders, Errand errand)
{
    pid_t process = worker_fork();
    if (process == 0) {
        close(orders); /* or the server could not tell that the keeper is gone */
        FILE *order = fdopen(errand.order, "rb");
        _exit(!order || fseek(order, 0, SEEK_SET) != 0 ||
              !worker_answer(errand.answer, keeping->work(keeping->context, order)));
    }
    close(errand.order);
    close(errand.answer);
    return process;
}

_Noreturn static void take_orders(const Keeping *keeping, int orders)
{
    Envelope envelope;
    for (pid_t worker = 0; TEMP_FAILURE_RETRY(recvmsg(orders, empty_envelope(&envelope), 0)) > 0;) {
        if (worker > 0)
            kill(worker, SIGKILL);
        bury_the_dead();
        const struct cmsghdr *rights = CMSG_FIRSTHDR(&envelope.header);
        Errand errand;
        worker = 0;
        if (rights && rights->cmsg_len == CMSG_LEN(sizeof errand)) {
            memcpy(&errand, CMSG_DATA(rights), sizeof errand);
            worker = run_errand(keeping, orders, errand);
        }
    }
    _exit(0);
}

bool keeper_start(Keeper *keeper, Keeping keeping)
{
    int ends[2], answer;
    keeper_stop(keeper);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t process = worker_split(&keeper->loader, &answer);
    if (process == 0) {
        close(ends[0]);
        worker_answer(answer, keeping.load(keeping.context));
        take_orders(&keeping, ends[1]);
    }
    close(ends[1]);
    keeper->orders = ends[0];
    if (process < 0)
        close(ends[0]);
    return process > 0;
}

bool keeper_employ(const Keeper *keeper, Worker *worker, const Text *order)
{
    int ends[2];
    worker_stop(worker);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    int file = memfd_create("order", MFD_CLOEXEC);
    bool is_sent = file >= 0 && write(file, order->data, order->length) == (ssize_t)order->length &&
                   fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
                   send_errand(keeper->orders, (Errand){file, ends[1]});
    if (file >= 0)
        close(file);
    close(ends[1]);
    if (is_sent)
        *worker =
            (Worker){.process = keeper->loader.process, .descriptor = ends[0], .keeper = keeper->orders};
    else
        close(ends[0]);
    return is_sent;
}

void keeper_stop(Keeper *keeper)
{
    if (keeper->loader.process)
        close(keeper->orders);
    worker_stop(&keeper->loader);
}
