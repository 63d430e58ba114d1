/*
 * The layout of a job: its nodes, its kinds of task, which rank runs on which node, and what each gets. A
 * system only spells it. Each range counts as its least, and only the first alternative counts.
 */
#ifndef JSL_IR_LAYOUT_H
#define JSL_IR_LAYOUT_H

#include "compiler/ir/program.h"

/* Memory and storage are in bytes. */
typedef struct {
    int64_t cores, gpus, memory, storage;
} Amounts;

/* The nodes that one `node` statement asks for. */
typedef struct {
    const Resource *node;
    int64_t first, count;
    Amounts all;    /* on each */
    Amounts common; /* on each, outside the slots that run tasks */
} NodeGroup;

/* Among `all` the tasks that one `slot` statement runs, or runs in one place, a kind has these. */
typedef struct {
    int64_t first, end, all;
} Share;

/* The processes that one Task makes. */
typedef struct {
    const Task *task;
    int64_t first_rank, count;
    Share share;
    int64_t slots;
    const NodeGroup *group;    /* the first that it runs on; NULL if the system chooses its nodes */
    int64_t first_node, nodes; /* likewise 0 */
    int64_t nodes_per_slot;    /* 1 unless a slot holds several */
    bool is_cyclic;
    /* The rest is about one slot; if that holds nodes, about one of them. */
    Amounts slot;
    int64_t sharers; /* the most tasks, of any kind, that divide it */
    int64_t cores;   /* of each task; 0 if they divide a whole node, whose size only the system knows */
    /* The GPUs of a node are numbered from 0: the common ones, then those of each slot. */
    int64_t common_gpus, first_gpu;
} TaskKind;

typedef VECTOR(TaskKind) TaskKinds;

typedef struct {
    VECTOR(NodeGroup *) groups; /* as written; their nodes are numbered in the order of their tasks */
    TaskKinds kinds;            /* in the order of their ranks */
    int64_t nodes, tasks;
    Amounts per_node; /* what is asked `per node` */
} Layout;

Layout job_layout(Arena *arena, const Job *job);
/* For a layout of slots that were granted: numbers kinds that have only `task`, `count` and `slots`. */
void layout_number_kinds(Arena *arena, Layout *layout);

int64_t task_count(const Task *task);
/* A `per_resource` count as the tasks of one slot. */
int64_t tasks_in_one_slot(const Task *task);

/*
 * The one rule of placement, for nodes and for a node's slots. Tasks are counted out to the places in turn,
 * so the first take one more, and each kind goes on where the one before it stopped.
 */
Share share_at(Share share, int64_t places, int64_t place);
/* `node` counts from the kind's first. */
Share kind_share_on_node(const TaskKind *kind, int64_t node);
/* Whether all its nodes, or else its slots, run as many of the kind. */
bool kind_is_even(const TaskKind *kind);

/* As in RFC 34: `rounds` times, each of the nodes in turn takes the next `tasks` ranks. */
typedef struct {
    int64_t first_node, nodes, tasks, rounds;
} Block;

typedef VECTOR(Block) Blocks;

/* The next two go through the nodes one by one, so a target refuses a layout that is not listable. */
enum { MOST_LISTED_NODES = 1 << 20 };
bool layout_is_listable(const Layout *layout);
/* Appends the node of each rank of the kind. If the system chooses the nodes, its slots stand for them. */
void kind_add_blocks(Arena *arena, const TaskKind *kind, Blocks *blocks);
/* How many tasks each of the named nodes runs. */
Integers layout_tasks_by_node(Arena *arena, const Layout *layout);

/* As RFC 34 writes it: `[[0,2,2,1],[2,2,1,1]]`. */
const char *layout_task_map(Arena *arena, const Layout *layout);

#endif
