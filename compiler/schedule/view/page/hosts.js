// What each host has, who holds it, and what that leaves.

const [WHOLE_HOST, CORE, GPU] = [0, 1, 2]; // kinds
const [OWN, SHARED] = [0, 2]; // holds; the other is an amount drawn from a pool

/** The chart's row for what holds no host. It is there only if something needs it. */
const NO_HOST = schedule.hosts.length;
const hostRows = Math.max(1, NO_HOST + Number(placed.some(({ held }) => !held.takes.length)));
const downHosts = new Set(schedule.down);

/** @type {Stock[]} by host */
const stocks = schedule.stocks.flatMap((stock) => Array(stock.hosts).fill(stock));

/**
 * @param {number} kind
 * @returns {number} how much the whole cluster has
 */
function capacityOf(kind) {
    return schedule.stocks.reduce((sum, stock) => sum + stock.hosts * stock.all[kind], 0);
}

/** @param {Take} take */
function isWhole([, , kind, hold]) {
    return kind === WHOLE_HOST && hold === OWN;
}

/**
 * @param {Placed} booking
 * @param {number} host
 */
function takesOn(booking, host) {
    return booking.held.takes.filter(([first, count]) => first <= host && host < first + count);
}

/**
 * By kind. What several share counts once.
 * @param {Placed[]} bookings
 * @param {number} host
 */
function amountsOn(bookings, host) {
    const takes = bookings.flatMap((booking) => takesOn(booking, host));
    if (takes.some(isWhole)) return stocks[host].usable;
    const amounts = schedule.kinds.map(() => 0);
    const counted = new Set();
    for (const [, , kind, hold, offset, amount] of takes) {
        if (!counted.has(`${kind} ${offset}`)) amounts[kind] += amount;
        if (hold === SHARED) counted.add(`${kind} ${offset}`);
    }
    return amounts;
}

/**
 * By kind: what nothing holds, or what no job holds of a reservation.
 * @param {number} host
 * @param {number} time
 * @param {Placed} [reservation]
 */
function leftOn(host, time, reservation) {
    const present = placed.filter((booking) => booking.held.start <= time && time < endOf(booking));
    const holders = present.filter((booking) => reservationOf(booking) === reservation);
    const held = amountsOn(holders, host);
    const all = reservation ? amountsOn([reservation], host) : stocks[host].usable;
    return all.map((amount, kind) => Math.max(0, amount - held[kind]));
}
