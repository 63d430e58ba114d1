/* What a job was given, in words for a person. */
#include <stdlib.h>

#include "compiler/base/map.h"
#include "compiler/base/render/render.h"
#include "compiler/cli/placement.h"

enum { SHOWN_RUNS = 4 };

typedef enum { PIECE_HOST, PIECE_CORE, PIECE_GPU, PIECE_KINDS } PieceKind;

/* A host that is used, or one of its cores or GPUs. */
typedef struct {
    int64_t rank, id;
    PieceKind kind;
    uint32_t host;
} Piece;

/* How much is held of a pool, or of a type that lies outside the hosts. */
typedef struct {
    uint64_t amount;
    const char *unit;
} Tally;

/* Neighbouring hosts that hold the same ids. */
typedef struct {
    uint32_t first, count; /* among the job's hosts */
    const char *ids;
} Run;

typedef struct {
    const jslm_cluster *cluster;
    Arena arena;
    VECTOR(Piece) pieces;
    Map tallies; /* by type */
    Strings hosts;
    VECTOR(Run) runs;
    uint64_t totals[PIECE_KINDS];
} Holdings;

static PieceKind kind_of(const char *type)
{
    if (same_text(type, "core"))
        return PIECE_CORE;
    return same_text(type, "gpu") ? PIECE_GPU : PIECE_HOST;
}

static void add_piece(Holdings *holdings, uint32_t vertex, bool granted)
{
    jslm_vertex_info info = vertex_info(holdings->cluster, vertex);
    PieceKind kind = kind_of(info.type);
    if (info.host == JSLM_NONE && kind == PIECE_HOST)
        return;
    if (kind != PIECE_HOST)
        PUSH(&holdings->arena, holdings->pieces, (Piece){info.rank, info.id, kind, info.host});
    else if (granted || info.host == vertex)
        PUSH(&holdings->arena, holdings->pieces, (Piece){info.rank, 0, PIECE_HOST, info.host});
}

static Tally *tally_of(Holdings *holdings, uint32_t vertex)
{
    const char *type = vertex_info(holdings->cluster, vertex).type;
    Tally *tally = map_get_or_add(&holdings->arena, &holdings->tallies, type, sizeof *tally);
    if (!tally->unit)
        jslm_cluster_amount(holdings->cluster, vertex, &tally->unit);
    return tally;
}

static void add_grant(Holdings *holdings, const jslm_grant *grant)
{
    jslm_vertex_info info = vertex_info(holdings->cluster, grant->vertex);
    add_piece(holdings, grant->vertex, true);
    for (uint32_t inner = grant->vertex + 1; grant->exclusive && !info.pool && inner < info.end; inner++)
        add_piece(holdings, inner, false);
    if (!info.pool && (!grant->exclusive || info.host != JSLM_NONE || kind_of(info.type) != PIECE_HOST))
        return;
    tally_of(holdings, grant->vertex)->amount += grant->amount;
}

/* Every level of a supply path is debited the same flow, so the level that gives the most is the total. */
static void add_flows(Holdings *holdings, const jslm_allocation *allocation)
{
    Map levels = {0}; /* by the types of the pool and its owner */
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(allocation, &cursor, &debit);) {
        const char *level =
            arena_printf(&holdings->arena, "%s/%s", vertex_info(holdings->cluster, debit.pool).type,
                         vertex_info(holdings->cluster, debit.owner).type);
        uint64_t *drawn = map_get_or_add(&holdings->arena, &levels, level, sizeof *drawn);
        *drawn += debit.amount;
        Tally *tally = tally_of(holdings, debit.pool);
        tally->amount = *drawn > tally->amount ? *drawn : tally->amount;
    }
}

