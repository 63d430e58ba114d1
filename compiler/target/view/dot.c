/* The dependency graph in Graphviz's language. Nodes are numbered, so users' text stands only in labels. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "compiler/base/render/render.h"
#include "compiler/target/view/view.h"

enum { LARGEST_UNFOLDED_SWEEP = 8, LONGEST_LABEL_LINE = 120, KEY_SIZE = 32, INDENT = 2 };

typedef struct {
    const char *name;
    const Job *job;   /* the first that it stands for; NULL for a time or an outside id */
    uint32_t members; /* how many of the jobs to be shown it stands for */
    bool drawn;
} Node;

typedef struct {
    Arena *arena;
    Map nodes, edges;
    Text *out;
    Text links; /* the edges, and the nodes outside the jobs shown, which must follow all clusters */
} Graph;

static const char *const edge_looks[DEPENDENCY_KINDS] = {
    [AFTER_OK] = "",
    [AFTER_ANY] = " [label=\"any\", style=dashed]",
    [AFTER_FAILED] = " [label=\"failed\", color=firebrick, fontcolor=firebrick]",
    [AFTER_STARTED] = " [label=\"started\", color=royalblue, fontcolor=royalblue, arrowhead=empty]",
    [AFTER_READY] = " [label=\"ready\", color=forestgreen, fontcolor=forestgreen, arrowhead=dot]",
    [NOT_BEFORE] = " [label=\"not before\", style=dotted]",
    [DEPENDENCY_OTHER] = " [style=dotted]",
};

/* In a label Graphviz reads both backslash escapes and HTML entities. */
static void add_label_text(Text *out, const char *words)
{
    Text visible = {0};
    text_add_visible(&visible, words);
    if (visible.length > LONGEST_LABEL_LINE) {
        text_truncate(&visible, utf8_valid_prefix(visible.data, LONGEST_LABEL_LINE));
        text_add(&visible, "...");
    }
    for (const char *at = text_string(&visible); *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add_char(out, '\\');
        text_add_char(out, *at);
        if (*at == '&')
            text_add(out, "amp;");
    }
    text_free(&visible);
}

static bool is_folded(const Job *job)
{
    return job->sweep && job->sweep->jobs.count > LARGEST_UNFOLDED_SWEEP;
}

static Node *node_for(Graph *graph, const char *key, const Job *job)
{
    Node *node = map_get(&graph->nodes, key);
    if (!node) {
        node = NEW(graph->arena, Node);
        *node = (Node){.name = arena_printf(graph->arena, "n%u", graph->nodes.entries.count), .job = job};
        map_put(graph->arena, &graph->nodes, arena_strdup(graph->arena, key), node);
    }
    return node;
}

static Node *node_of_job(Graph *graph, const Job *job)
{
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%p", is_folded(job) ? (const void *)job->sweep : (const void *)job);
    return node_for(graph, key, job);
}

static void add_job_label(Text *out, const Node *node)
{
    const Job *job = node->job;
    bool whole_sweep = is_folded(job) && node->members != 1;
    text_add(out, job->kind == JOB_BATCH ? "label=\"batch " : "label=\"");
    add_label_text(out, whole_sweep ? job->sweep->name : job->id);
    if (whole_sweep) {
        text_printf(out, "\\n%u jobs", node->members ? node->members : job->sweep->jobs.count);
    } else if (job->sweep) {
        Text values = {0};
        job->sweep->describe(job, &values);
        text_add(out, "\\n");
        add_label_text(out, text_string(&values));
        text_free(&values);
    }
    if (job->retry.times)
        text_printf(out, "\\nretry %jd", (intmax_t)job->retry.times);
    if (job->limit.jobs)
        text_printf(out, "\\nlimit %jd", (intmax_t)job->limit.jobs);
    text_add(out, span_source(job->service) ? "\\nservice\"" : "\"");
    text_add(out, whole_sweep ? ", shape=box3d" : job->kind == JOB_BATCH ? ", shape=folder" : "");
}

