/* The tokens, places and errors of the JSON stream, wherever a chunk ends. */
#include "runtime/formats/json/stream.h"

#include <criterion/criterion.h>
#include <string.h>

#include "runtime/formats/model/name_table.h"

static bool log_token(void *log, const JsonToken *token)
{
    static const char letters[] = "0bns{[k}";
    fprintf(log, "%u%c%.*s ", json_token_position(token).column, letters[__builtin_ctz(token->kind)],
            (int)token->length, token->text);
    return true;
}

static void expect_log(Input input, const char *expected)
{
    char *log;
    size_t size;
    FILE *file = open_memstream(&log, &size);
    ClusterError error = {0};
    if (!input_open(&input, &error) || !json_stream_read(&input, log_token, file, &error))
        fprintf(file, "%u! %s", error.position.column, error.message);
    input_close(&input);
    fclose(file);
    cr_expect(strncmp(log, expected, strlen(expected)) == 0 && (error.status || !log[strlen(expected)]),
              "got `%s`, not `%s`", log, expected);
    free(log);
}

/* Each token is its column, a letter for its kind and its text. An error is its column, `!` and its start. */
static void expect(const char *json, const char *expected)
{
    for (size_t cut = 0; cut <= strlen(json); cut++) {
        char *text;
        int size = asprintf(&text, "%*s%s", (int)(INPUT_CHUNK_SIZE - cut), "\n", json);
        FILE *file = fmemopen(text, (size_t)size, "r");
        expect_log(cut % 2 ? (Input){.file = file} : (Input){.rest = text, .rest_size = (size_t)size},
                   expected);
        fclose(file);
        free(text);
    }
}

Test(json_stream, gives_each_token_with_its_column)
{
    expect("{\"\xc3\xa9\":[true,false,null],\"\":{}}",
           "1{ 2k\xc3\xa9 6[ 7btrue 12bfalse 180 22} 24k 27{ 28} 29} ");
    expect("[0,-0.50,1E+9,\v\f\t\r2e3]", "1[ 2n0 4n-0.50 10n1E+9 19n2e3 22} ");
    expect("12", "1n12 ");
}

Test(json_stream, reads_escapes)
{
    expect("\"a long start \\\"\\\\\\/\\b\\f\\n\\r\\t\"", "1sa long start \"\\/\b\f\n\r\t ");
    expect("\"\\u0041\\u00e9\\u20AC\\ud83d\\ude00\"", "1sA\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80 ");
    expect("\"\\ud83dab\\ud83d\\u0041\\ud83d\"", "1s?ab?A? ");
}

Test(json_stream, places_each_fault_at_its_token)
{
    expect("[1 2]", "1[ 2n1 4! invalid JSON: expected ',' or ']'");
    expect("[01]", "1[ 2n0 3! invalid JSON: expected ',' or ']'");
    expect("[1}", "1[ 2n1 3! invalid JSON: expected ',' or ']'");
    expect("[1,,2]", "1[ 2n1 5! invalid JSON: a stray comma");
    expect("[1,]", "1[ 2n1 4! invalid JSON: a comma must not");
    expect("{\"a\" 1}", "1{ 2ka 6! invalid JSON: expected ':'");
    expect("{\"a\":}", "1{ 2ka 6! invalid JSON: expected a value");
    expect("{a:1}", "1{ 2! invalid JSON: expected a key");
    expect("[-]", "1[ 2! invalid JSON: a digit is missing");
    expect("[1.e1]", "1[ 2! invalid JSON: a digit is missing");
    expect("[1e+]", "1[ 2! invalid JSON: a digit is missing");
    expect("[tru]", "1[ 2! invalid JSON: the only words");
    expect("[\"\\x\"]", "1[ 2! invalid JSON: a string has a bad escape");
    expect("[\"\\u12g4\"]", "1[ 2! invalid JSON: a string has a bad escape");
    expect("[\"a\nb\"]", "1[ 2! invalid JSON: a string is not closed on its line");
    expect("[\"caf\xe9\"]", "1[ 2! invalid JSON: a string is not valid UTF-8");
    expect("[\"\x80\"]", "1[ 2! invalid JSON: a string is not valid UTF-8");
    expect("[] 1", "1[ 2} 4! invalid JSON: there is more text");
    expect("[12", "1[ 4! the file is truncated");
    expect("[\"\\u12", "1[ 7! the file is truncated");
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
