/* Finds a message's numbers, its jobspec and any request inside that, in one pass that builds nothing. */
#include "runtime/flux/parts.h"
#include "runtime/formats/error.h"
#include "runtime/formats/json/stream.h"

/* These bound the time that one message takes. A batch script and its files travel in the jobspec. */
enum { MOST_MESSAGE_MEBIBYTES = 16, MOST_TOKENS = 500000 };

static const char *const path_to_request[] = {"jobspec", "attributes", "system", "jsl", "request"};
enum { IN_MESSAGE = 1, IN_JSL = 5 };

typedef struct {
    Asked *asked;
    ClusterError error;
    unsigned depth;   /* of the objects and arrays that are open */
    unsigned on_path; /* how many of those lie on the path to the request */
    char key[16];     /* the latest, if it may matter */
    size_t tokens;
    bool has_jsl, has_request;
    int64_t version; /* of the envelope */
} Finder;

static void take_number(Finder *finder, int64_t number)
{
    Asked *asked = finder->asked;
    bool is_word = number >= 0 && number <= UINT32_MAX;
    if (finder->depth == IN_JSL && strcmp(finder->key, "version") == 0)
        finder->version = number;
    if (finder->depth != IN_MESSAGE)
        return;
    if (strcmp(finder->key, "id") == 0 && (asked->has_id = number >= 0))
        asked->id = (uint64_t)number;
    else if (strcmp(finder->key, "userid") == 0 && (asked->has_userid = is_word))
        asked->userid = (uint32_t)number;
    else if (strcmp(finder->key, "priority") == 0 && is_word)
        asked->priority = (uint32_t)number;
}

static Span *span_at(Finder *finder, unsigned depth)
{
    return depth == IN_MESSAGE ? &finder->asked->jobspec : depth == IN_JSL ? &finder->asked->request : NULL;
}

static void take_value(Finder *finder, const JsonToken *token)
{
    int64_t number;
    const char *end;
    unsigned depth = finder->depth;
    bool is_next = depth == 0 || (depth <= IN_JSL && strcmp(finder->key, path_to_request[depth - 1]) == 0);
    finder->has_jsl |= is_next && depth == IN_JSL - 1;
    finder->has_request |= is_next && depth == IN_JSL;
    if (json_token_integer(token, &number))
        take_number(finder, number);
    if (!is_next || token->kind != TOKEN_OBJECT)
        return;
    finder->on_path++;
    finder->asked->is_from_jsl |= finder->on_path == IN_JSL;
    if (span_at(finder, depth))
        *span_at(finder, depth) = (Span){json_token_spelling(token, &end), NULL};
}

static bool find_parts(void *context, const JsonToken *token)
{
    Finder *finder = context;
    bool is_on_path = finder->depth == finder->on_path;
    if (token->kind == TOKEN_END) {
        finder->depth--;
        if (is_on_path && span_at(finder, --finder->on_path))
            json_token_spelling(token, &span_at(finder, finder->on_path)->end);
    } else if (is_on_path && token->kind == TOKEN_KEY) {
        size_t length = token->length < sizeof finder->key ? token->length : 0;
        memcpy(finder->key, token->text, length);
        finder->key[length] = '\0';
    } else if (is_on_path) {
        take_value(finder, token);
    }
    finder->depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
    return ++finder->tokens <= MOST_TOKENS ||
           cluster_fail(&finder->error, CLUSTER_TOO_LARGE, NOWHERE,
                        "the jobspec has more keys and values than the scheduler's limit of %d", MOST_TOKENS);
}

jslm_status find_job(const char *payload, Asked *asked, jslm_error *error)
{
    *asked = (Asked){0};
    Finder *finder = &(Finder){.asked = asked};
    size_t most = (size_t)MOST_MESSAGE_MEBIBYTES << 20;
    Input input = {.rest = payload, .rest_size = strnlen(payload, most)};
    bool is_cut = input.rest_size == most;
    /* The job manager writes the id first, so even a message that is cut short can be answered. */
    if (input_open(&input, &finder->error))
        json_stream_read(&input, find_parts, finder, &finder->error);
    input_close(&input);
    if (is_cut)
        return jslm_fail(error, JSLM_TOO_LARGE, "the jobspec is larger than the scheduler's limit of %d MiB",
                         MOST_MESSAGE_MEBIBYTES);
    if (!cluster_ok(&finder->error))
        return cluster_error_export(&finder->error, error);
    if (!asked->jobspec.end)
        return jslm_fail(error, JSLM_INVALID, "the message has no jobspec");
    if (finder->has_jsl && !asked->is_from_jsl)
        return jslm_fail(error, JSLM_INVALID, "`attributes.system.jsl` must be an object");
    if (finder->has_request && finder->version != 1)
        return jslm_fail(
            error, JSLM_UNSUPPORTED,
            "`attributes.system.jsl` must have `version` 1; a later one needs a later scheduler");
    if (finder->has_request && !asked->request.end)
        return jslm_fail(error, JSLM_INVALID, "`attributes.system.jsl.request` must be a jobspec");
    return JSLM_OK;
}
