/* Skimmed items against yajl: an item gives the same tokens, places and errors whichever of them reads it. */
#include "runtime/formats/json_skim.h"

#include <criterion/criterion.h>
#include <string.h>

#include "runtime/formats/name_table.h"

static bool log_token(void *log, const JsonToken *token)
{
    jslm_position at = json_token_position(token);
    if (at.line > 1)
        fprintf(log, "%u:%u %d %.*s\n", at.line, at.column, token->kind, (int)token->length, token->text);
    return true;
}

/* The item starts line 2. It is skimmed, if it can be, only when an object comes before it. */
static char *read_after(const char *first, const char *item)
{
    char *text, *log;
    size_t size;
    cr_assert(asprintf(&text, "[%s,\n%s,0]        ", first, item) > 0);
    FILE *file = open_memstream(&log, &size);
    ClusterError error = {0};
    Input input = {.rest = text, .rest_size = strlen(text)};
    if (!input_open(&input, &error) || !json_stream_read(&input, log_token, file, &error))
        fprintf(file, "%u:%u %s", error.position.line, error.position.column, error.message);
    input_close(&input);
    fclose(file);
    free(text);
    return log;
}

static void expect_same(const char *item)
{
    char *skimmed = read_after("{}", item), *parsed = read_after("0", item);
    cr_expect_str_eq(skimmed, parsed, "%s", item);
    free(skimmed);
    free(parsed);
}

Test(json_stream, skims_as_yajl_parses)
{
    static const char plain[] = "{\"id\": \"a long enough}\",\"m\":{\"n\":-10,\"z\":0, \"e\":{ }},\r\n"
                                "\t\"t\":true,\"f\":false,\"\":null}";
    char item[sizeof plain * 3];
    SkimmedItem skimmed;
    snprintf(item, sizeof item, ",%s        ", plain);
    cr_assert_eq(json_skim_item(item, item + strlen(item), &skimmed), item + sizeof plain);
    for (int at = 0; plain[at]; at++) {
        for (const char *other = "{}[],:\"\\ \n\x01\x7f\xc3-.e01tn"; *other; other++) {
            for (int replaced = 0; replaced <= 1; replaced++) {
                snprintf(item, sizeof item, "%.*s%c%s", at, plain, *other, plain + at + replaced);
                expect_same(item);
            }
        }
    }
}

Test(json_stream, leaves_large_and_deep_items_to_yajl)
{
    expect_same("{\"a\":{\"b\":{\"c\":{\"d\":{\"e\":{}}}}}}");
    char item[SKIM_MAX_TOKENS * 8] = "{";
    for (size_t length = 1, members = 0; members < SKIM_MAX_TOKENS; members++, length += strlen("\"k\":1,")) {
        snprintf(item + length, sizeof item - length, "\"k\":{\"k\":{\"k\":{}}}}");
        expect_same(item);
        snprintf(item + length, sizeof item - length, "\"k\":1,");
    }
}

Test(name_table, tells_decimals_apart_however_they_are_kept)
{
    static const char *const names[] = {"20", "0", "00", "1", "01", "", "x", "4294967297", "3", "21", "1x"};
    NameTable table = {0};
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < sizeof names / sizeof *names; i++) {
            cr_expect_eq(name_table_find(&table, names[i]), round ? i : JSLM_NONE);
            cr_expect_eq(name_table_add(&table, names[i]), i);
            cr_expect_str_eq(name_table_name(&table, i), names[i]);
        }
    }
    cr_expect_eq(name_table_find(&table, "2"), JSLM_NONE);
    name_table_free(&table);
}