/* A time, the id of a job already submitted, or any other RFC 26 dependency. */
static const char *outside_label(Arena *arena, const Dependency *dependency)
{
    if (dependency->kind == DEPENDENCY_OTHER)
        return arena_printf(arena, "%s:%s", dependency->scheme, dependency->value);
    if (dependency->kind != NOT_BEFORE)
        return arena_printf(arena, "job %s", dependency->value);
    double seconds = strtod(dependency->value, NULL);
    struct tm parts;
    char date[KEY_SIZE];
    bool is_date = seconds >= 0 && seconds < 1e12 && gmtime_r(&(time_t){(time_t)seconds}, &parts) &&
                   strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return is_date ? arena_strdup(arena, date) : dependency->value;
}

/* What is waited for; drawn dashed if it is not among the jobs shown. */
static const Node *awaited_node(Graph *graph, const Dependency *dependency, const Job *job)
{
    const char *label = job ? NULL : outside_label(graph->arena, dependency);
    Node *node = job ? node_of_job(graph, job)
                     : node_for(graph, arena_printf(graph->arena, "outside %s", label), NULL);
    if (node->members || node->drawn)
        return node;
    node->drawn = true;
    text_printf(&graph->links, "  %s [style=dashed, ", node->name);
    if (!job) {
        text_add(&graph->links, "shape=ellipse, label=\"");
        add_label_text(&graph->links, label);
        text_add_char(&graph->links, '"');
    } else {
        add_job_label(&graph->links, node);
    }
    text_add(&graph->links, "];\n");
    return node;
}

static void draw_edge(Graph *graph, const Dependency *dependency, const Job *awaited, const Node *node)
{
    Text edge = {0};
    text_printf(&edge, "  %s -> %s%s;\n", awaited_node(graph, dependency, awaited)->name, node->name,
                edge_looks[dependency->kind]);
    if (!map_get(&graph->edges, edge.data)) {
        map_put(graph->arena, &graph->edges, arena_strdup(graph->arena, edge.data), node);
        text_add(&graph->links, edge.data);
    }
    text_free(&edge);
}

static void draw_edges(Graph *graph, const Job *job, const Node *node)
{
    EACH (dependency, job->dependencies) {
        const Jobs *awaited = &dependency->jobs;
        draw_edge(graph, dependency, awaited->count ? awaited->items[0] : NULL, node);
        for (uint32_t i = 1; i < awaited->count && !is_folded(awaited->items[i]); i++)
            draw_edge(graph, dependency, awaited->items[i], node);
    }
}

static void draw_jobs(Graph *graph, const Jobs *jobs, int indent);

/* A folded sweep of batches shows what the first one holds. */
static void draw_node(Graph *graph, Node *node, int indent)
{
    bool is_batch = node->job->kind == JOB_BATCH;
    node->drawn = true;
    if (is_batch)
        text_printf(graph->out, "%*ssubgraph cluster_%s {\n", indent, "", node->name);
    text_printf(graph->out, "%*s%s [", is_batch ? indent + INDENT : indent, "", node->name);
    add_job_label(graph->out, node);
    text_add(graph->out, "];\n");
    if (is_batch) {
        draw_jobs(graph, &node->job->jobs, indent + INDENT);
        text_printf(graph->out, "%*s}\n", indent, "");
    }
}

static void draw_jobs(Graph *graph, const Jobs *jobs, int indent)
{
    EACH (job, *jobs)
        node_of_job(graph, *job)->members++;
    EACH (job, *jobs) {
        Node *node = node_of_job(graph, *job);
        if (!node->drawn)
            draw_node(graph, node, indent);
        draw_edges(graph, *job, node);
    }
}

void dot_show(Arena *scratch, const Jobs *jobs, Text *out)
{
    Graph graph = {.arena = scratch, .out = out};
    text_add(out, "digraph jobs {\n"
                  "  graph [rankdir=LR, style=rounded, color=gray50];\n"
                  "  node [shape=box, fontname=\"sans-serif\"];\n"
                  "  edge [fontname=\"sans-serif\", fontsize=10];\n");
    draw_jobs(&graph, jobs, INDENT);
    text_add(out, text_string(&graph.links));
    text_add(out, "}\n");
    text_free(&graph.links);
}
