/* JSON values as YAML. */
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "compiler/target/jobspec/jobspec.h"

static int append_output(void *text, unsigned char *bytes, size_t size)
{
    text_add_bytes(text, (const char *)bytes, size);
    return 1;
}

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

/* Our strings are UTF-8 and our writer cannot fail, so libyaml fails only for lack of memory. */
static int add_scalar(yaml_document_t *document, const char *bytes, size_t length, yaml_scalar_style_t style)
{
    int node = yaml_document_add_scalar(document, NULL, (const yaml_char_t *)bytes, (int)length, style);
    must_have_memory(node);
    return node;
}

/* A number, boolean or null. YAML 1.1 wants a point and a sign with an exponent: 1.0e+20. */
static int add_literal(yaml_document_t *document, const json_t *value)
{
    Text json = {0};
    Text yaml = {0};
    text_add_json(&json, value, JSON_ONE_LINE);
    const char *exponent = json_is_real(value) ? strchr(json.data, 'e') : NULL;
    if (exponent)
        text_printf(&yaml, "%.*s%se%s%s", (int)(exponent - json.data), json.data,
                    strchr(json.data, '.') ? "" : ".0", exponent[1] == '-' ? "" : "+", exponent + 1);
    const Text *spelling = exponent ? &yaml : &json;
    int node = add_scalar(document, spelling->data, spelling->length, YAML_PLAIN_SCALAR_STYLE);
    text_free(&json);
    text_free(&yaml);
    return node;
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

static int add_value(yaml_document_t *document, json_t *value)
{
    const char *string = json_string_value(value);
    if (string)
        return add_scalar(document, string, json_string_length(value), style_of(string));
    if (!json_is_object(value) && !json_is_array(value))
        return add_literal(document, value);
    yaml_sequence_style_t style =
        holds_only_words(value) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    int node = json_is_array(value) ? yaml_document_add_sequence(document, NULL, style)
                                    : yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    must_have_memory(node);
    for (size_t i = 0; i < json_array_size(value); i++)
        must_have_memory(yaml_document_append_sequence_item(document, node,
                                                            add_value(document, json_array_get(value, i))));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const char *text = json_object_iter_key(at);
        int key = add_scalar(document, text, strlen(text), style_of(text));
        must_have_memory(yaml_document_append_mapping_pair(document, node, key,
                                                           add_value(document, json_object_iter_value(at))));
    }
    return node;
}

void text_add_yaml(Text *text, const json_t *value)
{
    yaml_emitter_t emitter;
    yaml_document_t document;
    must_have_memory(yaml_emitter_initialize(&emitter) &&
                     yaml_document_initialize(&document, NULL, NULL, NULL, 0, 1));
    yaml_emitter_set_output(&emitter, append_output, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    add_value(&document, (json_t *)value); /* jansson's iterators take no const */
    must_have_memory(yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter));
    yaml_emitter_delete(&emitter);
}
