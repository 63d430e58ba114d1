#include <criterion/criterion.h>

#include "compiler/base/json.h"

static void expect_dump(const char *json, JsonLayout layout, const char *wanted)
{
    json_t *value = json_loads(json, JSON_ALLOW_NUL, NULL);
    Text text = {0};
    text_add_json(&text, value, layout);
    cr_expect_str_eq(text.data, wanted);
    text_free(&text);
    json_decref(value);
}

Test(json_dump, numbers_are_shortest)
{
    expect_dump("[0.1, 60.0, 1e-7, -9223372036854775808]", JSON_ONE_LINE,
                "[0.1,60,1e-7,-9223372036854775808]");
}

Test(json_dump, strings_are_escaped)
{
    const char *json = "[\"\\\"\\\\\\n\\u0000\\u001bé\"]";
    expect_dump(json, JSON_ONE_LINE, json);
}

Test(json_dump, indented)
{
    expect_dump("{\"b\": [null, {}], \"a\": []}", JSON_INDENTED,
                "{\n  \"b\": [\n    null,\n    {}\n  ],\n  \"a\": []\n}");
}
