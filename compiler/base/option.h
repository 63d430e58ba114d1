/* The options that another program's command line takes. An empty entry ends a table of them. */
#ifndef JSL_BASE_OPTION_H
#define JSL_BASE_OPTION_H

typedef enum { NO_VALUE, MAYBE_VALUE, ONE_VALUE } Arity;

typedef struct {
    const char *name;
    char letter;
    Arity arity;
} KnownOption;

/* The option of that `--name`, else the first that starts with it, else NULL. `rival` is then the second. */
const KnownOption *option_by_name(const KnownOption *table, const char *name, const KnownOption **rival);
const KnownOption *option_by_letter(const KnownOption *table, char letter);
/* The name that this may be a misspelling of, or NULL. */
const char *option_nearest(const KnownOption *table, const char *name);
/* Each pair of `synonyms`, which may be NULL, is a name and the one that it stands for. */
const char *option_proper_name(const char *const (*synonyms)[2], const char *name);

#endif
