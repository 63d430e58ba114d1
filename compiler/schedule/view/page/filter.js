// Which bookings the words in the filter ask for. Each word must hold, whatever its case.

/** @typedef {(booking: Booking) => boolean} Test */

/** @type {Map<string, (booking: Booking) => (string | undefined)[]>} the words that take a whole name after them */
const FILTER_KEYS = new Map([
    ["within", (booking) => [reservationOf(booking)?.name]],
    ["bank", (booking) => [booking.bank]],
    ["user", (booking) => [booking.user, ...(booking.users ?? [])]],
    ["group", (booking) => booking.groups ?? []],
]);

const lowerHosts = schedule.hosts.map((name) => name.toLowerCase());

/**
 * @param {(name: string) => boolean} isWanted
 * @returns {Test | undefined} whether it holds any such host; nothing if there is none
 */
function hostTest(isWanted) {
    const wantedBefore = [0];
    lowerHosts.forEach((name, at) => wantedBefore.push(wantedBefore[at] + Number(isWanted(name))));
    if (!wantedBefore[lowerHosts.length]) return undefined;
    return ({ held }) => Boolean(held?.takes.some(([at, count]) => wantedBefore[at + count] > wantedBefore[at]));
}

/** @param {Booking} booking */
function searchedText(booking) {
    return `${labelOf(booking)} ${booking.status} ${noteOf(booking)}`.toLowerCase();
}

/**
 * A host's name means that host, so `n1` does not find `n10`. Any other word may be a part of something.
 * @param {string} word
 * @returns {Test}
 */
function wordTest(word) {
    const holdsHost = hostTest((name) => name === word || name.startsWith(`${word}.`));
    if (holdsHost) return (booking) => holdsHost(booking) || searchedText(booking).split(/[\s,;]+/).includes(word);
    const holdsAlike = hostTest((name) => name.includes(word));
    return (booking) =>
        searchedText(booking).includes(word) ||
        booking.held?.hostlist.toLowerCase() === word ||
        Boolean(holdsAlike?.(booking));
}

/** @param {string} filter */
function bookingsFor(filter) {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    /** @type {Test[]} */
    const tests = [];
    for (let word; (word = words.shift()); ) {
        const namesOf = FILTER_KEYS.get(word);
        const wanted = namesOf && words.shift();
        if (namesOf && wanted) tests.push((booking) => namesOf(booking).some((name) => name?.toLowerCase() === wanted));
        else tests.push(wordTest(word));
    }
    return schedule.bookings.filter((booking) => tests.every((test) => test(booking)));
}
