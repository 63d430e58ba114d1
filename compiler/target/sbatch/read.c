/* Reads the text of an `option` as getopt_long does: prefixes, bundles of letters, and values apart. */
#include "compiler/target/sbatch/option.h"

bool slurm_split_words(Arena *arena, const char *text, Strings *words)
{
    char quote = '\0';
    for (const char *at = text; *(at += strspn(at, SBATCH_BLANKS)) && *at != '#';) {
        Text word = {0};
        for (; *at && (quote || !strchr(SBATCH_BLANKS "#", *at)); at++) {
            if (*at == '\\' && at[1])
                text_add_char(&word, *++at);
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? '\0' : *at);
            else
                text_add_char(&word, *at);
        }
        PUSH(arena, *words, text_finish(&word, arena));
    }
    return !quote;
}

typedef struct {
    Arena *arena;
    const KnownOption *table;
    Strings words;
    uint32_t next;
    SlurmOptions options;
} Reader;

/* sbatch reads no further than an empty word. srun would run what follows an option that takes nothing. */
static bool takes_next_word(const Reader *reader, const KnownOption *known)
{
    if (reader->next == reader->words.count)
        return false;
    char first = *reader->words.items[reader->next];
    if (reader->table == srun_options)
        return known && known->arity == ONE_VALUE;
    return first && (known ? known->arity == ONE_VALUE : first != '-');
}

static void add(Reader *reader, SlurmOption option)
{
    if (!option.value && takes_next_word(reader, option.known))
        option.value = reader->words.items[reader->next++];
    if (!option.known)
        option.fault = slurm_may_add(option.name) ? SLURM_UNKNOWN : SLURM_STRAY;
    else if (option.rival)
        option.fault = SLURM_AMBIGUOUS;
    else if (option.known->arity == (option.value ? NO_VALUE : ONE_VALUE))
        option.fault = option.value ? SLURM_EXTRA_VALUE : SLURM_LACKS_VALUE;
    if (option.known && !option.rival)
        option.name = option_proper_name(slurm_synonyms, option.known->name);
    PUSH(reader->arena, reader->options, option);
}

static void read_long(Reader *reader, const char *word)
{
    const char *equals = strchrnul(word, '=');
    SlurmOption option = {.name = arena_strndup(reader->arena, word, (size_t)(equals - word)),
                          .value = *equals ? equals + 1 : NULL};
    option.known = option_by_name(reader->table, option.name, &option.rival);
    add(reader, option);
}

/* No plugin can add a letter. */
static void read_letters(Reader *reader, const char *word)
{
    for (const char *at = word + 1; *at; at++) {
        const KnownOption *known = option_by_letter(reader->table, *at);
        if (!known) {
            PUSH(reader->arena, reader->options, (SlurmOption){.name = word, .fault = SLURM_STRAY});
            return;
        }
        bool is_last = known->arity != NO_VALUE;
        add(reader, (SlurmOption){.known = known, .value = is_last && at[1] ? at + 1 : NULL});
        if (is_last)
            return;
    }
}

SlurmOptions slurm_read_options(Arena *arena, const KnownOption *table, const char *text)
{
    Reader reader = {.arena = arena, .table = table};
    if (!slurm_split_words(arena, text, &reader.words))
        PUSH(arena, reader.options, (SlurmOption){.name = text, .fault = SLURM_OPEN_QUOTE});
    while (reader.next < reader.words.count) {
        const char *word = reader.words.items[reader.next++];
        if (*word != '-' || !word[strspn(word, "-")])
            PUSH(arena, reader.options, (SlurmOption){.name = word, .fault = SLURM_STRAY});
        else if (word[1] == '-')
            read_long(&reader, word);
        else
            read_letters(&reader, word);
    }
    return reader.options;
}

const SlurmOption *slurm_find_option(const SlurmOptions *options, const char *name)
{
    for (uint32_t i = options->count; i-- > 0;)
        if (options->items[i].fault == SLURM_SOUND && same_text(options->items[i].name, name))
            return &options->items[i];
    return NULL;
}

/* Each job of a sweep is asked for dozens of options, and most texts are one `--name=value` of another. */
static bool is_plainly_another(const char *text, const char *name)
{
    if (!starts_with(text, "--") || strpbrk(text, SBATCH_BLANKS "#\"'\\"))
        return false;
    size_t length = strcspn(text, "=");
    for (const char *const(*pair)[2] = slurm_synonyms; **pair; pair++)
        if (strncmp(**pair, text, length) == 0)
            return false;
    return strncmp(name, text, length) != 0;
}

static const Option *find_own(Arena *arena, const Job *job, const char *name, const char **value)
{
    for (uint32_t i = job->options.count; i-- > 0;) {
        const Option *own = &job->options.items[i];
        if (!same_text(own->target, "slurm") || is_plainly_another(own->text, name))
            continue;
        SlurmOptions options = slurm_read_options(arena, sbatch_options, own->text);
        const SlurmOption *found = slurm_find_option(&options, name);
        if (found) {
            *value = found->value;
            return own;
        }
    }
    return NULL;
}

const Option *slurm_own_option(const Job *job, const char *name)
{
    Arena scratch = {0};
    const char *value;
    const Option *own = find_own(&scratch, job, name, &value);
    arena_free(&scratch);
    return own;
}

const char *slurm_own_value(Arena *arena, const Job *job, const char *name)
{
    const char *value = NULL;
    find_own(arena, job, name, &value);
    return value;
}
