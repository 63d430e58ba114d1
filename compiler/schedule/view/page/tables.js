// The figures at the top of the page and the tables at its foot.

const FIRST_ROWS = 12;
const MORE_ROWS = 500;

/**
 * Makes rows only as the reader asks for them.
 * @template Item
 * @param {HTMLElement} home
 * @param {string[]} headings
 * @param {Item[]} items
 * @param {(item: Item, at: number) => (Node | string)[]} cellsOf
 * @param {number} count how many to show at first
 */
function showTable(home, headings, items, cellsOf, count) {
    const body = element("tbody");
    const more = element("button");
    /** @param {number} added */
    const grow = (added) => {
        const first = body.children.length;
        items.slice(first, first + added).forEach((item, at) => {
            body.append(element("tr", ...cellsOf(item, first + at).map((cell) => element("td", cell))));
        });
        const left = items.length - body.children.length;
        more.textContent = `Show ${left > MORE_ROWS ? `${MORE_ROWS} of ` : ""}${formatNumber(left)} more`;
        more.hidden = !left;
    };
    more.onclick = () => grow(MORE_ROWS);
    grow(count);
    const head = element("thead", element("tr", ...headings.map((heading) => element("th", heading))));
    home.replaceChildren(...(items.length ? [element("table", head, body), more] : ["None."]));
}

/** @param {Booking} booking */
function nameCell(booking) {
    if (!booking.held) return booking.name;
    const button = element("button", booking.name);
    button.classList.toggle("reservation", Boolean(booking.reservation));
    button.onclick = () => zoomTo(/** @type {Placed} */ (booking));
    return button;
}

/** @param {Booking} booking */
function timeCells({ held }) {
    if (!held) return ["–", "–", "–"];
    const end = held.end ?? Infinity;
    return [formatTime(held.start), formatTime(end), formatDuration(end - held.start)];
}

/** @param {Booking} booking */
function hasTrouble(booking) {
    return (Boolean(booking.reason) && booking.status !== "planned") || !booking.held;
}

/** @param {Booking} booking */
function noteOf(booking) {
    const facts = whoAndWhy(booking).filter(([term, value]) => value && value !== booking.reason);
    const parts = facts.map(([term, value]) => `${term.toLowerCase()} ${value}`);
    return [booking.reason, booking.reservation && "reservation", ...parts].filter(Boolean).join("; ");
}

/** @param {Booking} booking */
function bookingCells(booking) {
    const [status, note] = [element("span", booking.status), element("span", noteOf(booking))];
    for (const cell of [status, note]) cell.classList.toggle("trouble", hasTrouble(booking));
    const hosts = element("span", shortHostlist(booking.held?.hostlist || "–", 28));
    hosts.title = booking.held?.hostlist ?? "";
    return [nameCell(booking), status, ...timeCells(booking), hosts, note];
}

/** @param {string} filter */
function showBookings(filter) {
    const wanted = schedule.bookings.filter((booking) =>
        `${booking.name} ${booking.status} ${noteOf(booking)}`.toLowerCase().includes(filter.toLowerCase()),
    );
    const ordered = [...wanted.filter(hasTrouble), ...wanted.filter((booking) => !hasTrouble(booking))];
    const headings = ["Name", "Status", "Start", "End", "Duration", "Hosts", "Notes"];
    showTable(byId("bookings"), headings, ordered, bookingCells, 4 * FIRST_ROWS);
}

/**
 * @param {PathStep} step
 * @param {number} at
 */
function pathCells(step, at) {
    const booking = schedule.bookings[step.booking];
    const before = schedule.bookings[schedule.path[at - 1]?.booking]?.name;
    const causes = {
        none: booking.reservation ? "its window is fixed" : "–",
        dependency: `depends on ${before}`,
        opening: `waits for ${before} to open`,
        resources: `waits for what ${before} holds`,
    };
    return [nameCell(booking), ...timeCells(booking), causes[step.cause]];
}

function showPath() {
    const headings = ["Name", "Start", "End", "Duration", "Why no sooner"];
    showTable(byId("path"), headings, schedule.path, pathCells, FIRST_ROWS);
}

function showSummary() {
    const refused = schedule.bookings.length - placed.length;
    const lastEnd = jobs.reduce((time, job) => Math.max(time, job.held.end ?? time), -Infinity);
    const own = jobs.filter((job) => schedule.listsLive || !["running", "planned"].includes(job.status)).length;
    const unlimited = jobs.filter((job) => endOf(job) === Infinity).length;
    const down = schedule.down.length ? `, ${formatNumber(schedule.down.length)} down` : "";
    /** @type {[string, string][]} */
    const figures = [
        ["Hosts", formatNumber(schedule.hosts.length) + down],
        ["Jobs placed", formatNumber(own) + (unlimited ? `, ${formatNumber(unlimited)} with no end` : "")],
        ["Reservations", formatNumber(reservations.length)],
        ["Not placed", formatNumber(refused)],
        ["Last end", lastEnd > -Infinity ? `${formatTime(lastEnd)}, in ${formatDuration(lastEnd - schedule.now)}` : "–"],
    ];
    const cards = figures.map((figure) => element("div", ...factElements([figure])));
    cards[3].classList.toggle("trouble", refused > 0);
    byId("summary").replaceChildren(...cards);
    byId("now").textContent = `As of ${formatTime(schedule.now)}. Times are UTC. ${schedule.live ?? ""}`.trim();
}
