// Where in its hosts' rows each booking lies. Cores have their places in a row. A host on which something holds
// no cores of its own has a lane for each kind that is held so, and there bookings take the first room they find.

/** @typedef {[firstHost: number, hostCount: number, offset: number, share: number]} Patch a row is 1 high */
/** @typedef {[from: number, to: number]} Span */
/** @typedef {Map<Placed, number>} Lane how much each booking holds */

/**
 * @param {Placed} booking
 * @returns {Take[]}
 */
function takesToDraw({ held }) {
    return held.takes.length ? held.takes : [[NO_HOST, 1, WHOLE_HOST, SHARED, 0, 1]];
}

/** @returns {Map<number, Map<number, Lane>>} empty lanes, by host and kind */
function findLanes() {
    const found = new Map();
    const lastSeen = new Int32Array(hostRows).fill(-1);
    placed.forEach((booking, number) => {
        const takes = takesToDraw(booking).filter((take) => !isWhole(take));
        for (const [first, count, kind, hold] of takes.sort((a, b) => a[2] - b[2])) {
            for (let host = first; host < first + count; host++) {
                if (kind === CORE ? hold !== OWN : lastSeen[host] !== number) {
                    if (!found.has(host)) found.set(host, new Map(stocks[host]?.all[CORE] ? [[CORE, new Map()]] : []));
                    found.get(host).set(kind, new Map());
                }
                lastSeen[host] = number;
            }
        }
    });
    return found;
}

/**
 * The first `amount` of the room that is not taken.
 * @param {Span[]} room ascending
 * @param {Span[]} taken ascending
 * @param {number} amount
 */
function firstFit(room, taken, amount) {
    /** @type {Span[]} */
    const spans = [];
    for (let [from, end] of room) {
        for (const [low, high] of [...taken, [end, end]]) {
            const length = Math.min(low - from, end - from, amount);
            if (length > 0) {
                spans.push([from, from + length]);
                amount -= length;
            }
            from = Math.max(from, high);
        }
    }
    return spans;
}

/**
 * A job stays inside its reservation. What is shared may add up to more than `size`, and then reaches past it.
 * @param {Lane} lane
 * @param {number} size
 */
function pack(lane, size) {
    /** @type {Map<Booking | undefined, Span[]>} */
    const spans = new Map();
    /** @type {Placed[]} */
    let present = [];
    for (const [booking, amount] of [...lane].sort(([a], [b]) => a.held.start - b.held.start)) {
        present = present.filter((other) => endOf(other) > booking.held.start);
        const reservation = reservationOf(booking);
        const taken = present.flatMap((other) => (other === reservation ? [] : (spans.get(other) ?? [])));
        const room = spans.get(reservation) ?? [[0, size]];
        const beyond = Math.max(size, ...room.map(([, to]) => to));
        spans.set(booking, firstFit([...room, [beyond, Infinity]], taken.sort(([a], [b]) => a - b), amount));
        present.push(booking);
    }
    return /** @type {Map<Placed, Span[]>} */ (spans);
}

const lanes = findLanes();
const patches = new Map(placed.map((booking) => [booking, /** @type {Patch[]} */ ([])]));

/** @param {Placed} booking */
function patchesOf(booking) {
    return patches.get(booking) ?? [];
}

/**
 * @param {Placed} booking
 * @param {Patch} patch
 */
function addPatch(booking, patch) {
    const own = patchesOf(booking);
    const last = own[own.length - 1];
    if (last && last[0] + last[1] === patch[0] && last[2] === patch[2] && last[3] === patch[3]) last[1] += patch[1];
    else own.push(patch);
}

/**
 * Gives it a patch, or where its host has lanes, enters it in its lane.
 * @param {Placed} booking
 * @param {Take} take
 */
function layOut(booking, take) {
    const [first, count, kind, , offset, amount] = take;
    if (isWhole(take)) return addPatch(booking, [first, count, 0, 1]);
    for (let host = first; host < first + count; host++) {
        const lane = lanes.get(host)?.get(kind);
        const cores = stocks[host]?.all[CORE];
        if (lane) lane.set(booking, (lane.get(booking) ?? 0) + amount);
        else if (kind === CORE) addPatch(booking, [host, 1, offset / cores, amount / cores]);
    }
}

/**
 * @param {Map<number, Lane>} own
 * @param {number} host
 */
function layOutLanes(own, host) {
    [...own].forEach(([kind, lane], at) => {
        const size = stocks[host]?.all[kind] ?? 1;
        const packed = pack(lane, size);
        const length = [...packed.values()].flat().reduce((most, [, to]) => Math.max(most, to), size);
        for (const [booking, spans] of packed)
            for (const [from, to] of spans)
                addPatch(booking, [host, 1, (at + from / length) / own.size, (to - from) / length / own.size]);
    });
}

for (const booking of [...reservations, ...jobs]) for (const take of takesToDraw(booking)) layOut(booking, take);
lanes.forEach(layOutLanes);
for (const own of patches.values()) own.sort((a, b) => a[0] - b[0] || a[2] - b[2]);
