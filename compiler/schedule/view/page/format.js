// Times and bookings in words. Users' text reaches the page only through element(), and so only as text.

/** @typedef {[term: string, value: string | undefined]} Fact */

const BINARY_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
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

/** @param {number} kind */
function kindName(kind) {
    return ["nodes", "cores", "GPUs"][kind] ?? schedule.kinds[kind].type;
}

/**
 * With its unit, if it has one.
 * @param {number} amount
 * @param {number} kind
 */
function formatAmount(amount, kind) {
    const { unit } = schedule.kinds[kind];
    const at = BINARY_UNITS.indexOf(unit);
    const steps = at < 0 ? 0 : Math.min(Math.floor(Math.log2(amount || 1) / 10), BINARY_UNITS.length - 1 - at);
    return `${formatNumber(amount / 1024 ** steps)} ${BINARY_UNITS[at + steps] ?? unit}`.trim();
}

/**
 * @param {number} amount
 * @param {number} kind
 */
function formatHeld(amount, kind) {
    const noun = ["node", "core", "GPU"][kind];
    return noun ? counted(amount, noun) : `${formatAmount(amount, kind)} ${kindName(kind)}`;
}

/**
 * @param {number} part
 * @param {number} all
 * @param {number} kind
 */
function formatPart(part, all, kind) {
    return `${formatAmount(part, kind)} of ${formatHeld(all, kind)}`;
}

/**
 * It speaks of nodes only where some are held whole.
 * @param {Holding} held
 */
function formatSize({ nodes, amounts }) {
    const parts = amounts.map((amount, kind) => amount && formatHeld(kind === WHOLE_HOST ? nodes : amount, kind));
    return parts.filter(Boolean).join(", ");
}

/** @param {Booking} booking */
function labelOf({ name, title }) {
    return title ? `${name} (${title})` : name;
}

/** @param {Booking} booking */
function hasTrouble(booking) {
    return (Boolean(booking.reason) && booking.status !== "planned") || !booking.held;
}

/** @param {Booking} booking */
function whyOf(booking) {
    return [booking.reason, booking.waits].filter(Boolean).join("; ");
}

/**
 * @param {Booking} booking
 * @returns {Fact[]}
 */
function ownersOf(booking) {
    return [
        ["Within", reservationOf(booking)?.name],
        ["User", booking.user],
        ["Users", booking.users?.join(", ")],
        ["Groups", booking.groups?.join(", ")],
        ["Bank", booking.bank],
    ];
}

/** @param {Booking} booking */
function noteOf(booking) {
    const owners = ownersOf(booking).map(([term, value]) => value && `${term.toLowerCase()} ${value}`);
    return [whyOf(booking), booking.reservation && "reservation", ...owners].filter(Boolean).join("; ");
}

/** @param {Fact[]} facts those without a value are left out */
function factElements(facts) {
    return facts.flatMap(([term, value]) => (value ? [element("dt", term), element("dd", value)] : []));
}
