#include "compiler/target/local/mpi/pmi1.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/base/text.h"

/* The first three count the closing NUL. */
enum {
    NAME_SIZE = 256,
    KEY_SIZE = 64,
    VALUE_SIZE = 1024,
    ENTRY_OVERHEAD = 64,
    STORE_BYTES_PER_RANK = 4 << 20,
    STORE_BYTES = 256 << 20,
};

/* The fields that matter here. Those that the line lacks are NULL. */
typedef struct {
    Pmi1Server *server;
    uint32_t rank;
    const char *command, *long_command, *version, *store, *key, *value, *exit_code;
} Request;

/* Fields come in any order, but a value may hold blanks, so it takes the rest of the line. */
static void read_fields(char *line, Request *request)
{
    const struct {
        const char *prefix, **field;
    } fields[] = {
        {"cmd=", &request->command},   {"mcmd=", &request->long_command}, {"pmi_version=", &request->version},
        {"kvsname=", &request->store}, {"key=", &request->key},           {"exitcode=", &request->exit_code}};
    for (char *word; (word = strsep(&line, " \t"));) {
        if (starts_with(word, "value=")) {
            if (line && request->command && request->store && request->key) {
                line[-1] = ' ';
                line = NULL;
            }
            request->value = word + strlen("value=");
        }
        for (size_t i = 0; i < LENGTH_OF(fields); i++)
            if (starts_with(word, fields[i].prefix))
                *fields[i].field = word + strlen(fields[i].prefix);
    }
}

