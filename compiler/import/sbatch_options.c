/* Reads words as sbatch's getopt_long does: prefixes of long options, bundles of short ones, and values. */
#include "compiler/import/sbatch_parts.h"
#include "compiler/syntax/encoding.h"

typedef enum { REQUIRED, OPTIONAL, NONE } Argument;

typedef struct {
    const char *name;
    char letter;
    Argument argument;
} Known;

/* clang-format off */
static const Known known_options[] = {
    {"--account", 'A', REQUIRED}, {"--acctg-freq", 0, REQUIRED}, {"--array", 'a', REQUIRED},
    {"--batch", 0, REQUIRED}, {"--bb", 0, REQUIRED}, {"--bbf", 0, REQUIRED}, {"--begin", 'b', REQUIRED},
    {"--chdir", 'D', REQUIRED}, {"--cluster", 0, REQUIRED}, {"--cluster-constraint", 0, REQUIRED},
    {"--clusters", 'M', REQUIRED}, {"--comment", 0, REQUIRED}, {"--constraint", 'C', REQUIRED},
    {"--container", 0, REQUIRED}, {"--context", 0, REQUIRED}, {"--contiguous", 0, NONE},
    {"--core-spec", 'S', REQUIRED}, {"--cores-per-socket", 0, REQUIRED}, {"--cpu-freq", 0, REQUIRED},
    {"--cpus-per-gpu", 0, REQUIRED}, {"--cpus-per-task", 'c', REQUIRED}, {"--deadline", 0, REQUIRED},
    {"--delay-boot", 0, REQUIRED}, {"--dependency", 'd', REQUIRED}, {"--distribution", 'm', REQUIRED},
    {"--error", 'e', REQUIRED}, {"--exclude", 'x', REQUIRED}, {"--exclusive", 0, OPTIONAL},
    {"--export", 0, REQUIRED}, {"--export-file", 0, REQUIRED}, {"--extra-node-info", 'B', REQUIRED},
    {"--get-user-env", 0, OPTIONAL}, {"--gid", 0, REQUIRED}, {"--gpu-bind", 0, REQUIRED},
    {"--gpu-freq", 0, REQUIRED}, {"--gpus", 'G', REQUIRED}, {"--gpus-per-node", 0, REQUIRED},
    {"--gpus-per-socket", 0, REQUIRED}, {"--gpus-per-task", 0, REQUIRED}, {"--gres", 0, REQUIRED},
    {"--gres-flags", 0, REQUIRED}, {"--help", 'h', NONE}, {"--hint", 0, REQUIRED}, {"--hold", 'H', NONE},
    {"--ignore-pbs", 0, NONE}, {"--input", 'i', REQUIRED}, {"--job-name", 'J', REQUIRED},
    {"--kill-on-invalid-dep", 0, REQUIRED}, {"--licenses", 'L', REQUIRED}, {"--mail-type", 0, REQUIRED},
    {"--mail-user", 0, REQUIRED}, {"--mcs-label", 0, REQUIRED}, {"--mem", 0, REQUIRED},
    {"--mem-bind", 0, REQUIRED}, {"--mem-per-cpu", 0, REQUIRED}, {"--mem-per-gpu", 0, REQUIRED},
    {"--mincpus", 0, REQUIRED}, {"--network", 0, REQUIRED}, {"--nice", 0, OPTIONAL},
    {"--no-kill", 'k', OPTIONAL}, {"--no-requeue", 0, NONE}, {"--nodefile", 'F', REQUIRED},
    {"--nodelist", 'w', REQUIRED}, {"--nodes", 'N', REQUIRED}, {"--ntasks", 'n', REQUIRED},
    {"--ntasks-per-core", 0, REQUIRED}, {"--ntasks-per-gpu", 0, REQUIRED}, {"--ntasks-per-node", 0, REQUIRED},
    {"--ntasks-per-socket", 0, REQUIRED}, {"--ntasks-per-tres", 0, REQUIRED}, {"--open-mode", 0, REQUIRED},
    {"--output", 'o', REQUIRED}, {"--overcommit", 'O', NONE}, {"--oversubscribe", 's', NONE},
    {"--parsable", 0, NONE}, {"--partition", 'p', REQUIRED}, {"--power", 0, REQUIRED},
    {"--prefer", 0, REQUIRED}, {"--priority", 0, REQUIRED}, {"--profile", 0, REQUIRED},
    {"--propagate", 0, OPTIONAL}, {"--qos", 'q', REQUIRED}, {"--quiet", 'Q', NONE}, {"--reboot", 0, NONE},
    {"--requeue", 0, NONE}, {"--reservation", 0, REQUIRED}, {"--signal", 0, REQUIRED},
    {"--sockets-per-node", 0, REQUIRED}, {"--spread-job", 0, NONE}, {"--switches", 0, REQUIRED},
    {"--tasks-per-node", 0, REQUIRED}, {"--test-only", 0, NONE}, {"--thread-spec", 0, REQUIRED},
    {"--threads-per-core", 0, REQUIRED}, {"--time", 't', REQUIRED}, {"--time-min", 0, REQUIRED},
    {"--tmp", 0, REQUIRED}, {"--uid", 0, REQUIRED}, {"--usage", 0, NONE}, {"--use-min-nodes", 0, NONE},
    {"--verbose", 'v', NONE}, {"--version", 'V', NONE}, {"--wait", 'W', NONE},
    {"--wait-all-nodes", 0, REQUIRED}, {"--wckey", 0, REQUIRED}, {"--workdir", 0, REQUIRED},
    {"--wrap", 0, REQUIRED},
};
/* clang-format on */

