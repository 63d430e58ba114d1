#include "compiler/base/option.h"

#include "compiler/base/text.h"

const KnownOption *option_by_name(const KnownOption *table, const char *name, const KnownOption **rival)
{
    const KnownOption *first = NULL, *second = NULL;
    *rival = NULL;
    for (const KnownOption *known = table; known->name; known++) {
        if ((name[2] && known->name[2] != name[2]) || !starts_with(known->name, name))
            continue;
        if (same_text(known->name, name))
            return known;
        if (!first)
            first = known;
        else if (!second)
            second = known;
    }
    *rival = second;
    return first;
}

const KnownOption *option_by_letter(const KnownOption *table, char letter)
{
    while (table->name && table->letter != letter)
        table++;
    return table->name ? table : NULL;
}

const char *option_nearest(const KnownOption *table, const char *name)
{
    Nearest nearest = {.word = name};
    for (; table->name; table++)
        nearest_offer(&nearest, table->name);
    return nearest.best;
}

const char *option_proper_name(const char *const (*synonyms)[2], const char *name)
{
    for (; synonyms && **synonyms; synonyms++)
        if (same_text(**synonyms, name))
            return (*synonyms)[1];
    return name;
}
