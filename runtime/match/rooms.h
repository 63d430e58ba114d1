/*
 * How much room each host has, so that a search passes over thousands that are too full in a few steps. A bit
 * set finds the next free core; this finds the next host with eight of them and 30 GiB.
 *
 * For a few types, each host has a bound on what is free in it, and each group of hosts the largest of its
 * members' bounds. A bound may be too high, so taking resources changes nothing here. The search tightens
 * those that it finds too hopeful, and whatever frees resources must make them unknown again.
 */
#ifndef JSLM_ROOMS_H
#define JSLM_ROOMS_H

#include "runtime/match/cluster.h"

/* The last lane is for the idle cores of a host's best socket. */
enum { ROOM_LANES = 8, SOCKET_LANE = ROOM_LANES - 1 };

/* Knows nothing yet; for `free`. NULL without memory. */
Rooms *jslm_rooms_new(const jslm_cluster *cluster);
/* Call when something at or beneath the vertex may have come free. */
void jslm_rooms_forget(Rooms *rooms, uint32_t vertex);

/* The type in each lane but the last, or JSLM_NONE. */
const uint32_t *jslm_room_types(const Rooms *rooms);
/* The first host at or after `from` that may have this much idle, or left in its pools; or JSLM_NONE. */
uint32_t jslm_next_roomy_host(const Availability *available, const uint64_t needs[ROOM_LANES], uint32_t from);

#endif
