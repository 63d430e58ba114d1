#include "compiler/schedule/view/overlap.h"

#include <stdlib.h>

/* An entry on one host. */
typedef struct Tenant {
    const Booking *booking;
    uint32_t number; /* of its entry */
    double share;
    /* For the time at hand: */
    struct Tenant *landlord; /* its reservation, or else the host */
    double let;              /* the sum of its own tenants' shares */
} Tenant;

typedef VECTOR(Tenant) Tenants;

typedef struct {
    Arena *arena, scratch;
    Tenants present;
    Overlap overlap;
} Sweep;

/* Gives each host's tenants, but none for a host whose shares cannot overlap. */
static Tenants *tenants_by_host(Arena *arena, const Survey *survey)
{
    bool *is_open = arena_alloc(arena, survey->index.hosts.count * sizeof(bool));
    Tenants *tenants = arena_alloc(arena, survey->index.hosts.count * sizeof(Tenants));
    EACH (entry, survey->entries)
        EACH (patch, (*entry)->footprint.patches)
            for (uint32_t at = 0; patch->may_overlap && at < patch->host_count; at++)
                is_open[patch->first_host + at] = true;
    EACH (entry, survey->entries) {
        EACH (patch, (*entry)->footprint.patches) {
            Tenant tenant = {.booking = (*entry)->booking, .number = (*entry)->number, .share = patch->share};
            for (uint32_t host = patch->first_host; host < patch->first_host + patch->host_count; host++)
                if (is_open[host])
                    PUSH(arena, tenants[host], tenant);
        }
    }
    return tenants;
}

static int compare_starts(const void *left, const void *right)
{
    const Tenant *a = left, *b = right;
    if (a->booking->start != b->booking->start)
        return a->booking->start < b->booking->start ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void find_landlords(Tenants *present, Tenant *host)
{
    EACH (tenant, *present) {
        tenant->landlord = host;
        tenant->let = 0;
    }
    EACH (reservation, *present) {
        if (!reservation->booking->is_reservation)
            continue;
        EACH (tenant, *present)
            if (tenant->booking->within == reservation->booking)
                tenant->landlord = reservation;
    }
    EACH (tenant, *present)
        tenant->landlord->let += tenant->share;
}

static double shrunk(double share, double sum, double room)
{
    return sum > room + 1e-9 ? share * room / sum : share;
}

/* Nobody comes or goes in this time. */
static void shrink_shares(Sweep *sweep, int64_t start, int64_t end)
{
    Tenant host = {.share = 1};
    find_landlords(&sweep->present, &host);
    Excess excess = {.start = start, .end = end};
    EACH (tenant, sweep->present) {
        const Tenant *landlord = tenant->landlord;
        double room = landlord == &host ? 1 : shrunk(landlord->share, host.let, 1);
        double nodes = tenant->share - shrunk(tenant->share, landlord->let, room);
        *(tenant->booking->is_reservation ? &excess.idle : &excess.used) += nodes;
        excess.idle -= landlord == &host ? 0 : nodes;
        if (tenant->booking->end != FOREVER)
            sweep->overlap.node_seconds[tenant->number] += nodes * ((double)end - (double)start);
    }
    if (excess.used != 0 || excess.idle != 0)
        PUSH(sweep->arena, sweep->overlap.excesses, excess);
}

/* Drops those that have ended, and gives the time at which the next does. */
static int64_t drop_ended(Tenants *present, int64_t time)
{
    int64_t next_end = FOREVER;
    uint32_t count = 0;
    EACH (tenant, *present) {
        if (tenant->booking->end <= time)
            continue;
        next_end = tenant->booking->end < next_end ? tenant->booking->end : next_end;
        present->items[count++] = *tenant;
    }
    present->count = count;
    return next_end;
}

static void sweep_host(Sweep *sweep, Tenants *tenants)
{
    qsort(tenants->items, tenants->count, sizeof(Tenant), compare_starts);
    const Tenant *next = tenants->items, *last = next + tenants->count;
    sweep->present.count = 0;
    for (int64_t time = next->booking->start, end; time != FOREVER; time = end) {
        for (; next < last && next->booking->start <= time; next++)
            PUSH(&sweep->scratch, sweep->present, *next);
        end = drop_ended(&sweep->present, time);
        if (next < last && next->booking->start < end)
            end = next->booking->start;
        shrink_shares(sweep, time, end);
    }
}

Overlap overlap_of(Survey *survey)
{
    Sweep sweep = {.arena = &survey->arena};
    sweep.overlap.node_seconds = arena_alloc(sweep.arena, survey->entries.count * sizeof(double));
    Tenants *tenants = tenants_by_host(&sweep.scratch, survey);
    for (uint32_t host = 0; host < survey->index.hosts.count; host++)
        if (tenants[host].count > 1)
            sweep_host(&sweep, &tenants[host]);
    arena_free(&sweep.scratch);
    return sweep.overlap;
}
