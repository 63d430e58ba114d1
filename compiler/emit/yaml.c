#include "compiler/emit/yaml.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

static int append_output(void *text, unsigned char *bytes, size_t size)
{
    text_add_bytes(text, (const char *)bytes, size);
    return 1;
}

/* Our strings are UTF-8 and our writer cannot fail, so libyaml fails only for lack of memory. */
/* libyaml guards the syntax, but would leave `yes`, `1e3` or `12:30` bare for a reader to convert. */
static bool reads_as_string(const char *string)
{
    static const char *const words[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (strcasecmp(string, words[i]) == 0)
            return false;
    bool is_exponent = tolower((unsigned char)string[0]) == 'e' && !isalpha((unsigned char)string[1]);
    return (isalpha((unsigned char)string[0]) && !is_exponent) || string[0] == '/' ||
           starts_with(string, "./");
}

static yaml_scalar_style_t style_of(const char *string)
{
    /* These break a line in YAML 1.1 but not in 1.2; only an escape means the same to both. */
    static const char *const odd_breaks[] = {"\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
    for (size_t i = 0; i < LENGTH_OF(odd_breaks); i++)
        if (strstr(string, odd_breaks[i]))
            return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    if (strchr(string, '\n'))
        return YAML_LITERAL_SCALAR_STYLE;
    return reads_as_string(string) ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

static void emit_scalar(yaml_emitter_t *emitter, const char *bytes, size_t length, yaml_scalar_style_t style)
{
    yaml_event_t event;
    must_have_memory(yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)bytes, (int)length,
                                                  1, 1, style));
    must_have_memory(yaml_emitter_emit(emitter, &event));
}

/* A number, boolean or null. YAML 1.1 wants a point and a sign with an exponent: 1.0e+20. */
static void emit_literal(yaml_emitter_t *emitter, const json_t *value)
{
    Text json = {0};
    Text yaml = {0};
    text_add_json(&json, value, JSON_ONE_LINE);
    const char *exponent = json_is_real(value) ? strchr(json.data, 'e') : NULL;
    if (exponent)
        text_printf(&yaml, "%.*s%se%s%s", (int)(exponent - json.data), json.data,
                    strchr(json.data, '.') ? "" : ".0", exponent[1] == '-' ? "" : "+", exponent + 1);
    const Text *spelling = exponent ? &yaml : &json;
    emit_scalar(emitter, spelling->data, spelling->length, YAML_PLAIN_SCALAR_STYLE);
    text_free(&json);
    text_free(&yaml);
}

static void emit_value(yaml_emitter_t *emitter, json_t *value);

static void emit_mapping(yaml_emitter_t *emitter, json_t *object)
{
    yaml_event_t event;
    must_have_memory(yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE));
    must_have_memory(yaml_emitter_emit(emitter, &event));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        emit_scalar(emitter, key, strlen(key), style_of(key));
        emit_value(emitter, json_object_iter_value(at));
    }
    must_have_memory(yaml_mapping_end_event_initialize(&event));
    must_have_memory(yaml_emitter_emit(emitter, &event));
}

/* Such a list, a command for one, reads best on one line. */
static bool holds_only_words(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (json_is_object(item) || json_is_array(item) ||
            (json_is_string(item) && strchr(json_string_value(item), '\n')))
            return false;
    }
    return true;
}

static void emit_sequence(yaml_emitter_t *emitter, const json_t *array)
{
    yaml_event_t event;
    yaml_sequence_style_t style =
        holds_only_words(array) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    must_have_memory(yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, style));
    must_have_memory(yaml_emitter_emit(emitter, &event));
    for (size_t i = 0; i < json_array_size(array); i++)
        emit_value(emitter, json_array_get(array, i));
    must_have_memory(yaml_sequence_end_event_initialize(&event));
    must_have_memory(yaml_emitter_emit(emitter, &event));
}

static void emit_value(yaml_emitter_t *emitter, json_t *value)
{
    if (json_is_object(value))
        emit_mapping(emitter, value);
    else if (json_is_array(value))
        emit_sequence(emitter, value);
    else if (json_is_string(value))
        emit_scalar(emitter, json_string_value(value), json_string_length(value),
                    style_of(json_string_value(value)));
    else
        emit_literal(emitter, value);
}

void text_add_yaml(Text *text, const json_t *value)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    must_have_memory(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output(&emitter, append_output, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);

    must_have_memory(yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    must_have_memory(yaml_emitter_emit(&emitter, &event));
    must_have_memory(yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 0));
    must_have_memory(yaml_emitter_emit(&emitter, &event));
    emit_value(&emitter, (json_t *)value); /* jansson's iterators take no const */
    must_have_memory(yaml_document_end_event_initialize(&event, 1));
    must_have_memory(yaml_emitter_emit(&emitter, &event));
    must_have_memory(yaml_stream_end_event_initialize(&event));
    must_have_memory(yaml_emitter_emit(&emitter, &event));
    yaml_emitter_delete(&emitter);
}
