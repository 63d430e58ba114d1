// The schedule as view_html.c writes it. The page's scripts are joined into one, and main.js starts them.
"use strict";

/**
 * @typedef {[firstHost: number, hostCount: number, offset: number, share: number]} Patch
 * @typedef {"nodes" | "cores" | "gpus"} Measure
 *
 * @typedef {object} Holding
 * @property {number} start
 * @property {number} [end] absent if it is unlimited
 * @property {string} hostlist
 * @property {number} nodes
 * @property {number} cores
 * @property {number} gpus
 * @property {Patch[]} patches
 *
 * @typedef {object} Booking
 * @property {string} name
 * @property {string} [title] the name of a live job, whose `name` is its id
 * @property {string} status
 * @property {boolean} [reservation]
 * @property {number} [within] its reservation's place among the bookings
 * @property {string} [bank]
 * @property {string} [user]
 * @property {string} [reason]
 * @property {string[]} [users]
 * @property {string[]} [groups]
 * @property {Holding} [held] absent if it was refused
 *
 * @typedef {Booking & {held: Holding}} Placed
 * @typedef {{booking: number, cause: "none" | "dependency" | "opening" | "resources"}} PathStep
 *
 * @typedef {object} Schedule
 * @property {number} now
 * @property {string} [live] a sentence about the jobs and reservations that a live cluster has of its own
 * @property {boolean} [listsLive] all of those are among the bookings
 * @property {string[]} hosts
 * @property {number[]} down places among the hosts, ascending
 * @property {number} cores
 * @property {number} gpus
 * @property {Booking[]} bookings
 * @property {PathStep[]} path
 */

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Schedule} */
const schedule = JSON.parse(byId("data").textContent ?? "");
for (const booking of schedule.bookings) if (booking.title) booking.name += ` ${booking.title}`;
const placed = /** @type {Placed[]} */ (schedule.bookings.filter((booking) => booking.held));
const critical = new Set(schedule.path.map((step) => schedule.bookings[step.booking]));
const capacity = { nodes: schedule.hosts.length, cores: schedule.cores, gpus: schedule.gpus };

/** @param {Placed} booking */
function endOf(booking) {
    return booking.held.end ?? Infinity;
}
