/* Writes what Rv2 says of hosts beside the tree: their names and ranks, and by rank their attributes. */
#include "runtime/formats/rv2/writer.h"

/* A set of ranks that takes more ranges than this is written as a pattern, if it is one. */
enum { MANY_RANGES = 32 };

typedef struct {
    jslm_attribute attribute;
    uint32_t rank;
} Tag;

typedef struct {
    jslm_buffer names, ranks; /* in the order of expansion */
} Roster;

typedef struct {
    Roster nodes, others;
    jslm_buffer tags;
    jslm_idset down, merged;
} Hosts;

static bool gather_host(const Outline *outline, const OutlineItem *item, Hosts *hosts)
{
    jslm_vertex_info info = outline_vertex(outline, item->vertex);
    Tag tag = {.rank = (uint32_t)info.rank};
    if (item->merged && jslm_idset_contains(&hosts->merged, tag.rank))
        return true;
    Roster *roster = item->listed ? &hosts->nodes : &hosts->others;
    bool ok = RECORD_ADD(roster->names, info.name) && RECORD_ADD(roster->ranks, tag.rank) &&
              (!item->merged || jslm_idset_add(&hosts->merged, tag.rank, tag.rank) == JSLM_OK) &&
              (!item->listed || !info.down || jslm_idset_add(&hosts->down, tag.rank, tag.rank) == JSLM_OK);
    for (uint32_t i = 0;
         ok && item->listed && jslm_cluster_attribute(outline->cluster, item->vertex, i, &tag.attribute); i++)
        ok = RECORD_ADD(hosts->tags, tag);
    return ok;
}

/* One idset if they ascend, else an array of those that do. */
static void write_ranks(Rv2Writer *writer, const uint32_t *ranks, uint32_t count)
{
    bool ascend = true;
    for (uint32_t i = 1; i < count; i++)
        ascend = ascend && ranks[i - 1] < ranks[i];
    json_out_key(&writer->json, "ranks");
    write_text(&writer->json, ascend ? "" : "[");
    jslm_idset stretch = {0};
    for (uint32_t i = 0; i < count; i++) {
        writer_check(&writer->json, jslm_idset_add(&stretch, ranks[i], ranks[i]) == JSLM_OK);
        if (i + 1 < count && ranks[i] < ranks[i + 1])
            continue;
        json_out_idset(&writer->json, &stretch);
        write_text(&writer->json, i + 1 < count ? "," : "");
        stretch.range_count = 0;
    }
    write_text(&writer->json, ascend ? "" : "]");
    jslm_idset_free(&stretch);
}

static void write_roster(Rv2Writer *writer, const Roster *roster)
{
    uint32_t count = RECORD_COUNT(roster->ranks, uint32_t);
    json_out_nodelist(&writer->json, RECORDS(roster->names, const char *), count);
    if (count > 0)
        write_ranks(writer, RECORDS(roster->ranks, uint32_t), count);
}

/* ---- Attributes --------------------------------------------------------------------------------------- */

static int compare_attributes(const Tag *a, const Tag *b)
{
    int order = strcmp(a->attribute.key, b->attribute.key);
    return order ? order : strcmp(a->attribute.value, b->attribute.value);
}

static int by_attribute_and_rank(const void *left, const void *right)
{
    const Tag *a = left, *b = right;
    int order = compare_attributes(a, b);
    return order ? order : compare_keys(&a->rank, &b->rank, 1);
}

static bool repeats_after(const jslm_idset *ranks, size_t ranges)
{
    uint32_t period = ranks->ranges[ranges].first - ranks->ranges[0].first;
    for (const jslm_id_range *range = ranks->ranges + ranges; range < ranks->ranges + ranks->range_count;
         range++)
        if (range->first - (range - ranges)->first != period ||
            range->last - (range - ranges)->last != period)
            return false;
    return ranks->range_count % ranges == 0;
}

/* How many ranges make the pattern that a long set repeats; 0 if it is short, or has none. */
static size_t pattern_length(const jslm_idset *ranks)
{
    for (size_t ranges = 1; ranks->range_count > MANY_RANGES && ranges <= MANY_RANGES; ranges++)
        if (repeats_after(ranks, ranges))
            return ranges;
    return 0;
}

static void write_attribute(Rv2Writer *writer, const jslm_attribute *attribute, const jslm_idset *ranks)
{
    Writer *json = &writer->json;
    size_t pattern = pattern_length(ranks);
    rv2_start_object(writer, "attribute");
    json_out_string_member(json, "key", attribute->key);
    json_out_string_member(json, "value", attribute->value);
    json_out_idset_member(json, "ranks", pattern ? &(jslm_idset){ranks->ranges, pattern, 0} : ranks);
    if (!pattern)
        return;
    json_out_number_member(json, "period", ranks->ranges[pattern].first - ranks->ranges[0].first);
    json_out_number_member(json, "repeat", ranks->range_count / pattern);
}

/* Writes those that belong in the first object's "properties", or else those that need an object each. */
static void write_tags(Rv2Writer *writer, const jslm_buffer *buffer, bool properties)
{
    const Tag *tags = RECORDS(*buffer, Tag);
    uint32_t count = RECORD_COUNT(*buffer, Tag), listed = 0;
    jslm_idset ranks = {0};
    for (uint32_t i = 0; i < count; i++) {
        writer_check(&writer->json, jslm_idset_add(&ranks, tags[i].rank, tags[i].rank) == JSLM_OK);
        if (i + 1 < count && compare_attributes(&tags[i], &tags[i + 1]) == 0)
            continue;
        bool is_plain = !*tags[i].attribute.value && pattern_length(&ranks) == 0;
        if (properties && is_plain) {
            write_text(&writer->json, listed++ ? "" : ",\"properties\":{");
            json_out_idset_member(&writer->json, tags[i].attribute.key, &ranks);
        } else if (!properties && !is_plain) {
            write_attribute(writer, &tags[i].attribute, &ranks);
        }
        ranks.range_count = 0;
    }
    write_text(&writer->json, listed ? "}" : "");
    jslm_idset_free(&ranks);
}

static void write_gathered(Rv2Writer *writer, Hosts *hosts)
{
    write_roster(writer, &hosts->nodes);
    if (hosts->others.ranks.length) {
        write_text(&writer->json, ",\"other_hosts\":{");
        write_roster(writer, &hosts->others);
        write_text(&writer->json, "}");
    }
    if (hosts->down.range_count)
        json_out_idset_member(&writer->json, "down", &hosts->down);
    RECORDS_SORT(hosts->tags, Tag, by_attribute_and_rank);
    write_tags(writer, &hosts->tags, true);
    write_tags(writer, &hosts->tags, false);
}

void rv2_write_hosts(Rv2Writer *writer)
{
    const Outline *outline = writer->outline;
    Hosts hosts = {0};
    for (uint32_t i = OUTLINE_TOP; i != JSLM_NONE; i = outline_next(outline, i))
        if (outline_item(outline, i)->host)
            writer_check(&writer->json, gather_host(outline, outline_item(outline, i), &hosts));
    if (!writer->json.failed)
        write_gathered(writer, &hosts);
    jslm_buffer *buffers[] = {&hosts.nodes.names, &hosts.nodes.ranks, &hosts.others.names,
                              &hosts.others.ranks, &hosts.tags};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        jslm_buffer_free(buffers[i]);
    jslm_idset_free(&hosts.down);
    jslm_idset_free(&hosts.merged);
}