static int compare_pieces(const void *left, const void *right)
{
    const Piece *a = left;
    const Piece *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* "core 0-7, gpu 0" for the pieces of one host, which may repeat. */
static const char *describe_ids(Holdings *holdings, const Piece *first, const Piece *end)
{
    static const char *const names[] = {[PIECE_CORE] = "core", [PIECE_GPU] = "gpu"};
    Text text = {0};
    for (PieceKind kind = PIECE_CORE; kind < PIECE_KINDS; kind++) {
        jslm_idset ids = {0};
        for (const Piece *piece = first; piece < end; piece++)
            if (piece->kind == kind)
                must_have_memory(jslm_idset_add(&ids, (uint32_t)piece->id, (uint32_t)piece->id) == JSLM_OK);
        if (ids.range_count)
            text_printf(&text, "%s%s ", text.length ? ", " : "", names[kind]);
        must_have_memory(jslm_idset_format(&ids, &text) == JSLM_OK);
        holdings->totals[kind] += jslm_idset_count(&ids);
        jslm_idset_free(&ids);
    }
    return text_finish(&text, &holdings->arena);
}

static void add_host(Holdings *holdings, uint32_t host, const char *ids)
{
    Run *last = holdings->runs.count ? &holdings->runs.items[holdings->runs.count - 1] : NULL;
    if (last && same_text(last->ids, ids))
        last->count++;
    else
        PUSH(&holdings->arena, holdings->runs, (Run){holdings->hosts.count, 1, ids});
    PUSH(&holdings->arena, holdings->hosts, vertex_info(holdings->cluster, host).name);
}

static void gather(Holdings *holdings, const jslm_allocation *allocation)
{
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);)
        if (!grant.slot)
            add_grant(holdings, &grant);
    add_flows(holdings, allocation);
    if (!holdings->pieces.count)
        return;
    qsort(holdings->pieces.items, holdings->pieces.count, sizeof(Piece), compare_pieces);
    const Piece *all_end = holdings->pieces.items + holdings->pieces.count;
    for (const Piece *first = holdings->pieces.items, *end = first; first < all_end; first = end) {
        while (end < all_end && end->rank == first->rank)
            end++;
        const char *ids = describe_ids(holdings, first, end);
        if (first->host != JSLM_NONE)
            add_host(holdings, first->host, ids);
    }
}

static void add_total(Text *list, uint64_t number, const char *noun)
{
    if (number)
        text_printf(list, "%s%ju %s%s", list->length ? ", " : "", (uintmax_t)number, noun,
                    number == 1 ? "" : "s");
}

static void add_summary(Text *text, Holdings *holdings, uint64_t slots)
{
    Text totals = {0};
    add_total(&totals, holdings->hosts.count > 1 ? holdings->hosts.count : 0, "host");
    add_total(&totals, holdings->totals[PIECE_CORE], "core");
    add_total(&totals, holdings->totals[PIECE_GPU], "GPU");
    EACH (entry, holdings->tallies.entries) {
        const Tally *tally = entry->value;
        const char *unit = tally->unit;
        text_printf(&totals, "%s%ju %s%s%s", totals.length ? ", " : "", (uintmax_t)tally->amount, unit,
                    *unit ? " " : "", entry->key);
    }
    text_printf(text, "%ju slot%s%s", (uintmax_t)slots, slots == 1 ? "" : "s",
                holdings->hosts.count ? " on " : "");
    if (holdings->hosts.count)
        text_add_visible(text, hostlist_of(&holdings->arena, holdings->hosts.items, holdings->hosts.count));
    text_add(text, totals.length ? ": " : "");
    text_add_visible(text, text_string(&totals));
    text_add_char(text, '\n');
    text_free(&totals);
}

static void add_runs(Text *text, Holdings *holdings, size_t indent)
{
    uint32_t shown = 0;
    EACH (run, holdings->runs) {
        if (!*run->ids)
            continue;
        text_add_repeated(text, ' ', indent);
        if (shown++ == SHOWN_RUNS && run->first + run->count < holdings->hosts.count) {
            text_printf(text, "and %u more hosts; --json lists them all\n",
                        holdings->hosts.count - run->first);
            return;
        }
        text_add_visible(text, hostlist_of(&holdings->arena, holdings->hosts.items + run->first, run->count));
        text_printf(text, ": %s\n", run->ids);
    }
}

void text_add_holdings(Text *text, const jslm_cluster *cluster, const jslm_allocation *allocation,
                       size_t indent)
{
    Holdings holdings = {.cluster = cluster};
    gather(&holdings, allocation);
    add_summary(text, &holdings, jslm_allocation_slot_count(allocation));
    add_runs(text, &holdings, indent);
    arena_free(&holdings.arena);
}
