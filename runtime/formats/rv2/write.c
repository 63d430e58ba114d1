/* Writes Rv2: makes the outline of a cluster or an allocation, folds it, and writes each part. */
#include "runtime/formats/model/queue_json.h"
#include "runtime/formats/rv2/writer.h"

void rv2_start_object(Rv2Writer *writer, const char *type)
{
    write_text(&writer->json, writer->options.as_array ? "},{\"type\":" : "}\n{\"type\":");
    json_out_string(&writer->json, type);
}

static void write_queues(Rv2Writer *writer)
{
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(writer->outline->cluster, i, &queue); i++) {
        rv2_start_object(writer, "queue");
        queue_write_json(&queue, &writer->json);
    }
}

static jslm_status write_outline(Outline *outline, const Rv2Options *options, bool with_queues,
                                 jslm_buffer *out)
{
    if (!fold_outline(outline))
        return JSLM_NO_MEMORY;
    Rv2Writer writer = {
        .outline = outline, .options = options ? *options : (Rv2Options){0}, .json = writer_open(out)};
    Writer *json = &writer.json;
    write_text(json, writer.options.as_array ? "[" : "");
    write_text(json, "{\"version\":2,\"type\":\"R\",\"resources\":");
    rv2_write_tree(&writer);
    rv2_write_hosts(&writer);
    rv2_write_edges(&writer);
    if (with_queues)
        write_queues(&writer);
    write_text(json, writer.options.as_array ? "}]" : "}\n");
    return jslm_writer_close(json);
}

/* What "ids_follow" would give. What a host contains has plain ids, which every reader knows. */
static bool follows(void *context, const OutlineItem *item)
{
    uint64_t *next = (uint64_t *)context + item->type;
    bool is_next = item->id == *next;
    if (item->id >= *next)
        *next = (uint64_t)item->id + 1;
    return is_next && (!item->in_host || item->foreign);
}

jslm_status rv2_write_cluster(const jslm_cluster *cluster, jslm_buffer *out)
{
    Outline outline;
    uint64_t *next_ids =
        outline_cluster(&outline, cluster) ? calloc(outline.types.count, sizeof *next_ids) : NULL;
    bool ok = next_ids && fold_mark_counted(&outline, follows, next_ids);
    jslm_status status = ok ? write_outline(&outline, NULL, true, out) : JSLM_NO_MEMORY;
    free(next_ids);
    outline_free(&outline);
    return status;
}

jslm_status rv2_write_allocation(const jslm_cluster *cluster, const jslm_allocation *allocation,
                                 const Rv2Options *options, jslm_buffer *out)
{
    Outline outline;
    jslm_status status = outline_allocation(&outline, cluster, allocation)
                             ? write_outline(&outline, options, false, out)
                             : JSLM_NO_MEMORY;
    outline_free(&outline);
    return status;
}
