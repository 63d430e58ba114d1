// The figures at the top of the page and the tables at its foot.

const FIRST_ROWS = 48;
const PATH_ENDS = 6; // how many steps show at each end of a long path
const MORE_ROWS = 500;
const SHORT_HOSTLIST = 20;

/**
 * Makes rows only as the reader asks for them.
 * @template Item
 * @param {HTMLElement} home
 * @param {string[]} headings
 * @param {Item[]} items
 * @param {(item: Item) => (Node | string)[]} cellsOf
 * @param {[first: number, last: number]} counts how many to show at first, from each end
 */
function showTable(home, headings, items, cellsOf, [first, last]) {
    /** @param {Item} item */
    const rowOf = (item) => {
        const cells = cellsOf(item).map((cell) => element("td", cell));
        cells.forEach((cell, at) => (cell.dataset.heading = headings[at]));
        return element("tr", ...cells);
    };
    const left = items.slice(0, Math.max(first, items.length - last));
    const more = element("button");
    const gap = element("tr", Object.assign(element("td", more), { colSpan: headings.length }));
    const body = element("tbody", gap, ...items.slice(left.length).map(rowOf));
    /** @param {number} count */
    const grow = (count) => {
        gap.before(...left.splice(0, count).map(rowOf));
        more.textContent = `Show ${left.length > MORE_ROWS ? `${MORE_ROWS} of ` : ""}${formatNumber(left.length)} more`;
        if (!left.length) gap.remove();
    };
    more.onclick = () => grow(MORE_ROWS);
    grow(first);
    const head = element("thead", element("tr", ...headings.map((heading) => element("th", heading))));
    home.replaceChildren(items.length ? element("table", head, body) : "None.");
}

/** @param {Booking} booking */
function nameCell(booking) {
    if (!booking.held) return labelOf(booking);
    const button = Object.assign(element("button", labelOf(booking)), { className: "name" });
    button.classList.toggle("reservation", Boolean(booking.reservation));
    button.onclick = () => zoomTo(/** @type {Placed} */ (booking));
    return button;
}

/** @param {Booking} booking */
function timeCells({ held }) {
    if (!held) return ["", "", ""];
    const end = held.end ?? Infinity;
    return [formatTime(held.start), formatTime(end), formatDuration(end - held.start)];
}

/**
 * The style cuts a long list short, but all of it is there to select and to copy.
 * @param {string} hostlist
 */
function hostsCell(hostlist) {
    if (!hostlist) return "";
    const list = Object.assign(element("span", hostlist), { className: "hostlist", title: hostlist });
    if (hostlist.length <= SHORT_HOSTLIST) return list;
    const copy = Object.assign(element("button", "Copy"), { className: "copy" });
    copy.onclick = () => {
        getSelection()?.selectAllChildren(list);
        // navigator.clipboard is missing from a page that came over plain HTTP.
        if (document.execCommand("copy")) copy.textContent = "Copied";
    };
    copy.onblur = () => (copy.textContent = "Copy");
    return element("span", list, copy);
}

/** @param {Booking} booking */
function bookingCells(booking) {
    const [status, note] = [element("span", booking.status), element("span", noteOf(booking))];
    for (const cell of [status, note]) cell.classList.toggle("trouble", hasTrouble(booking));
    return [nameCell(booking), status, ...timeCells(booking), hostsCell(booking.held?.hostlist ?? ""), note];
}

/** @param {string} filter */
function showBookings(filter) {
    const wanted = bookingsFor(filter);
    const ordered = [...wanted.filter(hasTrouble), ...wanted.filter((booking) => !hasTrouble(booking))];
    const headings = ["Name", "Status", "Start", "End", "Duration", "Hosts", "Notes"];
    showTable(byId("bookings"), headings, ordered, bookingCells, [FIRST_ROWS, 0]);
}

/** @param {PathStep} step */
function pathCells(step) {
    const booking = schedule.bookings[step.booking];
    const why = whyOf(booking) || (booking.reservation ? "its window is fixed" : "");
    return [nameCell(booking), ...timeCells(booking), why];
}

function showPath() {
    const headings = ["Name", "Start", "End", "Duration", "Why no sooner"];
    showTable(byId("path"), headings, schedule.path, pathCells, [PATH_ENDS, PATH_ENDS]);
}

function showSummary() {
    const refused = schedule.bookings.length - placed.length;
    const lastEnd = jobs.reduce((time, job) => Math.max(time, job.held.end ?? time), -Infinity);
    const own = jobs.filter((job) => schedule.listsLive || !["running", "planned"].includes(job.status)).length;
    const unlimited = jobs.filter((job) => endOf(job) === Infinity).length;
    const ending = `${formatTime(lastEnd)}, in ${formatDuration(lastEnd - schedule.now)}`;
    const down = schedule.down.length ? ` (${formatNumber(schedule.down.length)} down)` : "";
    /** @type {Fact[]} */
    const figures = [
        ["Hosts", formatNumber(schedule.hosts.length) + down],
        ["Jobs placed", formatNumber(own) + (unlimited ? ` (${formatNumber(unlimited)} with no end)` : "")],
        ["Reservations", formatNumber(reservations.length)],
        ["Not placed", formatNumber(refused)],
        ["Last end", lastEnd > -Infinity ? ending : "–"],
    ];
    const cards = figures.map((figure) => element("div", ...factElements([figure])));
    cards[3].classList.toggle("trouble", refused > 0);
    byId("summary").replaceChildren(...cards);
    byId("now").textContent = `As of ${formatTime(schedule.now)}. Times are UTC. ${schedule.live ?? ""}`.trim();
}
