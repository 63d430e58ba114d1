// The schedule as html.c writes it. The page's scripts are joined into one, and main.js starts them.
"use strict";

/**
 * @typedef {[firstHost: number, hostCount: number, kind: number, hold: number, offset: number, amount: number]} Take
 * @typedef {{hosts: number, all: number[], usable: number[]}} Stock by kind, of each of some neighbouring hosts
 * @typedef {[start: number, end: number, used: number, idle: number]} Excess as in overlap.h
 *
 * @typedef {object} Holding
 * @property {number} start
 * @property {number} [end] absent if it is unlimited
 * @property {string} hostlist
 * @property {number} nodes
 * @property {number[]} amounts by kind
 * @property {Take[]} takes as in footprint.h
 *
 * @typedef {object} Booking
 * @property {string} name
 * @property {string} [title] the name that a job was given, where it goes by another
 * @property {string} status
 * @property {boolean} [reservation]
 * @property {number} [within] its reservation's place among the bookings
 * @property {string} [bank]
 * @property {string} [user]
 * @property {string} [reason]
 * @property {string} [waits] why it starts no sooner
 * @property {string[]} [users]
 * @property {string[]} [groups]
 * @property {Holding} [held] absent if it was refused
 *
 * @typedef {Booking & {held: Holding}} Placed
 * @typedef {{booking: number, cause: string}} PathStep
 *
 * @typedef {object} Schedule
 * @property {number} now
 * @property {string} [live] a sentence about the jobs and reservations that a live cluster has of its own
 * @property {boolean} [listsLive] all of those are among the bookings
 * @property {string[]} hosts
 * @property {number[]} down places among the hosts, ascending
 * @property {{type: string, unit: string}[]} kinds of what hosts have
 * @property {Stock[]} stocks
 * @property {Excess[]} excesses
 * @property {Booking[]} bookings
 * @property {PathStep[]} path
 */

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Schedule} */
const schedule = JSON.parse(byId("data").textContent ?? "");
const placed = /** @type {Placed[]} */ (schedule.bookings.filter((booking) => booking.held));
const critical = new Set(schedule.path.map((step) => schedule.bookings[step.booking]));
const jobs = placed.filter((booking) => !booking.reservation);
const reservations = placed.filter((booking) => booking.reservation);

/** @param {Booking} booking */
function reservationOf(booking) {
    return booking.within === undefined ? undefined : schedule.bookings[booking.within];
}

/** @param {Placed} booking */
function endOf(booking) {
    return booking.held.end ?? Infinity;
}
