/* Indexes a cluster's attributes by key and value. */
#include "runtime/cluster/traits.h"

/* Words first..end-1 of a bit set, which all have these bits. */
typedef struct {
    uint64_t bits;
    uint32_t first, end, previous;
} Holders;

static Holders *holders_at(const jslm_cluster *cluster, uint32_t index)
{
    return index == JSLM_NONE ? NULL : (Holders *)cluster->holders.data + index;
}

/* The latest run is always one word long, and joins the run before it once no more is added to it. */
static bool add_holder(jslm_cluster *cluster, uint32_t *latest, uint32_t number)
{
    Holders *run = holders_at(cluster, *latest);
    Holders added = {bit_of(number), number / WORD_BITS, number / WORD_BITS + 1, *latest};
    if (run && run->first == added.first) {
        run->bits |= added.bits;
        return true;
    }
    Holders *before = run ? holders_at(cluster, run->previous) : NULL;
    if (before && before->end == run->first && before->bits == run->bits) {
        before->end++;
        added.previous = run->previous;
        *run = added;
        return true;
    }
    *latest = (uint32_t)(cluster->holders.length / sizeof added);
    return buffer_append(&cluster->holders, &added, sizeof added);
}

/* Adds the trait if it is new. NULL when out of memory. */
static Trait *trait_of(jslm_cluster *cluster, HashTable *index, const Attribute *attribute)
{
    uint64_t hash = hash_mix(hash_mix(0, attribute->key), attribute->value);
    uint32_t probe = 0;
    for (uint32_t found; (found = jslm_table_next(index, hash, &probe)) != JSLM_NONE;) {
        Trait *trait = first_trait(cluster) + found;
        if (trait->key == attribute->key && trait->value == attribute->value)
            return trait;
    }
    Trait added = {attribute->key, attribute->value, {JSLM_NONE, JSLM_NONE}};
    uint32_t number = (uint32_t)(cluster->traits.length / sizeof added);
    bool made = jslm_table_add(index, hash, number) && buffer_append(&cluster->traits, &added, sizeof added);
    return made ? first_trait(cluster) + number : NULL;
}

bool jslm_index_traits(jslm_cluster *cluster)
{
    HashTable index = {0};
    bool made = true;
    for (uint32_t i = 0; made && i < cluster->attribute_count; i++) {
        const Attribute *attribute = &cluster->attributes[i];
        const Vertex *vertex = &cluster->vertices[attribute->vertex];
        Trait *trait = trait_of(cluster, &index, attribute);
        made = trait && add_holder(cluster, &trait->latest[BY_POSITION], vertex->position) &&
               (!shape_of(cluster, attribute->vertex)->is_host ||
                add_holder(cluster, &trait->latest[BY_HOST], vertex->host));
    }
    free(index.entries);
    return made;
}

bool jslm_add_holders(const jslm_cluster *cluster, const Trait *trait, Numbering numbering, uint64_t *bits,
                      Range range)
{
    uint32_t low = range.first / WORD_BITS, high = range.end / WORD_BITS;
    for (const Holders *run = holders_at(cluster, trait->latest[numbering]); run;
         run = holders_at(cluster, run->previous)) {
        uint64_t pattern = run->bits;
        for (uint64_t word = larger(run->first, low), end = smaller(run->end, high + 1); word < end; word++)
            bits[word - low] |= pattern;
    }
    bits[0] &= ~(bit_of(range.first) - 1);
    bits[high - low] &= bit_of(range.end) - 1;
    return trait->latest[numbering] != JSLM_NONE;
}