static PRINTF_LIKE(2) bool reply(const Request *request, const char *format, ...)
{
    char line[PMI1_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    request->server->send(request->server->context, request->rank, line);
    return true;
}

static void tell(const Request *request, News news)
{
    news.rank = request->rank;
    request->server->tell(request->server->context, &news);
}

/* `quoted` is the task's own text, which ends up on a terminal. */
static bool fault(const Request *request, const char *deed, const char *quoted)
{
    News news = {.kind = NEWS_FAULT};
    snprintf(news.text, sizeof news.text, "task %u %s%.40s", request->rank, deed, quoted ? quoted : "");
    for (char *at = news.text; *at; at++)
        *at = isprint((unsigned char)*at) ? *at : '?';
    tell(request, news);
    return false;
}

static bool greet(const Request *request)
{
    if (!same_text(request->version, "1"))
        return fault(request,
                     "asked for a version of PMI other than 1, which jsl does not serve: ", request->version);
    request->server->clients[request->rank]->is_greeted = true;
    return reply(request, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
}

/* A key may be put again, since a script may run one MPI program after another. */
static bool put(const Request *request)
{
    Pmi1Server *server = request->server;
    if (!same_text(request->store, server->name) || !request->key || !request->value ||
        strlen(request->key) >= KEY_SIZE || strlen(request->value) >= VALUE_SIZE)
        return reply(request, "cmd=put_result rc=-1 msg=bad_store_key_or_value\n");
    server->stored_bytes += strlen(request->key) + strlen(request->value) + ENTRY_OVERHEAD;
    if (server->stored_bytes > STORE_BYTES || server->stored_bytes / server->size > STORE_BYTES_PER_RANK)
        return fault(request, "put more into PMI's store than it holds", NULL);
    map_put(server->arena, &server->store, arena_strdup(server->arena, request->key),
            arena_strdup(server->arena, request->value));
    return reply(request, "cmd=put_result rc=0 msg=success\n");
}

static bool get(const Request *request)
{
    const Pmi1Server *server = request->server;
    bool is_valid = same_text(request->store, server->name) && request->key;
    /* One node, even where more are pretended: the ranks do share its memory. */
    if (is_valid && same_text(request->key, "PMI_process_mapping"))
        return reply(request, "cmd=get_result rc=0 msg=success value=(vector,(0,1,%u))\n", server->size);
    const char *value = is_valid ? map_get(&server->store, request->key) : NULL;
    return value ? reply(request, "cmd=get_result rc=0 msg=success value=%s\n", value)
                 : reply(request, "cmd=get_result rc=-1 msg=key_not_found\n");
}

static bool enter_barrier(const Request *request)
{
    Pmi1Server *server = request->server;
    server->clients[request->rank]->is_in_barrier = true;
    tell(request, (News){.kind = NEWS_WAITS});
    if (++server->in_barrier < server->size)
        return true;
    server->in_barrier = 0;
    for (uint32_t rank = 0; rank < server->size; rank++) {
        server->clients[rank]->is_in_barrier = false;
        server->send(server->context, rank, "cmd=barrier_out rc=0\n");
    }
    return true;
}

static bool answer(const Request *request)
{
    static const char *const unserved[][2] = {{"publish_name", "publish_result"},
                                              {"unpublish_name", "unpublish_result"},
                                              {"lookup_name", "lookup_result"}};
    const Pmi1Server *server = request->server;
    const Pmi1Client *client = server->clients[request->rank];
    const char *command = request->command;
    if (same_text(request->long_command, "spawn"))
        return fault(request, "called MPI_Comm_spawn, which jsl does not serve", NULL);
    if (!command)
        return fault(request, "wrote something other than a request to $PMI_FD", NULL);
    if (same_text(command, "abort")) {
        int code = request->exit_code ? (int)strtol(request->exit_code, NULL, 10) : 1;
        tell(request, (News){.kind = NEWS_ABORTED, .code = code});
        return true;
    }
    if (client->is_in_barrier || (!client->is_greeted && !same_text(command, "init")))
        return fault(request, "sent a PMI request out of turn: ", command);
    if (same_text(command, "init"))
        return greet(request);
    if (same_text(command, "put"))
        return put(request);
    if (same_text(command, "get"))
        return get(request);
    if (same_text(command, "barrier_in"))
        return enter_barrier(request);
    if (same_text(command, "get_maxes"))
        return reply(request, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n", NAME_SIZE,
                     KEY_SIZE, VALUE_SIZE);
    if (same_text(command, "get_appnum"))
        return reply(request, "cmd=appnum rc=0 appnum=%u\n", server->apps[request->rank]);
    if (same_text(command, "get_universe_size"))
        return reply(request, "cmd=universe_size rc=0 size=%u\n", server->size);
    if (same_text(command, "get_my_kvsname"))
        return reply(request, "cmd=my_kvsname rc=0 kvsname=%s\n", server->name);
    if (same_text(command, "finalize")) {
        tell(request, (News){.kind = NEWS_FINALIZED});
        return reply(request, "cmd=finalize_ack rc=0\n");
    }
    for (size_t i = 0; i < LENGTH_OF(unserved); i++)
        if (same_text(command, unserved[i][0]))
            return reply(request, "cmd=%s rc=-1 msg=not_served\n", unserved[i][1]);
    return fault(request, "sent an unknown PMI request: ", command);
}

bool pmi1_receive(Pmi1Server *server, uint32_t rank, const char *bytes, size_t length)
{
    if (!server->clients)
        server->clients = arena_alloc(server->arena, server->size * sizeof *server->clients);
    if (!server->clients[rank])
        server->clients[rank] = NEW(server->arena, Pmi1Client);
    Pmi1Client *client = server->clients[rank];
    for (size_t i = 0; i < length; i++) {
        Request request = {.server = server, .rank = rank};
        if (!bytes[i] || client->length == sizeof client->line)
            return fault(&request, "sent a PMI request that is too long or is not text", NULL);
        client->line[client->length++] = bytes[i];
        if (bytes[i] != '\n')
            continue;
        client->line[client->length - 1] = '\0';
        client->length = 0;
        read_fields(client->line, &request);
        if (!answer(&request))
            return false;
    }
    return true;
}
