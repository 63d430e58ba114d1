/*
 * A file for `table` and `lines`. Each diagnostic is sound, and a sheet that is read gives the same records
 * when they are written out with every cell in quotes and read again.
 */
#include "compiler/base/json.h"
#include "compiler/compile.h"
#include "fuzz/emit_promises.h"

static const Source *load(void *context, Arena *arena, const char *path, const char **why)
{
    (void)arena, (void)path, (void)why;
    return context;
}

/* What the function makes of the text, or NULL if that is refused. */
static json_t *read_with(const char *function, Arena *arena, const char *text, size_t length)
{
    const char *code = arena_printf(arena, "job a { attr user.read = %s('f'); run x }", function);
    Diagnostics diagnostics = {.arena = arena};
    const Program *program =
        compile(source_new(arena, "fuzz.jsl", code, strlen(code)),
                &(CompileOptions){.loader = {.load = load, .context = source_new(arena, "f", text, length)}},
                &diagnostics);
    EACH (diagnostic, diagnostics.list) {
        require_sound_diagnostic(*diagnostic);
        REQUIRE((*diagnostic)->fixes.count);
    }
    return diagnostics.errors ? NULL : program->jobs.items[0]->attributes.items[0].value;
}

static void add_row(Text *text, json_t *record, bool is_header)
{
    for (void *at = json_object_iter(record); at; at = json_object_iter_next(record, at)) {
        const char *cell =
            is_header ? json_object_iter_key(at) : json_string_value(json_object_iter_value(at));
        text_add_char(text, '"');
        for (; *cell; cell++)
            text_add_repeated(text, *cell, *cell == '"' ? 2 : 1);
        text_add(text, "\",");
    }
    text_add(text, is_header ? "last\n" : "x\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    const char *given = arena_strndup(&arena, (const char *)data, size);
    read_with("lines", &arena, given, size);
    json_t *records = read_with("table", &arena, given, size);
    /* A carriage return in a cell cannot be written so that it is always kept. */
    if (json_array_size(records) && !strchr(given, '\r') && !strcasestr(given, "last")) {
        Text text = {0};
        add_row(&text, json_array_get(records, 0), true);
        for (size_t i = 0; i < json_array_size(records); i++) {
            add_row(&text, json_array_get(records, i), false);
            json_put_text(json_array_get(records, i), "last", "x");
        }
        REQUIRE(json_equal(records, read_with("table", &arena, text.data, text.length)));
        text_free(&text);
    }
    arena_free(&arena);
    return 0;
}
