/* The bytes that stored files and other programs depend on: JSON strings and FNV-1a. */
#include "runtime/util/writer.h"

#include <criterion/criterion.h>

#include "runtime/util/table.h"

static void expect_string(const char *bytes, size_t length, JsonEscapes escapes, const char *expected)
{
    jslm_buffer buffer = {0};
    Writer writer = writer_open(&buffer);
    jslm_write_json_string(&writer, bytes, length, escapes);
    cr_expect_str_eq(writer_text(&writer), expected);
    jslm_buffer_free(&buffer);
}

Test(writer, escapes_json_strings)
{
    static const char text[] = "a\"\\\n\t\r\0\x1f\x7f\xc3\xa9";
    expect_string(text, sizeof text - 1, ESCAPE_IN_HEX,
                  "\"a\\u0022\\u005c\\u000a\\u0009\\u000d\\u0000\\u001f\x7f\xc3\xa9\"");
    expect_string(text, sizeof text - 1, ESCAPE_READABLY,
                  "\"a\\\"\\\\\\n\\t\\r\\u0000\\u001f\\u007f\xc3\xa9\"");
    expect_string("caf\xe9", 4, ESCAPE_READABLY, "\"caf\\ufffd\"");
}

Test(table, hashes_as_fnv_1a_does)
{
    cr_expect_eq(hash_fnv1a("foobar", 6), 0x85944171f73967e8U);
}
