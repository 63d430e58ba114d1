/*
 * How much room each host has, so that a search passes over thousands that are too full in a few steps. A bit
 * set finds the next free core; this finds the next host with eight of them, 30 GiB and 500 W to draw.
 *
 * For a few types, each host has a bound on what is free for it, and each group of hosts the largest of its
 * members' bounds. A bound may be too high, so taking resources changes nothing here. The search tightens
 * those that it finds too hopeful, and whatever frees resources must make them unknown again.
 */
#ifndef JSLM_MATCH_STATE_ROOMS_H
#define JSLM_MATCH_STATE_ROOMS_H

#include "runtime/cluster/cluster.h"

enum {
    /* The first lanes are each for a type inside hosts: what is idle, or left in its pools. */
    SOCKET_LANE = 7,   /* the idle cores of its best socket */
    HOST_LANE,         /* 1 if it is idle itself */
    FIRST_SUPPLY_LANE, /* a flow that it can draw, or a pool of which one of its suppliers has that much */
    ROOM_LANES = 16
};

/* Knows nothing yet; for `free`. NULL without memory. */
Rooms *jslm_rooms_new(const jslm_cluster *cluster);
/* Call when something at or beneath the vertex may have come free. */
void jslm_rooms_forget(Rooms *rooms, uint32_t vertex);
/* Likewise, for just the vertices at these positions of one word. */
void jslm_rooms_forget_word(Rooms *rooms, uint32_t word, uint64_t bits);

/* Start from {0}. */
typedef struct {
    uint64_t amounts[ROOM_LANES];
    uint32_t lanes; /* a bit for each that is needed */
} Needs;

/* The lane of a type, or ROOM_LANES if it has none. */
uint32_t jslm_room_lane(const Rooms *rooms, uint32_t type);

static inline void need_at_least(Needs *needs, uint32_t lane, uint64_t amount)
{
    if (lane == ROOM_LANES || amount <= needs->amounts[lane])
        return;
    needs->amounts[lane] = amount;
    needs->lanes |= 1U << lane;
}

/* The first host at or after `from` that may meet these needs, or JSLM_NONE. */
uint32_t jslm_next_roomy_host(const Availability *available, const Needs *needs, uint32_t from);

/* What an owner's pools of a flow have left; UINT64_MAX if it has none. */
uint64_t jslm_left_at_owner(const Availability *available, const jslm_cluster *cluster, uint32_t owner,
                            uint32_t type);

#endif
