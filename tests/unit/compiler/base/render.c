/* The underline stays under its place, whatever the line holds. */
#include <criterion/criterion.h>
#include <string.h>

#include "compiler/base/render/render.h"

/* Renders an error on the first "BAD" in `source_text`, and expects `excerpt` in it. */
static void expect_excerpt(const char *source_text, const char *excerpt)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const Source *source = source_new(&arena, "f", source_text, strlen(source_text));
    size_t start = (size_t)(strstr(source_text, "BAD") - source_text);
    Text text = {0};
    render_diagnostic(&text, report(&diagnostics, E_SYNTAX, source_span(source, start, start + 3), "m"),
                      false);
    cr_expect_not_null(strstr(text.data, excerpt), "%s", text.data);
    text_free(&text);
    arena_free(&arena);
}

Test(render, tabs_are_widened)
{
    expect_excerpt("\ta BAD\r\n", "1 |     a BAD\n  |       ^^^\n");
}

Test(render, wide_and_combining_characters)
{
    expect_excerpt("日本 e\xCC\x81 BAD", "BAD\n  |        ^^^\n");
}

Test(render, control_and_broken_bytes_are_spelt_out)
{
    expect_excerpt("\033\xFF BAD", "1 | <U+001B><FF> BAD\n  |              ^^^\n");
}

Test(render, the_gutter_grows_with_the_line_number)
{
    expect_excerpt("\n\n\n\n\n\n\n\n\nBAD", "  --> f:10:1\n   |\n10 | BAD\n   | ^^^\n");
}

Test(render, a_long_line_is_cut_around_the_place)
{
    Text line = {0};
    Text excerpt = {0};
    text_printf(&line, "%01000dBAD%01000d", 0, 0);
    text_printf(&excerpt, "1 | ...%050dBAD%040d...\n  | %53s^^^\n", 0, 0, "");
    expect_excerpt(line.data, excerpt.data);
    text_free(&line);
    text_free(&excerpt);
}
