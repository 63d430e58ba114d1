// Times and bookings in words. Users' text reaches the page only through element(), and so only as text.

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 */
function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/** @param {number} time */
function timeParts(time) {
    const date = new Date(time * 1000);
    const [day, clock] = isNaN(date.getTime()) ? ["far future", ""] : date.toISOString().split("T");
    return { day, clock: clock.slice(0, time % MINUTE ? 8 : 5) };
}

/** @param {number} time */
function formatTime(time) {
    const { day, clock } = timeParts(time);
    return time === Infinity ? "no end" : `${day} ${clock}`;
}

/** @param {number} seconds */
function formatDuration(seconds) {
    if (seconds === Infinity) return "unlimited";
    const amounts = [seconds / DAY, (seconds % DAY) / HOUR, (seconds % HOUR) / MINUTE, seconds % MINUTE];
    const parts = amounts.map((amount, unit) => (amount >= 1 ? Math.floor(amount) + "dhms"[unit] : ""));
    return parts.filter(Boolean).join(" ") || "0s";
}

/** @param {number} number */
function formatNumber(number) {
    return number.toLocaleString("en", { maximumFractionDigits: 2 });
}

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
    return `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {Holding} held */
function formatSize(held) {
    const parts = [counted(held.nodes, "node"), counted(held.cores, "core"), counted(held.gpus, "GPU")];
    return parts.filter((_, at) => [held.nodes, held.cores, held.gpus][at]).join(", ");
}

/**
 * @param {string} hostlist
 * @param {number} longest
 */
function shortHostlist(hostlist, longest) {
    return hostlist.length > longest ? hostlist.slice(0, longest - 1) + "…" : hostlist;
}

/**
 * @param {Booking} booking
 * @returns {[string, string | undefined][]}
 */
function whoAndWhy(booking) {
    return [
        ["Within", schedule.bookings[booking.within ?? -1]?.name],
        ["User", booking.user],
        ["Users", booking.users?.join(", ")],
        ["Groups", booking.groups?.join(", ")],
        ["Bank", booking.bank],
        [booking.status === "planned" ? "Waits" : "Trouble", booking.reason],
    ];
}

/** @param {[string, string | undefined][]} facts those without a value are left out */
function factElements(facts) {
    return facts.flatMap(([term, value]) => (value ? [element("dt", term), element("dd", value)] : []));
}

/** @param {Placed} booking */
function describe(booking) {
    const { held } = booking;
    const facts = factElements([
        [booking.reservation ? "Reservation" : "Job", booking.status],
        ["Start", formatTime(held.start)],
        ["End", formatTime(endOf(booking))],
        ["Duration", formatDuration(endOf(booking) - held.start)],
        ["Holds", formatSize(held)],
        ["Hosts", shortHostlist(held.hostlist, 200)],
        ["Path", critical.has(booking) ? "critical" : ""],
        ...whoAndWhy(booking),
    ]);
    return [element("strong", booking.name), element("dl", ...facts)];
}
