/* What the files of this folder share. A function that returns bool gives false when out of memory. */
#ifndef JSL_RUNTIME_SCHEDULE_PARTS_H
#define JSL_RUNTIME_SCHEDULE_PARTS_H

#include "runtime/schedule/schedule.h"
#include "runtime/util/support.h"

#define EACH_BOOKING(item, schedule)                                                                         \
    for (Booking *const *item = (schedule)->bookings.items;                                                  \
         item && item < (schedule)->bookings.items + (schedule)->bookings.count; item++)

static inline int64_t time_after(int64_t start, int64_t duration)
{
    int64_t end;
    return __builtin_add_overflow(start, duration, &end) ? JSLM_FOREVER : end;
}

static inline int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline jslm_status memory_status(bool ok)
{
    return ok ? JSLM_OK : JSLM_NO_MEMORY;
}

/* ---- booking.c: a booking owns all that it points to, but for other bookings and its stored text ---- */

/* NULL when out of memory. */
Booking *booking_named(const char *name, size_t length);
/* A `name` of NULL is the plan's. */
Booking *booking_for(const Request *request, const char *name);
void booking_free(Booking *booking);
/* Frees what state_recall fills in. */
void booking_free_details(Booking *booking);
/* Swaps the bank, users and groups. */
void booking_swap_terms(Booking *a, Booking *b);
/* Gives a new booking the title, user, bank, users and groups of another. */
bool booking_copy_terms(Booking *booking, const Booking *like);
void booking_set_allocation(Booking *booking, const jslm_allocation *owned);
__attribute__((format(printf, 2, 3))) bool booking_set_reason(Booking *booking, const char *format, ...);
void booking_clear_reason(Booking *booking);
/* Sets the status with the times. */
void booking_set_times(Booking *booking, int64_t start, int64_t end, int64_t now);
/* In whole seconds; JSLM_FOREVER if unlimited. */
int64_t plan_seconds(const jslm_plan *plan);
bool names_add(Names *names, const char *name, size_t length);
bool names_add_all(Names *names, Names others);

/* ---- schedule.c ---- */

/* Gets the memory for one schedule_insert, which then cannot fail. */
bool schedule_reserve(Schedule *schedule);
void schedule_insert(Schedule *schedule, uint32_t index, Booking *booking);
uint32_t schedule_index_of(const Schedule *schedule, const Booking *booking);
/* Lets it be found by name, and gives it a timeline unless it has ended. */
bool schedule_open_reservation(Schedule *schedule, Booking *reservation);
void schedule_close_reservation(Schedule *schedule, Booking *reservation);
/* The open ones by name: the first for NULL, and NULL after the last. */
const Booking *schedule_next_reservation(const Schedule *schedule, const Booking *previous);

static inline jslm_timeline *timeline_of(const Schedule *schedule, const Booking *booking)
{
    return booking->within ? booking->within->inner : schedule->timeline;
}

/* ---- place.c ---- */

/* Sets the booking's status, and either its allocation and times or its reason. It holds nothing. */
bool find_start(const Schedule *schedule, jslm_timeline *timeline, const jslm_binding *binding,
                jslm_time_options times, Booking *booking);
bool refuse_booking(Booking *booking, BookingStatus status, const char *reason);
/* JSLM_INVALID if it collides. */
jslm_status hold_booking(jslm_timeline *timeline, Booking *booking, jslm_error *error);

/* ---- queue.c ---- */

/* A `user` of NULL is admitted. */
bool reservation_admits(const Booking *reservation, const char *user, Names groups);

/* ---- waits/list.c ---- */

/* Each of the names ends in a NUL. NULL when out of memory. */
const AwaitedList *awaited_by_name(Schedule *schedule, const jslm_buffer *names, size_t count);
/* Leaves only its name in the lists. */
void awaited_forget(Schedule *schedule, const Booking *dropped);
void awaited_free_all(Schedule *schedule);

/* ---- waits/holds.c: each is for a booking that has its start and allocation, and holds nothing yet ---- */

/* `bookings` has pointers to them. */
bool set_waits(Schedule *schedule, Booking *booking, WaitKind kind, const jslm_buffer *bookings);
/* For one that does not fit a second earlier. The last two may be NULL. */
bool wait_for_resources(Schedule *schedule, Booking *booking, const jslm_binding *binding,
                        const Packing *packing);
bool explain_reservation(Schedule *schedule, Booking *made, const ReservationRequest *reservation);
/* Call when a hold is dropped or changed. */
void forget_holds(Schedule *schedule);

/* ---- kept.c ---- */

/* The host that is down, or else the vertex: `name` followed by `id`. */
typedef struct {
    const char *name; /* NULL if all is up */
    char id[24];
} Down;

Down find_down(const jslm_cluster *cluster, const jslm_timeline *timeline, const jslm_allocation *allocation);
/* Words to follow "it". */
const char *why_not_moved(const Booking *reservation);

/* Gives a job its reason, if some of its allocation is down. */
bool note_down_host(const Schedule *schedule, Booking *job);

/* ---- resize.c ---- */

/* For all of a booking that is held. */
jslm_status exchange_allocation(jslm_timeline *timeline, Booking *booking, const jslm_allocation *allocation,
                                jslm_error *error);

#endif
