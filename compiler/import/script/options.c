/* Reads words as the scheduler's command does: long options, bundles of letters, and their values. */
#include "compiler/import/listed.h"
#include "compiler/import/script/dialect.h"

static bool fail(const OptionReader *reader, OptionFault fault)
{
    reader->rules->report(reader, fault);
    return false;
}

/* `value` is what was written in the same word. */
static void start_option(OptionReader *reader, const char *name, const char *value)
{
    reader->option =
        (ScriptOption){.name = name, .value = value, .span = reader->word->span, .line = reader->word->line};
    reader->known = reader->rival = NULL;
}

static void take_value(OptionReader *reader)
{
    const Script *script = reader->script;
    const ScriptWord *word = reader->word, *next = word + 1;
    if (reader->option.value || next == reader->end ||
        (next->line != word->line && script->dialect->directives_stand_alone) ||
        !reader->rules->takes_next_word(reader))
        return;
    reader->option.value = (++reader->word)->text;
    if (next->line == word->line)
        reader->option.span = span_join(word->span, next->span);
    else
        add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, next->span,
                          "%s takes this for the value of the `%s` before it, and so does jsl",
                          script->dialect->command, word->text),
                   "give `%s` a value of its own, or remove it", word->text);
}

static bool add_known(OptionReader *reader)
{
    ScriptOption *option = &reader->option;
    Arity arity = reader->known->arity;
    option->name = option_proper_name(reader->rules->synonyms, reader->known->name);
    option->is_known = true;
    if (arity != NO_VALUE)
        take_value(reader);
    if (arity == (option->value ? NO_VALUE : ONE_VALUE))
        return fail(reader, option->value ? OPTION_EXTRA_VALUE : OPTION_LACKS_VALUE);
    PUSH(reader->script->arena, reader->options, *option);
    return true;
}

/* A site's plugin or a later release may know it. */
static bool add_unknown(OptionReader *reader)
{
    ScriptOption *option = &reader->option;
    if (!reader->rules->may_be_added(option->name))
        return fail(reader, OPTION_BAD_NAME);
    take_value(reader);
    const char *nearest = option_nearest(reader->rules->known, option->name);
    if (nearest)
        option->advice = arena_printf(reader->script->arena, "did you mean `%s`?",
                                      option_proper_name(reader->rules->synonyms, nearest));
    reader->rules->report(reader, OPTION_UNKNOWN);
    PUSH(reader->script->arena, reader->options, *option);
    return true;
}

static bool read_long(OptionReader *reader)
{
    const char *text = reader->word->text, *equals = strchrnul(text, '=');
    const char *name = arena_strndup(reader->script->arena, text, (size_t)(equals - text));
    start_option(reader, name, *equals ? equals + 1 : NULL);
    reader->known = option_by_name(reader->rules->known, name, &reader->rival);
    if (!reader->known)
        return add_unknown(reader);
    if (same_text(reader->known->name, name))
        return add_known(reader);
    const char *const *allowed = reader->rules->abbreviations;
    return (allowed ? is_listed(allowed, name) : !reader->rival) ? add_known(reader)
                                                                 : fail(reader, OPTION_ABBREVIATED);
}

/* `-N2`, `-N 2` and `-xN2`. */
static bool read_letters(OptionReader *reader)
{
    for (const char *at = reader->word->text + 1; *at; at++) {
        const KnownOption *known = option_by_letter(reader->rules->known, *at);
        if (!known) {
            start_option(reader, arena_printf(reader->script->arena, "-%c", *at), at[1] ? at + 1 : NULL);
            return add_unknown(reader);
        }
        bool has_equals = at[1] == '=' && reader->rules->letters_take_equals;
        bool is_last = known->arity != NO_VALUE || has_equals;
        start_option(reader, known->name, is_last && at[1] ? at + 1 + has_equals : NULL);
        reader->known = known;
        if (is_last)
            return add_known(reader);
        add_known(reader);
    }
    return true;
}

/* Says whether the rest of the directive is worth reading. */
static bool read_option(OptionReader *reader)
{
    const char *text = reader->word->text;
    if (!reader->rules->is_option(text))
        return fail(reader, OPTION_STRAY);
    bool ok = same_text(text, "--") || (text[1] == '-' ? read_long(reader) : read_letters(reader));
    return ok || !reader->script->dialect->directives_stand_alone;
}

static void mark_overridden(const Script *script, ScriptOptions *options)
{
    const OptionRules *rules = &script->dialect->options;
    Map last = {0};
    EACH (option, *options)
        if (option->is_known && !is_listed(rules->adding_up, option->name))
            map_put(script->arena, &last, option->name, option);
    EACH (option, *options) {
        const ScriptOption *winner = map_get(&last, option->name);
        option->is_done = winner && winner != option;
        if (!option->is_done || !rules->warns_of_repeats || same_text(option->value, winner->value))
            continue;
        Diagnostic *repeat = report(script->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                                    "`%s` is given again, so this is not applied", option->name);
        add_note_at(repeat, winner->span, "the last one holds, as it does for %s", script->dialect->command);
        add_advice(repeat, "remove the one that is not meant");
    }
}

ScriptOptions script_read_options(Script *script, const ScriptWords *words)
{
    if (!words->count)
        return (ScriptOptions){0};
    OptionReader reader = {.script = script,
                           .rules = &script->dialect->options,
                           .word = words->items,
                           .end = words->items + words->count};
    for (; reader.word < reader.end; reader.word++)
        if (!read_option(&reader))
            while (reader.word + 1 < reader.end && reader.word[1].line == reader.word->line)
                reader.word++;
    mark_overridden(script, &reader.options);
    return reader.options;
}

ScriptOption *script_option(const ScriptOptions *options, const char *name)
{
    for (uint32_t i = options->count; i-- > 0;)
        if (same_text(options->items[i].name, name))
            return &options->items[i];
    return NULL;
}
