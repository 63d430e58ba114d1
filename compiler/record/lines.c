/* A record's lines: flat objects, read from the token stream since there may be half a million. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/record/files.h"
#include "runtime/formats/json/stream.h"

#define KEY(name, kind)                                                                                      \
    {                                                                                                        \
        name, sizeof(name) - 1, kind                                                                         \
    }

static const struct {
    const char *name;
    size_t length;
    JsonTokenKind kind;
} keys[KEY_COUNT] = {
    [KEY_JOB] = KEY("job", TOKEN_STRING),         [KEY_ID] = KEY("id", TOKEN_STRING),
    [KEY_STATE] = KEY("state", TOKEN_STRING),     [KEY_ATTEMPT] = KEY("attempt", TOKEN_NUMBER),
    [KEY_LOG] = KEY("log", TOKEN_STRING),         [KEY_SWEEP] = KEY("sweep", TOKEN_STRING),
    [KEY_VALUES] = KEY("values", TOKEN_STRING),   [KEY_IDENTITY] = KEY("identity", TOKEN_STRING),
    [KEY_DIGEST] = KEY("digest", TOKEN_STRING),   [KEY_REQUEST] = KEY("request", TOKEN_STRING),
    [KEY_WAITS] = KEY("waits", TOKEN_ARRAY),      [KEY_RETRY] = KEY("retry", TOKEN_NUMBER),
    [KEY_KEPT] = KEY("kept", TOKEN_NUMBER),       [KEY_AS] = KEY("as", TOKEN_STRING),
    [KEY_CLUSTER] = KEY("cluster", TOKEN_STRING), [KEY_PART] = KEY("part", TOKEN_STRING),
    [KEY_EXIT] = KEY("exit", TOKEN_NUMBER),       [KEY_SIGNAL] = KEY("signal", TOKEN_NUMBER),
    [KEY_CAUSE] = KEY("cause", TOKEN_STRING),     [KEY_ERRORS] = KEY("errors", TOKEN_STRING),
    [KEY_NOTE] = KEY("note", TOKEN_STRING),       [KEY_VALUE] = KEY("value", TOKEN_STRING),
    [KEY_PHASE] = KEY("phase", TOKEN_STRING),
};

typedef struct {
    Record *record;
    LineReader *read;
    Line line;
    Key key; /* KEY_COUNT for one of a later release */
    unsigned depth;
    const char *rest; /* just past the last line that was taken */
} Reading;

static Key key_of(const JsonToken *token)
{
    Key key = 0;
    while (key < KEY_COUNT &&
           (keys[key].length != token->length || memcmp(keys[key].name, token->text, token->length) != 0))
        key++;
    return key;
}

static bool take_value(Reading *reading, const JsonToken *token)
{
    Arena *arena = reading->record->arena;
    Key key = reading->key;
    if (key == KEY_COUNT || token->kind == TOKEN_NULL)
        return true;
    if (token->kind != (reading->depth == 1 ? keys[key].kind : TOKEN_STRING))
        return false;
    if (token->kind == TOKEN_NUMBER) {
        int64_t number;
        bool fits = json_token_integer(token, &number) && number >= 0 && number <= INT32_MAX;
        reading->line.numbers[key] = fits ? (uint32_t)number : 0;
        return fits;
    }
    if (token->kind == TOKEN_STRING && reading->depth == 1)
        reading->line.texts[key] = arena_strndup(arena, token->text, token->length);
    else if (token->kind == TOKEN_STRING)
        PUSH(arena, reading->line.waits, arena_strndup(arena, token->text, token->length));
    return true;
}

static bool take_token(void *context, const JsonToken *token, bool *is_sound)
{
    Reading *reading = context;
    if (token->kind == TOKEN_END && --reading->depth == 0) {
        *is_sound = reading->read(reading->record, &reading->line);
        return true;
    }
    if (reading->depth == 0) {
        reading->line = (Line){0};
        *is_sound = token->kind == TOKEN_OBJECT;
    } else if (token->kind == TOKEN_KEY) {
        reading->key = reading->depth == 1 ? key_of(token) : reading->key;
    } else if (token->kind != TOKEN_END) {
        *is_sound = take_value(reading, token);
    }
    reading->depth += token->kind == TOKEN_OBJECT || token->kind == TOKEN_ARRAY;
    return false;
}

static bool visit(void *context, const JsonToken *token)
{
    bool is_sound = true;
    if (take_token(context, token, &is_sound) && is_sound)
        json_token_spelling(token, &((Reading *)context)->rest);
    return is_sound;
}

/* Returns the start of the first bad line, or NULL. */
static const char *read_from(Record *record, LineReader *read, const char *start, const char *end)
{
    Reading reading = {.record = record, .read = read, .rest = start};
    Input input = {.rest = start, .rest_size = (size_t)(end - start)};
    ClusterError error;
    JsonLimits limits = {.depth = 16, .length = JSON_STREAM_MAX_STRING};
    bool is_sound =
        input_open(&input, &error) && json_stream_read_all(&input, limits, visit, &reading, &error);
    input_close(&input);
    const char *bad = reading.rest + strspn(reading.rest, " \t\r\n");
    return is_sound || bad >= end ? NULL : bad;
}

static size_t any_size(const char *start, size_t length)
{
    (void)start, (void)length;
    return INT32_MAX;
}

const char *read_lines(Record *record, const char *name, LineReader *read)
{
    Arena scratch = {0};
    int descriptor =
        open(arena_printf(&scratch, "%s/%s", record->folder, name), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const Source *source = descriptor < 0 ? NULL : disk_read(&scratch, descriptor, name, any_size);
    const char *fault = source ? NULL : arena_printf(record->arena, "%s: %s", name, strerror(errno));
    const char *end = source ? memrchr(source->text, '\n', source->length) : NULL;
    for (const char *at = source ? source->text : NULL; end && at < end;) {
        const char *bad = read_from(record, read, at, end);
        if (bad && !fault) {
            uint32_t number = 1;
            for (const char *byte = source->text; byte < bad; byte++)
                number += *byte == '\n';
            fault = arena_printf(record->arena, "line %u of %s makes no sense", number, name);
        }
        at = bad ? memchr(bad, '\n', (size_t)(end - bad) + 1) : end;
    }
    if (descriptor >= 0)
        close(descriptor);
    arena_free(&scratch);
    return fault;
}
