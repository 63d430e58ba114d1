/* Whose each hold is, and so which bookings were in the way of another. */
#include "runtime/schedule/parts.h"

static jslm_buffer *owners_in(Schedule *schedule, Booking *reservation)
{
    return reservation ? &reservation->inner_owners : &schedule->owners;
}

static bool note_owner(jslm_buffer *owners, uint32_t hold, const Booking *owner)
{
    size_t size = ((size_t)hold + 1) * sizeof(Booking *);
    if (size > owners->length && !buffer_push(owners, size - owners->length))
        return false;
    ((const Booking **)owners->data)[hold] = owner;
    return true;
}

jslm_status schedule_hold_for(Schedule *schedule, Booking *reservation, const Booking *owner,
                              const jslm_allocation *allocation, int64_t start, int64_t end)
{
    uint32_t hold;
    jslm_status status = jslm_timeline_hold(reservation ? reservation->inner : schedule->timeline, allocation,
                                            start, end, &hold, NULL);
    return status == JSLM_OK ? memory_status(note_owner(owners_in(schedule, reservation), hold, owner))
                             : status;
}

void forget_holds(Schedule *schedule)
{
    jslm_free_endings(schedule->endings);
    schedule->endings = NULL;
    schedule->noted = 0;
}

/* It is put off until some job waits. */
static bool note_owners(Schedule *schedule)
{
    for (; schedule->noted < schedule->bookings.count; schedule->noted++) {
        const Booking *booking = schedule->bookings.items[schedule->noted];
        if (booking->is_held && !note_owner(owners_in(schedule, booking->within), booking->hold, booking))
            return false;
    }
    return true;
}

typedef struct {
    const jslm_cluster *cluster;
    uint64_t most_hosts;
    bool out_of_memory;
} Spread;

static bool is_packed(void *context, const jslm_allocation *allocation)
{
    Spread *spread = context;
    uint64_t hosts = spread->most_hosts ? allocation_host_count(spread->cluster, allocation) : 0;
    spread->out_of_memory |= hosts == UINT64_MAX;
    return hosts <= spread->most_hosts;
}

bool wait_for_resources(Schedule *schedule, Booking *booking, const jslm_binding *binding,
                        const Packing *packing)
{
    Spread spread = {schedule->cluster, .most_hosts = packing ? packing->most_hosts : 0};
    jslm_workspace *packer = spread.most_hosts ? jslm_workspace_new(schedule->cluster) : NULL;
    bool ok =
        note_owners(schedule) && (!spread.most_hosts || (packer && pack_in(packer, packing) == JSLM_OK));
    RivalQuestion question = {.timeline = timeline_of(schedule, booking),
                              .owners = (const void *const *)owners_in(schedule, booking->within)->data,
                              .allocation = booking->allocation,
                              .start = booking->start,
                              .duration =
                                  booking->end == JSLM_FOREVER ? JSLM_FOREVER : booking->end - booking->start,
                              .binding = binding,
                              .budget = schedule->budget,
                              .workspaces = {schedule->workspace, packer},
                              .accepts = is_packed,
                              .context = &spread};
    jslm_buffer rivals = {0};
    ok = ok && jslm_find_rivals(&schedule->endings, &question, &rivals) && !spread.out_of_memory &&
         set_waits(schedule, booking, WAIT_RESOURCES, &rivals);
    jslm_buffer_free(&rivals);
    jslm_workspace_free(packer);
    return ok;
}

bool set_waits(Schedule *schedule, Booking *booking, WaitKind kind, const jslm_buffer *bookings)
{
    size_t count = bookings->length / sizeof(Booking *);
    booking->waits = (Waits){
        kind, count ? schedule_list_awaited(schedule, (const Booking *const *)bookings->data, count) : NULL};
    return !count || booking->waits.jobs;
}

bool explain_reservation(Schedule *schedule, Booking *made, const ReservationRequest *reservation)
{
    if (!schedule->records_waits || !reservation->may_start_later || made->start <= schedule->now)
        return true;
    made->waits.kind = WAIT_NOT_BEFORE;
    return made->start == reservation->start ||
           wait_for_resources(schedule, made, reservation->request.binding, NULL);
}
