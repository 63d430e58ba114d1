/* jsl lsp: the language server, on standard input and output. */
#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/lsp/protocol/server.h"

enum { KEPT_MEMORY = 32 << 20 };
enum { MOST_BLOCKS_AHEAD = 1024 }; /* so that input without end is still served */

/* An editor may not read until it has written, so input is taken first when the output is full. */
static bool send_output(Server *server, Output *output, bool takes_input)
{
    Text *answers = server_output(server);
    struct pollfd waits[] = {{STDOUT_FILENO, POLLOUT, 0}, {takes_input ? STDIN_FILENO : -1, POLLIN, 0}};
    size_t sent = 0;
    while (sent < answers->length) {
        if (poll(waits, LENGTH_OF(waits), -1) > 0 && !waits[0].revents)
            break;
        size_t size = answers->length - sent < PIPE_BUF ? answers->length - sent : PIPE_BUF;
        text_add_bytes(&output->pending, answers->data + sent, size);
        sent += size;
        if (!output_flush(output))
            return false;
    }
    if (sent) {
        memmove(answers->data, answers->data + sent, answers->length - sent);
        text_truncate(answers, answers->length - sent);
    }
    return true;
}

/* Keystrokes that are already waiting are taken first, so that only the latest text is diagnosed. */
static bool await_input(Server *server, Output *output)
{
    struct pollfd waits[1 + SERVER_WORKERS] = {{STDIN_FILENO, POLLIN, 0}};
    for (poll(waits, 1, 0); !waits[0].revents;) {
        server_catch_up(server);
        if (!send_output(server, output, true))
            return false;
        int workers[SERVER_WORKERS], timeout = server_waits_for(server, workers);
        for (int i = 0; i < SERVER_WORKERS; i++)
            waits[1 + i] = (struct pollfd){workers[i], POLLIN, 0};
        poll(waits, LENGTH_OF(waits), timeout);
    }
    return true;
}

/* Reads all that has arrived, without waiting. False once the input has ended. */
static bool take_input(Server *server, Status *status)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    for (int blocks = 0; blocks < MOST_BLOCKS_AHEAD && poll(&input, 1, 0) > 0; blocks++) {
        char block[65536];
        ssize_t got = read(STDIN_FILENO, block, sizeof block);
        if (got > 0) {
            server_receive(server, block, (size_t)got);
        } else if (got == 0 || (errno != EINTR && errno != EAGAIN)) {
            *status = got ? trouble("cannot read standard input: %s", strerror(errno)) : STATUS_OK;
            return false;
        }
    }
    return true;
}

static Status run_lsp(const Arguments *arguments)
{
    if (arguments->files.count)
        return wrong_call(arguments->command, NULL,
                          "`jsl lsp` takes no file: an editor starts it and sends them");
    /* Each edit frees an analysis and makes another, which would otherwise fault its pages in anew. */
    mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY);
    mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);
    Server *server = server_new((ServerOptions){disk_loader, JSL_VERSION, true});
    Output output = standard_output();
    Status status = STATUS_OK;
    for (bool is_open = true; !server_has_exited(server) && send_output(server, &output, is_open);) {
        is_open = is_open && take_input(server, &status);
        if (!server_serve(server) && !(is_open && await_input(server, &output)))
            break;
    }
    send_output(server, &output, false);
    /* A failed write ends the serving at any point, perhaps with `shutdown` still to come. */
    if (!output.failure && server_phase(server) != SERVER_SHUT_DOWN)
        status = worse(status, STATUS_BAD_INPUT);
    server_free(server);
    return worse(status, output_close(&output));
}

const Command lsp_command = {
    .name = "lsp",
    .summary = "serve an editor as a language server",
    .operands = "",
    .flags =
        (const FlagUse[]){
            {FLAG_STDIO, "use standard input and output, as it always does"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl lsp    # an editor starts it; the manual's page on editors has the set-up for each\n",
    .run = run_lsp,
};
