#include "compiler/schedule/view/footprint.h"

#include <math.h>
#include <stdlib.h>

/* Something held in a host. */
typedef struct {
    uint32_t host, kind, vertex;
    Hold hold;
    uint64_t amount;
} Piece;

typedef VECTOR(uint32_t) TakeNumbers;

typedef struct {
    const HostIndex *index;
    Arena *arena, scratch;
    VECTOR(Piece) pieces;
    TakeNumbers before, here; /* those that reach the host before this one, and this one */
    Strings names;
    Footprint footprint;
} Tracer;

static void add_piece(Tracer *tracer, uint32_t vertex, bool exclusive, uint64_t amount)
{
    const VertexPlace *place = &tracer->index->places[vertex];
    uint32_t kind = place->kind == KIND_HOST && !exclusive ? KIND_NONE : place->kind;
    Hold hold = exclusive ? HOLD_OWN : HOLD_SHARED;
    if (place->host != JSLM_NONE)
        PUSH(&tracer->scratch, tracer->pieces,
             (Piece){place->host, kind, vertex, place->pool ? HOLD_DRAWN : hold, amount});
}

static void add_grant(Tracer *tracer, const jslm_grant *grant)
{
    const VertexPlace *places = tracer->index->places;
    const VertexPlace *granted = &places[grant->vertex];
    add_piece(tracer, grant->vertex, grant->exclusive, grant->amount);
    if (!grant->exclusive || granted->kind == KIND_HOST)
        return;
    for (uint32_t inner = grant->vertex + 1; inner < granted->end;) {
        add_piece(tracer, inner, true, places[inner].size);
        inner = places[inner].kind == KIND_HOST ? places[inner].end : inner + 1;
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

static void add_patch(Tracer *tracer, Patch patch)
{
    Footprint *footprint = &tracer->footprint;
    Patch *last = footprint->patches.count ? &footprint->patches.items[footprint->patches.count - 1] : NULL;
    if (last && last->first_host + last->host_count == patch.first_host && last->share == patch.share &&
        last->may_overlap == patch.may_overlap)
        last->host_count++;
    else
        PUSH(tracer->arena, footprint->patches, patch);
    footprint->nodes += patch.share;
}

static bool continues(const Take *take, const Take *run)
{
    return run->first_host + run->host_count == take->first_host && run->kind == take->kind &&
           run->hold == take->hold && run->offset == take->offset && run->amount == take->amount;
}

static void add_take(Tracer *tracer, Take take)
{
    Footprint *footprint = &tracer->footprint;
    EACH (number, tracer->before) {
        if (continues(&take, &footprint->takes.items[*number])) {
            footprint->takes.items[*number].host_count++;
            PUSH(&tracer->scratch, tracer->here, *number);
            return;
        }
    }
    PUSH(&tracer->scratch, tracer->here, footprint->takes.count);
    PUSH(tracer->arena, footprint->takes, take);
}

/* Adds the pieces of one kind, neighbours as one take, and returns their sum. What is shared stays apart. */
static uint64_t add_takes(Tracer *tracer, const Piece *piece, const Piece *end)
{
    const VertexPlace *places = tracer->index->places;
    uint64_t sum = 0;
    while (piece < end) {
        Take take = {piece->host, 1, piece->kind, piece->hold, places[piece->vertex].offset, 0};
        do
            take.amount += piece++->amount;
        while (piece < end && take.hold != HOLD_SHARED && piece->hold == take.hold &&
               places[piece->vertex].offset == take.offset + take.amount);
        add_take(tracer, take);
        sum += take.amount;
    }
    return sum;
}

static void add_whole_host(Tracer *tracer, uint32_t host)
{
    add_take(tracer, (Take){host, 1, KIND_HOST, HOLD_OWN, 0, 1});
    add_patch(tracer, (Patch){host, 1, 1, false});
    for (uint32_t kind = 0; kind < tracer->index->kinds.count; kind++)
        tracer->footprint.amounts[kind] += tracer->index->hosts.items[host].stock[kind];
}

static void add_part_of_host(Tracer *tracer, const Piece *first, const Piece *end)
{
    const uint64_t *stock = tracer->index->hosts.items[first->host].stock;
    Patch patch = {first->host, 1, 0, first->kind != KIND_CORE};
    if (first->kind == KIND_NONE)
        add_take(tracer, (Take){first->host, 1, KIND_HOST, HOLD_SHARED, 0, 1});
    for (const Piece *piece = first, *next = first; piece < end && piece->kind != KIND_NONE; piece = next) {
        for (; next < end && next->kind == piece->kind; next++)
            patch.may_overlap |= next->kind == KIND_CORE && next->hold == HOLD_SHARED;
        uint64_t amount = add_takes(tracer, piece, next);
        tracer->footprint.amounts[piece->kind] += amount;
        if (amount && (piece == first || first->kind > KIND_GPU))
            patch.share = fmax(patch.share, (double)amount / (double)stock[piece->kind]);
    }
    add_patch(tracer, patch);
}

static void add_host(Tracer *tracer, const Piece *first, const Piece *end)
{
    TakeNumbers spare = tracer->before;
    tracer->before = tracer->here;
    tracer->here = spare;
    tracer->here.count = 0;
    PUSH(&tracer->scratch, tracer->names, tracer->index->hosts.items[first->host].name);
    if (first->kind == KIND_HOST)
        add_whole_host(tracer, first->host);
    else
        add_part_of_host(tracer, first, end);
}

static void add_hosts(Tracer *tracer)
{
    tracer->footprint.amounts = arena_alloc(tracer->arena, tracer->index->kinds.count * sizeof(uint64_t));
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
