/* Which hosts an allocation holds, and how much of each: what the views draw and what accounting charges. */
#include <stdlib.h>

#include "compiler/schedule/view/survey.h"

/* In the order that a host's pieces are looked at. */
typedef enum { PIECE_WHOLE_HOST, PIECE_CORE, PIECE_GPU, PIECE_OTHER } PieceKind;

typedef struct Place {
    uint32_t host; /* JSLM_NONE outside hosts */
    uint32_t end;
    uint64_t size, cores_before; /* in its host */
    PieceKind kind;              /* of what holding it exclusively gives */
    bool down;
} Place;

/* Something held in a host. */
typedef struct {
    uint32_t host, vertex;
    PieceKind kind;
    uint64_t amount;
} Piece;

typedef struct {
    const HostIndex *index;
    Arena *arena, scratch;
    VECTOR(Piece) pieces;
    Strings names;
    Footprint footprint;
} Tracer;

static PieceKind kind_of(uint32_t vertex, const jslm_vertex_info *info)
{
    if (info->host == vertex)
        return PIECE_WHOLE_HOST;
    if (same_text(info->type, "core"))
        return PIECE_CORE;
    return same_text(info->type, "gpu") ? PIECE_GPU : PIECE_OTHER;
}

/* Its parent and its host have their places already. */
static void place_vertex(HostIndex *index, uint32_t vertex)
{
    jslm_vertex_info info = vertex_info(index->cluster, vertex);
    Place *place = &index->places[vertex];
    place->host = info.host == JSLM_NONE ? JSLM_NONE : index->places[info.host].host;
    place->end = info.end;
    place->size = info.size;
    place->kind = kind_of(vertex, &info);
    place->down = info.down || (info.parent != JSLM_NONE && index->places[info.parent].down);
    if (place->host >= index->hosts.count)
        return;
    Host *host = &index->hosts.items[place->host];
    place->cores_before = host->cores;
    if (place->kind == PIECE_WHOLE_HOST)
        *host = (Host){.name = info.name, .down = place->down};
    else if (place->kind == PIECE_CORE)
        host->cores += info.size;
    else if (place->kind == PIECE_GPU)
        host->gpus += info.size;
}

HostIndex host_index_of(Arena *arena, const jslm_cluster *cluster)
{
    uint32_t vertex_count = jslm_cluster_vertex_count(cluster);
    HostIndex index = {.cluster = cluster, .places = arena_alloc(arena, vertex_count * sizeof(Place))};
    for (uint32_t host = 0; host < jslm_cluster_host_count(cluster); host++) {
        index.places[jslm_cluster_host(cluster, host)].host = host;
        PUSH(arena, index.hosts, (Host){0});
    }
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
        place_vertex(&index, vertex);
    return index;
}

static void add_piece(Tracer *tracer, uint32_t vertex, PieceKind kind, uint64_t amount)
{
    uint32_t host = tracer->index->places[vertex].host;
    if (host != JSLM_NONE)
        PUSH(&tracer->scratch, tracer->pieces, (Piece){host, vertex, kind, amount});
}

static void add_grant(Tracer *tracer, const jslm_grant *grant)
{
    const Place *places = tracer->index->places;
    const Place *granted = &places[grant->vertex];
    bool shares_host = granted->kind == PIECE_WHOLE_HOST && !grant->exclusive;
    add_piece(tracer, grant->vertex, shares_host ? PIECE_OTHER : granted->kind, grant->amount);
    if (!grant->exclusive || granted->kind == PIECE_WHOLE_HOST)
        return;
    for (uint32_t inner = grant->vertex + 1; inner < granted->end;) {
        add_piece(tracer, inner, places[inner].kind, places[inner].size);
        inner = places[inner].kind == PIECE_WHOLE_HOST ? places[inner].end : inner + 1;
    }
}

static int compare_pieces(const void *left, const void *right)
{
    const Piece *a = left;
    const Piece *b = right;
    if (a->host != b->host)
        return a->host < b->host ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->vertex > b->vertex) - (a->vertex < b->vertex);
}

