#include "compiler/import/format.h"

#include <string.h>

#include "compiler/base/text.h"
#include "runtime/formats/jobspec/rules.h"

#define BLANKS " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LEFT_CURLY_QUOTE "\xE2\x80\x9C"
#define WORD LETTERS "0123456789_-"

static const char *const declarations[] = {"job",  "batch",     "let",      "param",   "template",
                                           "use",  "if",        "defaults", "cluster", "reservation",
                                           "type", "subsystem", NULL};

static const char *skip_comments(const char *text)
{
    while (*text == '#') {
        text = strchrnul(text, '\n');
        text += strspn(text, BLANKS);
    }
    return text;
}

/* What follows the first word and its blanks, if the word is one of `words`; else NULL. */
static const char *after_word(const char *text, const char *const *words)
{
    size_t length = strspn(text, WORD);
    for (; *words; words++)
        if (strlen(*words) == length && starts_with(text, *words))
            return text + length + strspn(text + length, " \t");
    return NULL;
}

static bool is_jobspec_key(const char *line)
{
    const char *rest = after_word(line, jobspec_keys);
    return rest && *rest == ':';
}

static bool is_declaration(const char *line)
{
    const char *rest = after_word(line, declarations);
    return rest && *rest != ':';
}

static bool has_line(const char *text, bool (*is_wanted)(const char *line))
{
    for (; *text; text += strspn(text, "\n")) {
        if (is_wanted(text))
            return true;
        text = strchrnul(text, '\n');
    }
    return false;
}

static bool is_block_declaration(const char *line)
{
    static const char *const words[] = {"job",     "batch",       "template", "defaults",
                                        "cluster", "reservation", NULL};
    const char *rest = after_word(line + strspn(line, " \t"), words);
    return rest && rest[strcspn(rest, "{$\n")] == '{';
}

bool opens_declaration(const char *text)
{
    return has_line(text, is_block_declaration);
}

/* Past the closing quote, or at the end of the line if there is none. */
static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        at += quote == '"' && at[0] == '\\' && at[1];
    return at + (*at == quote);
}

static bool starts_like_yaml(const char *line)
{
    if (starts_with(line, "---") || starts_with(line, "%YAML") || starts_with(line, "%TAG") ||
        starts_with(line, "!!") || (line[0] == '&' && strspn(line + 1, WORD)))
        return true;
    const char *mark = line;
    if (*line != '-' && *line != '?') {
        mark = *line == '"' || *line == '\'' ? skip_quoted(line) : line + strcspn(line, BLANKS ":");
        mark += strspn(mark, " \t");
        if (mark == line || *mark != ':')
            return false;
    }
    return strchr(BLANKS, mark[1]) != NULL;
}

/* No program starts like YAML, but one with a slip might: `use: std.power`, `TODO: more nodes`. */
static bool is_block_yaml(const char *text)
{
    if (is_jobspec_key(text))
        return true;
    if (!starts_like_yaml(text))
        return false;
    return has_line(text, is_jobspec_key) ||
           !(after_word(text, declarations) || has_line(text, is_declaration));
}

/* Whether the first document in brackets has what only YAML allows. A stray comma or a curly quote is a fault
 * in JSON. */
static bool is_flow_yaml(const char *at)
{
    static const char *const json_words[] = {"true", "false", "null", "NaN", "Infinity", NULL};
    size_t depth = 0;
    do {
        const char *rest = after_word(at, json_words);
        if (!*at || starts_with(at, "//") || starts_with(at, "/*") || starts_with(at, LEFT_CURLY_QUOTE))
            return false;
        if (!rest && strchr(LETTERS "'#&*!", *at))
            return true;
        depth += *at == '{' || *at == '[';
        depth -= *at == '}' || *at == ']';
        at = *at == '"' ? skip_quoted(at) : strchr(WORD, *at) ? at + strspn(at, WORD) : at + 1;
        at += strspn(at, BLANKS ",:");
    } while (depth);
    return *at == '#' || starts_with(at, "---") || starts_with(at, "...");
}

InputFormat input_format(const char *text, size_t length)
{
    if (length >= JSLM_PLAN_MAGIC_SIZE && starts_with(text, JSLM_PLAN_MAGIC))
        return FORMAT_PLAN;
    text += starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    text += strspn(text, BLANKS);
    const char *first = skip_comments(text);
    if (*first == '{' || *first == '[')
        return first > text || is_flow_yaml(first) ? FORMAT_YAML : FORMAT_JSON;
    return is_block_yaml(first) ? FORMAT_YAML : FORMAT_JSL;
}
