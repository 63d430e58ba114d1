/* A script that is imported gives a formatted program that compiles, and that holds the script's other lines.
 */
#include "compiler/compile.h"
#include "compiler/import/script/script.h"
#include "compiler/syntax/format/format.h"
#include "compiler/syntax/parse.h"
#include "fuzz/import_promises.h"
#include "fuzz/long_range.h"

static void check_spans(const Source *source, const Diagnostics *diagnostics)
{
    EACH (each, diagnostics->list) {
        const Diagnostic *found = *each;
        REQUIRE(found->code == W_TOO_MANY_DIAGNOSTICS || span_source(found->span) == source);
        REQUIRE(found->span.start <= found->span.end && found->span.end <= source->length);
        REQUIRE(utf8_valid_prefix(found->message, strlen(found->message)) == strlen(found->message));
    }
}

/* Each line that cannot be a directive is a line of the body, in the same order. */
static void check_body(Arena *arena, const Source *source, const char *body)
{
    const char *rest = arena_printf(arena, "\n%s", body);
    for (const char *line = source->text + source_start(source), *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        size_t length = (size_t)(end - line);
        while (length && line[length - 1] == '\r')
            length--;
        const char *wanted = arena_printf(arena, "\n%.*s\n", (int)length, line);
        if (starts_with(line, "#SBATCH") || starts_with(line, "#SLURM") || strcasestr(wanted, "flux:"))
            continue;
        REQUIRE(rest = strstr(rest, wanted));
        rest += length + 1;
    }
}

static void check_program(Arena *arena, const Source *script, const Text *text)
{
    Diagnostics diagnostics = {.arena = arena};
    const Source *source = source_new(arena, "fuzz.jsl", text_string(text), text->length);
    Text formatted = {0};
    REQUIRE(format_tree(parse(source, &diagnostics), &diagnostics, &formatted));
    REQUIRE(same_text(text_string(&formatted), source->text));
    text_free(&formatted);

    const Program *program = compile(source, &(CompileOptions){0}, &diagnostics);
    REQUIRE(!diagnostics.errors && program->jobs.count && program->jobs.items[0]->kind == JOB_BATCH);
    EACH (file, program->jobs.items[0]->files)
        if (same_text(file->name, "script"))
            check_body(arena, script, file->data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (has_long_range(data, size, 4)) /* an array of thousands of jobs */
        return -1;
    Arena arena = {0};
    Source *source = source_new(&arena, "fuzz.sh", arena_strndup(&arena, (const char *)data, size), size);
    Diagnostics diagnostics = {.arena = &arena};
    Text program = {0};
    if (is_batch_script(source)) {
        import_script(source, &diagnostics, &program);
        check_spans(source, &diagnostics);
        require_parsed(&diagnostics);
        if (!diagnostics.errors)
            check_program(&arena, source, &program);
    }
    text_free(&program);
    arena_free(&arena);
    return 0;
}
