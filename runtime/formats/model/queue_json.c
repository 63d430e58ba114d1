#include "runtime/formats/model/queue_json.h"

#include "runtime/formats/json/decimal.h"
#include "runtime/formats/json/out.h"
#include "runtime/formats/model/queue_keys.h"

/* A limit that is passed over would let through the jobs that it is there to refuse. */
static bool check_keys(const JsonValue *object, ClusterError *error)
{
    for (const JsonValue *member = object->first; member; member = member->next)
        if (!queue_key_named(member->key) && strcmp(member->key, "type") != 0 &&
            strcmp(member->key, "name") != 0 && strcmp(member->key, "hosts") != 0 &&
            strcmp(member->key, "ranks") != 0)
            return JSON_FAIL(error, member, "a queue has no key \"%.64s\"", member->key);
    return true;
}

static void read_key(const JsonValue *object, const QueueKey *key, jslm_queue *queue, ClusterError *error)
{
    const JsonValue *given =
        json_value_optional(object, key->name, key->kind == QUEUE_FLAG ? TOKEN_BOOLEAN : TOKEN_NUMBER, error);
    if (!given)
        return;
    QueueValue value = {0};
    if (key->kind == QUEUE_FLAG)
        value.number = given->text[0] == 't';
    else if (key->kind == QUEUE_SECONDS)
        value.seconds = decimal_read(given->text);
    else
        value.number = (uint64_t)json_value_number(object, key->name, 0, INT64_MAX, error);
    queue_set(queue, key, value);
}

bool queue_read_json(const JsonValue *object, jslm_queue *queue, ClusterError *error)
{
    if (!json_value_expect(object, TOKEN_OBJECT, "a queue", error) || !check_keys(object, error))
        return false;
    const JsonValue *name = json_value_required(object, "name", TOKEN_STRING, error);
    const JsonValue *hosts = json_value_optional(object, "hosts", TOKEN_STRING, error);
    const JsonValue *ranks = json_value_optional(object, "ranks", TOKEN_STRING, error);
    *queue = (jslm_queue){.api = JSLM_API,
                          .name = name ? name->text : NULL,
                          .hosts = hosts ? hosts->text : NULL,
                          .ranks = ranks ? ranks->text : NULL};
    for (size_t i = 0; queue_key_at(i); i++)
        read_key(object, queue_key_at(i), queue, error);
    return cluster_ok(error);
}

void queue_write_json(const jslm_queue *queue, Writer *out)
{
    json_out_string_member(out, "name", queue->name);
    if (queue->hosts)
        json_out_string_member(out, "hosts", queue->hosts);
    if (queue->ranks)
        json_out_string_member(out, "ranks", queue->ranks);
    for (size_t i = 0; queue_key_at(i); i++) {
        const QueueKey *key = queue_key_at(i);
        QueueValue value;
        if (!queue_get(queue, key, &value))
            continue;
        json_out_key(out, key->name);
        if (key->kind == QUEUE_FLAG)
            write_text(out, "true");
        else if (key->kind == QUEUE_SECONDS)
            write_text(out, decimal_write_short((char[DECIMAL_SIZE]){0}, value.seconds));
        else
            jslm_write_number(out, value.number, 0);
    }
}