/* Makes one piece of those of one vertex: slots may share a core, or each draw on one pool. */
static void merge_pieces(Tracer *tracer)
{
    Piece *pieces = tracer->pieces.items;
    qsort(pieces, tracer->pieces.count, sizeof(Piece), compare_pieces);
    Piece *last = pieces;
    for (const Piece *next = pieces + 1; next < pieces + tracer->pieces.count; next++) {
        uint64_t size = tracer->index->places[next->vertex].size;
        if (compare_pieces(last, next))
            *++last = *next;
        else
            last->amount = last->amount + next->amount < size ? last->amount + next->amount : size;
    }
    tracer->pieces.count = (uint32_t)(last - pieces) + 1;
}

static void add_patch(Tracer *tracer, uint32_t host, double offset, double share)
{
    Footprint *footprint = &tracer->footprint;
    Patch *last = footprint->patches.count ? &footprint->patches.items[footprint->patches.count - 1] : NULL;
    if (last && last->first_host + last->host_count == host && last->offset == offset && last->share == share)
        last->host_count++;
    else
        PUSH(tracer->arena, footprint->patches, (Patch){host, 1, offset, share});
    footprint->nodes += share;
}

/* Takes the neighbouring cores that start at `piece`, and returns the piece after them. */
static const Piece *add_cores(Tracer *tracer, const Piece *piece, const Piece *end)
{
    const Place *places = tracer->index->places;
    uint32_t host = piece->host;
    uint64_t first = places[piece->vertex].cores_before;
    uint64_t count = 0;
    do
        count += piece++->amount;
    while (piece < end && piece->kind == PIECE_CORE && places[piece->vertex].cores_before == first + count);
    double all = (double)tracer->index->hosts.items[host].cores;
    add_patch(tracer, host, (double)first / all, (double)count / all);
    tracer->footprint.cores += count;
    return piece;
}

static void add_host(Tracer *tracer, const Piece *piece, const Piece *end)
{
    const Host *host = &tracer->index->hosts.items[piece->host];
    PUSH(&tracer->scratch, tracer->names, host->name);
    if (piece->kind == PIECE_WHOLE_HOST) {
        add_patch(tracer, piece->host, 0, 1);
        tracer->footprint.cores += host->cores;
        tracer->footprint.gpus += host->gpus;
        return;
    }
    uint32_t number = piece->host;
    bool has_cores = piece->kind == PIECE_CORE;
    uint64_t gpus = 0;
    while (piece < end && piece->kind == PIECE_CORE)
        piece = add_cores(tracer, piece, end);
    for (; piece < end && piece->kind == PIECE_GPU; piece++)
        gpus += piece->amount;
    tracer->footprint.gpus += gpus;
    if (!has_cores)
        add_patch(tracer, number, 0, gpus ? (double)gpus / (double)host->gpus : 0);
}

static void add_hosts(Tracer *tracer)
{
    const Piece *all_end = tracer->pieces.items + tracer->pieces.count;
    for (const Piece *first = tracer->pieces.items, *end = first; first < all_end; first = end) {
        while (end < all_end && end->host == first->host)
            end++;
        add_host(tracer, first, end);
    }
    tracer->footprint.host_count = tracer->names.count;
    tracer->footprint.hostlist = hostlist_of(tracer->arena, tracer->names.items, tracer->names.count);
}

Footprint footprint_of(Arena *arena, const HostIndex *index, const jslm_allocation *allocation)
{
    Tracer tracer = {.index = index, .arena = arena, .footprint.hostlist = ""};
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; allocation && jslm_allocation_next(allocation, &cursor, &grant);)
        if (!grant.slot)
            add_grant(&tracer, &grant);
    if (tracer.pieces.count) {
        merge_pieces(&tracer);
        add_hosts(&tracer);
    }
    arena_free(&tracer.scratch);
    return tracer.footprint;
}
