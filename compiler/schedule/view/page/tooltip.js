// What the pointer, or a tap, tells of a place in a chart.

/**
 * @param {Placed} booking
 * @param {Fact[]} more
 */
function describe(booking, more) {
    const { held } = booking;
    const facts = factElements([
        [booking.reservation ? "Reservation" : "Job", booking.status],
        [hasTrouble(booking) ? "Trouble" : "Why", whyOf(booking)],
        ["Start", formatTime(held.start)],
        ["End", formatTime(endOf(booking))],
        ["Duration", formatDuration(endOf(booking) - held.start)],
        ["Holds", formatSize(held)],
        ...more,
        ["Hosts", held.hostlist.length > 200 ? held.hostlist.slice(0, 199) + "…" : held.hostlist],
        ["Path", critical.has(booking) ? "critical" : ""],
        ...ownersOf(booking),
    ]);
    return [element("strong", labelOf(booking)), element("dl", ...facts)];
}

/**
 * Of each kind that `all` has: "4 of 8 cores".
 * @param {number[]} left
 * @param {number[]} all
 */
function formatLeft(left, all) {
    const kinds = [...all.keys()].filter((kind) => kind !== WHOLE_HOST && all[kind]);
    return kinds.map((kind) => formatPart(left[kind], all[kind], kind)).join(", ");
}

/**
 * @param {number} host
 * @param {number} time
 */
function describeHost(host, time) {
    const name = element("strong", schedule.hosts[host]);
    if (downHosts.has(host)) return [name, " is down"];
    const hidesSome = schedule.live && !schedule.listsLive;
    const facts = factElements([
        ["At", formatTime(time)],
        ["Free", formatLeft(leftOn(host, time), stocks[host].all) || "all of it"],
        ["Unless", hidesSome ? "a job or reservation that is not shown holds it" : ""],
    ]);
    return [name, element("dl", ...facts)];
}

/**
 * The uppermost booking at a point, or else the host.
 * @param {number} x
 * @param {number} y
 */
function describeGanttAt(x, y) {
    const [host, time] = [Math.floor(hostAt(y)), gantt.timeAt(x)];
    if (y < gantt.top || host >= hostRows) return [];
    if (x < leftMargin) return [element("strong", schedule.hosts[host] ?? "What holds no host")];
    const booking = bookingAt(x, y);
    if (!booking) return host < NO_HOST ? describeHost(host, gantt.roundTimeAt(x)) : [];
    const all = booking.reservation && host < NO_HOST ? amountsOn([booking], host) : [];
    const unused = all.length ? formatLeft(leftOn(host, time, booking), all) : "";
    return describe(booking, [["Unused", unused && `${unused} on ${schedule.hosts[host]}`]]);
}

function hideTooltip() {
    byId("tooltip").hidden = true;
}

/**
 * Beside the pointer, wholly in the window.
 * @param {MouseEvent} event
 * @param {(Node | string)[]} contents
 */
function showTooltip({ clientX: x, clientY: y }, contents) {
    const tooltip = byId("tooltip");
    tooltip.replaceChildren(...contents);
    tooltip.hidden = !contents.length;
    tooltip.style.left = "0";
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const { clientWidth, clientHeight } = document.documentElement;
    tooltip.style.left = `${Math.max(8, x + width + 22 < clientWidth ? x + 14 : x - width - 14)}px`;
    tooltip.style.top = `${Math.max(0, y + height + 22 < clientHeight ? y + 14 : y - height - 14)}px`;
}
