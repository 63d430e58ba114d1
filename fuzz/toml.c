/* The TOML of `--conf` is refused at a place in the text, or is a table that reads back once written. */
#include "compiler/import/script/flux/toml.h"
#include "fuzz/require.h"

static void write_value(Text *text, json_t *value);

static void write_pairs(Text *text, json_t *table, const char *separator)
{
    const char *key, *before = "";
    json_t *value;
    json_object_foreach(table, key, value)
    {
        text_add(text, before);
        text_add_json_string(text, key);
        text_add(text, " = ");
        write_value(text, value);
        before = separator;
    }
}

static void write_value(Text *text, json_t *value)
{
    if (json_is_object(value)) {
        text_add(text, "{");
        write_pairs(text, value, ", ");
        text_add(text, "}");
    } else if (json_is_array(value)) {
        text_add(text, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            write_value(text, json_array_get(value, i));
            text_add(text, ",\n");
        }
        text_add(text, "]");
    } else {
        char *scalar = json_dumps(value, JSON_ENCODE_ANY);
        REQUIRE(scalar && !json_is_null(value));
        text_add(text, scalar);
        free(scalar);
    }
}

static void check_text(Arena *arena, const char *text)
{
    const char *fault = NULL;
    json_t *table = toml_parse(arena, text, &fault);
    if (!table) {
        REQUIRE(fault && fault >= text && fault <= text + strlen(text));
        return;
    }
    Text written = {0};
    write_pairs(&written, table, "\n");
    REQUIRE(json_equal(table, toml_parse(arena, text_finish(&written, arena), &fault)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    const char *text = arena_strndup(&arena, (const char *)data, size);
    if (utf8_valid_prefix(text, size) == size) /* a script's encoding is checked first */
        check_text(&arena, text);
    arena_free(&arena);
    return 0;
}
