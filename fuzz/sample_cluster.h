/* A small cluster with a little of everything. The seeds of state.c hold allocations on it. */
#ifndef JSL_FUZZ_SAMPLE_CLUSTER_H
#define JSL_FUZZ_SAMPLE_CLUSTER_H

#include "fuzz/require.h"
#include "jslmatch.h"

enum { NODES = 3 };

static uint32_t add(jslm_builder *builder, uint32_t parent, const char *type, uint64_t gibibytes)
{
    jslm_vertex vertex = {
        .type = type, .id = -1, .rank = -1, .size = gibibytes, .unit = gibibytes ? "GiB" : NULL};
    uint32_t number;
    REQUIRE(jslm_builder_add_vertex(builder, &vertex, &number, NULL) == JSLM_OK);
    REQUIRE(parent == JSLM_NONE || jslm_builder_add_edge(builder, NULL, parent, number, NULL) == JSLM_OK);
    return number;
}

static void supply(jslm_builder *builder, const char *subsystem, uint32_t from, uint32_t to)
{
    REQUIRE(jslm_builder_add_edge(builder, subsystem, from, to, NULL) == JSLM_OK);
}

/* Adds a vertex that stands only in its subsystem. */
static uint32_t add_apart(jslm_builder *builder, const char *subsystem, const char *type, uint64_t size,
                          const char *unit)
{
    jslm_vertex vertex = {
        .type = type, .id = -1, .rank = -1, .size = size, .unit = unit, .subsystem = subsystem};
    uint32_t number;
    REQUIRE(jslm_builder_add_vertex(builder, &vertex, &number, NULL) == JSLM_OK);
    return number;
}

static void add_power(jslm_builder *builder, uint32_t owner, uint64_t watts)
{
    supply(builder, "power", owner, add_apart(builder, "power", "power", watts, "W"));
}

static uint32_t add_node(jslm_builder *builder, uint32_t rack, int sockets)
{
    uint32_t node = add(builder, rack, "node", 0);
    REQUIRE(jslm_builder_set_attribute(builder, node, sockets > 1 ? "fast" : "slow", "", NULL) == JSLM_OK);
    for (int i = 0; i < sockets; i++) {
        uint32_t socket = add(builder, node, "socket", 0), gpu = add(builder, socket, "gpu", 0);
        REQUIRE(jslm_builder_set_attribute(builder, gpu, "version", i ? "1.10" : "1.9", NULL) == JSLM_OK);
        add(builder, socket, "memory", 8);
        for (int core = 0; core < 3; core++)
            add(builder, socket, "core", 0);
    }
    if (sockets > 1)
        add_power(builder, node, 400);
    return node;
}

/* Rabbits follow the racks and PDUs cross them. The last node has both PDUs; only the first PDU has a limit.
 */
static void add_supplies(jslm_builder *builder, uint32_t root, const uint32_t *nodes)
{
    uint32_t panel = add_apart(builder, "power", "powerpanel", 0, NULL),
             pfs = add_apart(builder, "io", "pfs", 0, NULL);
    uint32_t pdus[] = {add(builder, root, "pdu", 0), add(builder, root, "pdu", 0)};
    add_power(builder, panel, 1000);
    add_power(builder, pdus[0], 500);
    supply(builder, "power", panel, pdus[0]);
    supply(builder, "power", panel, pdus[1]);
    supply(builder, "power", pdus[1], nodes[NODES - 1]);
    supply(builder, "io", pfs, add_apart(builder, "io", "bandwidth", 100, "Gbps"));
    for (int i = 0; i < NODES; i++) {
        supply(builder, "power", pdus[i % 2], nodes[i]);
        supply(builder, "io", pfs, nodes[i]);
    }
}

static jslm_cluster *build_cluster(void)
{
    jslm_builder *builder = jslm_builder_new();
    uint32_t root = add(builder, JSLM_NONE, "cluster", 0), rack = JSLM_NONE, rabbit = JSLM_NONE, nodes[NODES];
    for (int i = 0; i < NODES; i++) {
        if (i % 2 == 0) {
            rack = add(builder, root, "rack", 0);
            add(builder, rack, "ssd", 100);
            rabbit = add(builder, rack, "rabbit", 0);
            add(builder, rabbit, "ssd", 100);
        }
        nodes[i] = add_node(builder, rack, i ? 2 : 1);
        supply(builder, "storage", rabbit, nodes[i]);
    }
    add_supplies(builder, root, nodes);
    jslm_cluster *cluster;
    REQUIRE(jslm_builder_finish(builder, &cluster, NULL) == JSLM_OK);
    jslm_builder_free(builder);
    return cluster;
}

#endif
