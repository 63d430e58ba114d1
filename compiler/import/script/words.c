/* Finds the directives that the scheduler would obey, and splits them into words as it does. */
#include <strings.h>

#include "compiler/import/script/dialect.h"
#include "compiler/syntax/encoding.h"

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool read_quoted(WordReader *reader, const char *word_start, Text *word)
{
    char quote = *reader->at;
    if (reader->rules->read_triple_quoted && reader->at[1] == quote && reader->at[2] == quote)
        return reader->rules->read_triple_quoted(reader, word);
    for (const char *at = reader->at + 1; *at; at++) {
        if (*at == quote) {
            reader->at = at + 1;
            return true;
        }
        at += *at == '\\' && at[1] && (reader->rules->escapes_in_quotes || at[1] == '\\' || at[1] == quote);
        text_add_char(word, *at);
    }
    reader->rules->report_open_quote(reader, word_start);
    return false;
}

static bool read_character(WordReader *reader, Text *word)
{
    bool is_escaped = *reader->at == '\\';
    reader->at += is_escaped;
    if (is_escaped && !reader->rules->escapes_blanks &&
        (!*reader->at || is_one_of(*reader->at, reader->rules->blanks)))
        return true;
    if (!*reader->at) {
        add_advice(report(reader->script->diagnostics, E_DIRECTIVE,
                          script_span(reader->line, reader->at - 1, 1),
                          "a backslash does not continue a directive"),
                   "remove it, and start the next line as a directive of its own");
        return false;
    }
    text_add_char(word, *reader->at++);
    return true;
}

static bool read_word(WordReader *reader, ScriptWord *word)
{
    const char *start = reader->at;
    Span first = script_span(reader->line, start, 0);
    Text text = {0};
    bool ok = true;
    size_t operators = strspn(start, reader->rules->operators);
    text_add_bytes(&text, start, operators);
    reader->at += operators;
    while (ok && !operators && *reader->at && *reader->at != '#' &&
           !is_one_of(*reader->at, reader->rules->blanks) &&
           !is_one_of(*reader->at, reader->rules->operators))
        ok =
            is_one_of(*reader->at, "\"'") ? read_quoted(reader, start, &text) : read_character(reader, &text);
    word->text = text_finish(&text, reader->script->arena);
    if (ok)
        word->span = span_join(first, script_span(reader->line, reader->at, 0));
    return ok;
}

static void pass_over_rest(const WordReader *reader)
{
    const Script *script = reader->script;
    reader->line->comment = arena_printf(script->arena, "# %s", reader->at);
    add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE,
                      script_span(reader->line, reader->at, strlen(reader->at)),
                      "%s reads no further than an empty word, so this is not applied",
                      script->dialect->command),
               "give it a directive of its own");
}

static bool read_words(WordReader *reader)
{
    ScriptWord word = {.line = reader->line};
    for (bool has_stopped = false; *(reader->at += strspn(reader->at, reader->rules->blanks));) {
        if (*reader->at == '#') {
            reader->line->comment = reader->at;
            break;
        }
        if (has_stopped) {
            pass_over_rest(reader);
            break;
        }
        if (!read_word(reader, &word))
            return false;
        has_stopped = !*word.text && reader->rules->stops_at_empty_word;
        if (!has_stopped)
            PUSH(reader->script->arena, reader->words, word);
    }
    return true;
}

/* `{{...}}` may hold blanks and quotes, so it is looked for before the line is split. */
static bool reject_template(const Script *script, const ScriptLine *line)
{
    const char *braces = strstr(line->options, "{{"), *comment = strchr(line->options, '#');
    const char *placeholder =
        braces && (!comment || braces < comment) ? script_placeholder(script, braces) : NULL;
    return placeholder && starts_with(braces, placeholder) &&
           script_reject_placeholder(script, placeholder, script_span(line, braces, strlen(placeholder)));
}

static bool check_first_word(const Script *script, const ScriptWord *word)
{
    if (word->text[0] == '-')
        return true;
    if (!report_lookalike_in(word->span, script->diagnostics))
        add_advice(report(script->diagnostics, E_DIRECTIVE, word->span, "unknown directive `%s`", word->text),
                   "a directive holds options of `%s`, which start with `-`", script->dialect->command);
    return false;
}

static void read_directive(WordReader *reader)
{
    const Script *script = reader->script;
    ScriptWords *words = &reader->words;
    uint32_t first = words->count;
    if (reader->rules->refuses_templates && reject_template(script, reader->line))
        return;
    bool ok = read_words(reader);
    if (script->dialect->directives_stand_alone && words->count > first &&
        !(ok && check_first_word(script, &words->items[first])))
        words->count = first;
}

/* Moves past the word that starts another component, if the directive opens with one. */
static bool read_separator(WordReader *reader)
{
    const char *start = reader->at + strspn(reader->at, reader->rules->blanks);
    size_t length = strcspn(start, reader->rules->blanks);
    for (const char *const *separator = reader->rules->separators; separator && *separator; separator++)
        if (length == strlen(*separator) && strncasecmp(start, *separator, length) == 0) {
            reader->at = start + length;
            return true;
        }
    return false;
}

ScriptComponents script_read_directives(Script *script)
{
    ScriptComponents components = {0};
    WordReader reader = {.script = script, .rules = &script->dialect->words};
    /* By number, as a directive may go on to later lines. */
    for (uint32_t i = 0; i < script->lines.count; i = (uint32_t)(reader.line - script->lines.items) + 1) {
        ScriptLine *line = reader.line = &script->lines.items[i];
        if (!reader.rules->is_obeyed(&reader))
            continue;
        line->is_taken = true;
        reader.at = line->options = line->text + script->dialect->marker_length(line->text);
        if (read_separator(&reader)) {
            PUSH(script->arena, components, script_read_options(script, &reader.words));
            reader.words.count = 0;
        }
        read_directive(&reader);
    }
    PUSH(script->arena, components, script_read_options(script, &reader.words));
    return components;
}