#define EACH_KNOWN(known)                                                                                    \
    for (const Known *known = known_options; known < known_options + LENGTH_OF(known_options); known++)

typedef struct {
    Sbatch sbatch;
    const SbatchWord *word, *end;
} Reader;

/* `--workdir` is from before Slurm 19. */
static const char *proper_name(const char *name)
{
    return same_text(name, "--tasks-per-node") ? "--ntasks-per-node"
           : same_text(name, "--workdir")      ? "--chdir"
           : same_text(name, "--cluster")      ? "--clusters"
                                               : name;
}

/* Reports a placeholder, or a character that only looks right, if one of those is what is wrong. */
static bool explain_otherwise(const Script *script, const char *text, Span span)
{
    return report_lookalike_in(span, script->diagnostics) || script_reject_placeholder(script, text, span);
}

static void reject_word(const Reader *reader, const char *fault, const char *advice)
{
    const Script *script = reader->sbatch.script;
    const SbatchWord *word = reader->word;
    if (!explain_otherwise(script, word->text, word->span))
        add_advice(report(script->diagnostics, E_DIRECTIVE, word->span, "`%s` %s", word->text, fault), "%s",
                   advice);
}

static void add_option(Reader *reader, const SbatchWord *first, const char *name, const char *value,
                       bool is_known)
{
    Span span = first->line == reader->word->line ? span_join(first->span, reader->word->span) : first->span;
    PUSH(reader->sbatch.script->arena, reader->sbatch.options,
         (SbatchOption){proper_name(name), value, span, first->line, .is_known = is_known});
}

static void add_known(Reader *reader, const Known *known, const char *value)
{
    const SbatchWord *first = reader->word;
    if (!value && known->argument == REQUIRED) {
        if (first + 1 == reader->end) {
            reject_word(reader, "has no value", "give it one, or remove it");
            return;
        }
        value = (++reader->word)->text;
    }
    if (reader->word->line != first->line)
        add_advice(report(reader->sbatch.script->diagnostics, W_IGNORED_DIRECTIVE, reader->word->span,
                          "sbatch takes this for the value of the `%s` before it, and so does jsl",
                          first->text),
                   "give `%s` a value of its own, or remove it", first->text);
    add_option(reader, first, known->name, value, true);
}

/* A site's plugin or a later Slurm may know it. The next word is its value, unless that is an option. */
static void add_unknown(Reader *reader, const char *name, const char *value)
{
    const SbatchWord *first = reader->word, *next = first + 1;
    Nearest nearest = {.word = name};
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")]) {
        reject_word(reader, "is not an option", "write it as `--name=value`");
        return;
    }
    if (!value && next < reader->end && next->line == first->line && next->text[0] != '-')
        value = (++reader->word)->text;
    add_option(reader, first, name, value, false);
    EACH_KNOWN(known)
    nearest_offer(&nearest, known->name);
    if (nearest.best)
        reader->sbatch.options.items[reader->sbatch.options.count - 1].advice =
            arena_printf(reader->sbatch.script->arena, "did you mean `%s`?", proper_name(nearest.best));
}

