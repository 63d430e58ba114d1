/* jsl explain: a diagnostic's section of docs/reference/diagnostics.md, or a module's of
 * docs/reference/stdlib.md. */
#include <string.h>

#include "compiler/cli/commands/module_page.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/function.h"
#include "compiler/target/catalog/catalog.h"

#define LIBRARY "std"

/* docs/reference/diagnostics.md, which the Makefile builds in. */
extern const char diagnostics_page[];

/* Up to the next section, with indentation in place of fences. */
static void add_section_body(Text *text, const char *line)
{
    bool fenced = false;
    while (*line && (fenced || !starts_with(line, "\n## "))) {
        size_t length = strcspn(line, "\n");
        if (starts_with(line, "```")) {
            fenced = !fenced;
        } else {
            text_add(text, fenced && length ? "    " : "");
            text_add_bytes(text, line, length);
            text_add_char(text, '\n');
        }
        line += length + (line[length] == '\n');
    }
}

static void add_explanation(Text *text, Arena *arena, const CodeInfo *info)
{
    text_printf(text, "%s[%s]: %s\n", severity_name(info->severity), info->name, info->rule);
    const char *heading = arena_printf(arena, "\n## %s\n", info->name);
    const char *section = strstr(diagnostics_page, heading);
    if (section)
        add_section_body(text, section + strlen(heading));
}

static void add_codes(Text *text, Severity severity)
{
    for (Code code = 0; code < CODE_COUNT; code++)
        if (code_info(code)->severity == severity)
            text_printf(text, "  %-21s %s\n", code_info(code)->name, code_info(code)->rule);
}

static void add_topics(Text *text, Arena *arena)
{
    text_add(text, "Errors:\n");
    add_codes(text, SEVERITY_ERROR);
    text_add(text, "\nWarnings:\n");
    add_codes(text, SEVERITY_WARNING);
    text_printf(text, "\nModules:\n  %-21s All of the standard library.\n", LIBRARY);
    for (const BuiltinModule *module = builtin_modules; module->name; module++)
        text_printf(text, "  %-21s %s\n", module->name, module_summary(arena, module));
    text_add(text, "\n`jsl explain NAME` says more about one, or about a setting or a function.\n");
}

/* The code alone, if it was pasted as `error[code]` or `[code]`. */
static const char *without_brackets(Arena *arena, const char *topic)
{
    const char *bracket = strchr(topic, '[');
    return bracket ? arena_strndup(arena, bracket + 1, strcspn(bracket + 1, "]")) : topic;
}

/* Whether `known` is the topic. If not it may be what was meant, even if only a part of it was given. */
static bool is_topic(Nearest *nearest, const char **containing, const char *known)
{
    nearest_offer(nearest, known);
    if (!*containing && *nearest->word && strcasestr(known, nearest->word))
        *containing = known;
    return same_text(known, nearest->word);
}

static Status add_word(Text *text, const char *form, const char *doc)
{
    text_printf(text, "`%s`\n\n%s\n", form, doc);
    return STATUS_OK;
}

static Status add_topic(Text *text, const Arguments *arguments, const char *topic)
{
    Nearest nearest = {.word = without_brackets(arguments->arena, topic)};
    const char *containing = NULL;
    for (Code code = 0; code < CODE_COUNT; code++) {
        if (is_topic(&nearest, &containing, code_info(code)->name)) {
            add_explanation(text, arguments->arena, code_info(code));
            return STATUS_OK;
        }
    }
    for (const BuiltinModule *module = builtin_modules; module->name; module++) {
        if (is_topic(&nearest, &containing, module->name)) {
            text_add_module_section(text, arguments->arena, module);
            return STATUS_OK;
        }
    }
    for (size_t i = 0; function_at(i); i++)
        if (is_topic(&nearest, &containing, function_at(i)->name))
            return add_word(text, function_at(i)->form, function_at(i)->doc);
    for (size_t i = 0; setting_at(i); i++)
        if (is_topic(&nearest, &containing, setting_at(i)->name))
            return add_word(text, setting_at(i)->form.usage, setting_at(i)->doc);
    if (is_topic(&nearest, &containing, "systems")) {
        text_add_feature_table(text);
        return STATUS_OK;
    }
    if (is_topic(&nearest, &containing, LIBRARY)) {
        text_add_library_page(text, arguments->arena);
        return STATUS_OK;
    }
    return wrong_call(arguments->command, nearest.best ? nearest.best : containing,
                      "unknown code or module `%s`", topic);
}

static Status run_explain(const Arguments *arguments)
{
    if (arguments->files.count > 1)
        return wrong_call(arguments->command, NULL, "one at a time, but both `%s` and `%s` were given",
                          arguments->files.items[0], arguments->files.items[1]);
    Output output = standard_output();
    Status status = STATUS_OK;
    if (arguments->files.count)
        status = add_topic(&output.pending, arguments, arguments->files.items[0]);
    else
        add_topics(&output.pending, arguments->arena);
    return worse(status, output_close(&output));
}

const Command explain_command = {
    .name = "explain",
    .summary = "explain a diagnostic or a standard module, or list them all",
    .operands = "[CODE | MODULE]",
    .flags = (const FlagUse[]){{FLAG_HELP, NULL}},
    .examples = "  jsl explain\n"
                "  jsl explain duration-unit\n"
                "  jsl explain std.patterns\n",
    .run = run_explain,
};
