#include "compiler/import/format.h"

#include <string.h>

#include "compiler/base/text.h"
#include "jslmatch.h"

#define BLANKS " \t\r\n"

static const char *skip_comments(const char *text)
{
    while (*text == '#') {
        text = strchrnul(text, '\n');
        text += strspn(text, BLANKS);
    }
    return text;
}

InputFormat input_format(const char *text, size_t length)
{
    static const char *const yaml_starts[] = {
        "---", "%YAML", "version:", "resources:", "tasks:", "attributes:"};
    if (length >= JSLM_PLAN_MAGIC_SIZE && starts_with(text, JSLM_PLAN_MAGIC))
        return FORMAT_PLAN;
    text += starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    text += strspn(text, BLANKS);
    const char *first = skip_comments(text);
    if (*first == '{' || *first == '[')
        return FORMAT_JSON;
    for (size_t i = 0; i < LENGTH_OF(yaml_starts); i++)
        if (starts_with(first, yaml_starts[i]))
            return FORMAT_YAML;
    return FORMAT_JSL;
}