static void read_long(Reader *reader)
{
    Arena *arena = reader->sbatch.script->arena;
    const char *text = reader->word->text, *equals = strchr(text, '='), *value = equals ? equals + 1 : NULL;
    const char *name = arena_strndup(arena, text, strcspn(text, "="));
    const Known *match = NULL, *rival = NULL;
    /* The table is sorted, so an exact match comes first. */
    EACH_KNOWN(known)
    {
        if (!match && starts_with(known->name, name))
            match = known;
        else if (match && !rival && !same_text(match->name, name) && starts_with(known->name, name))
            rival = known;
    }
    if (!match)
        add_unknown(reader, name, value);
    else if (rival)
        reject_word(reader, arena_printf(arena, "could be `%s` or `%s`", match->name, rival->name),
                    "write the option in full");
    else if (value && match->argument == NONE)
        reject_word(reader, "gives a value to an option that takes none", "remove the `=` and what follows");
    else
        add_known(reader, match, value);
}

static void read_short(Reader *reader)
{
    for (const char *at = reader->word->text + 1; *at; at++) {
        const Known *match = NULL;
        EACH_KNOWN(known)
        match = known->letter == *at ? known : match;
        if (!match) {
            add_unknown(reader, arena_printf(reader->sbatch.script->arena, "-%c", *at),
                        at[1] ? at + 1 : NULL);
            return;
        }
        add_known(reader, match, match->argument != NONE && at[1] ? at + 1 : NULL);
        if (match->argument != NONE)
            return;
    }
}

static void reject_stray(Reader *reader)
{
    const SbatchWord *word = reader->word;
    const Script *script = reader->sbatch.script;
    if (!script_reject_placeholder(script, word->line->text + (word->span.start - word->line->span.start),
                                   word->span))
        reject_word(reader, "is neither an option nor the value of one",
                    "quote a value that holds blanks, put no blank beside `=`, and start a comment with `#`");
    while (reader->word + 1 < reader->end && reader->word[1].line == word->line)
        reader->word++;
}

static void drop_overridden(Sbatch *sbatch)
{
    Map last = {0};
    EACH (option, sbatch->options)
        if (option->is_known && !same_text(option->name, "--mail-type") &&
            !same_text(option->name, "--verbose"))
            map_put(sbatch->script->arena, &last, option->name, option);
    EACH (option, sbatch->options) {
        const SbatchOption *winner = map_get(&last, option->name);
        option->is_done = winner && winner != option;
        if (!option->is_done || same_text(option->value, winner->value))
            continue;
        Diagnostic *repeat = report(sbatch->script->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                                    "`%s` is given again, so this is not applied", option->name);
        add_note_at(repeat, winner->span, "the last one holds, as it does for sbatch");
        add_advice(repeat, "remove the one that is not meant");
    }
}

Sbatch sbatch_read_options(Script *script, const SbatchWord *words, size_t count)
{
    Reader reader = {{.script = script}, words, count ? words + count : words};
    for (; reader.word != reader.end; reader.word++) {
        const char *text = reader.word->text;
        if (text[0] != '-' || !text[1])
            reject_stray(&reader);
        else if (text[1] != '-')
            read_short(&reader);
        else if (text[2])
            read_long(&reader);
    }
    drop_overridden(&reader.sbatch);
    return reader.sbatch;
}

SbatchOption *sbatch_find(const Sbatch *sbatch, const char *name)
{
    for (uint32_t i = sbatch->options.count; i-- > 0;)
        if (same_text(sbatch->options.items[i].name, name))
            return &sbatch->options.items[i];
    return NULL;
}

void sbatch_reject(const Sbatch *sbatch, SbatchOption *option, const char *wanted)
{
    option->is_done = true;
    if (!explain_otherwise(sbatch->script, option->value, option->span))
        add_advice(report(sbatch->script->diagnostics, E_DIRECTIVE, option->span, "`%s` cannot be `%s`",
                          option->name, option->value),
                   "write %s", wanted);
}
