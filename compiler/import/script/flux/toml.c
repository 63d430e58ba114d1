#include "compiler/import/script/flux/toml.h"

#include "runtime/formats/toml/toml.h"

/* A new reference; or NULL, with the place of what JSON cannot hold. */
static json_t *to_json(const JsonValue *value, jslm_position *fault)
{
    json_t *made = value->kind == TOKEN_OBJECT   ? json_object()
                   : value->kind == TOKEN_ARRAY  ? json_array()
                   : value->kind == TOKEN_STRING ? json_string(value->text)
                                                 : json_loads(value->text, JSON_DECODE_ANY, NULL);
    *fault = value->position;
    for (const JsonValue *inner = value->first; inner; inner = inner->next) {
        json_t *item = to_json(inner, fault);
        if (inner->key ? json_object_set_new(made, inner->key, item) : json_array_append_new(made, item)) {
            json_decref(made);
            return NULL;
        }
    }
    return made;
}

json_t *toml_parse(Arena *arena, const char *text, const char **fault)
{
    ClusterError error = {0};
    JsonCollector document = {.error = &error};
    json_t *table = toml_read(text, strlen(text), &document) ? to_json(document.root, &error.position) : NULL;
    json_collector_free(&document);
    must_have_memory(error.status != CLUSTER_NO_MEMORY);
    *fault = text;
    for (uint32_t line = 1; !table && line < error.position.line; line++)
        *fault = strchr(*fault, '\n') + 1;
    return json_owned_by(arena, table);
}
