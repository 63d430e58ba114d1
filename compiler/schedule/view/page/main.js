// Starts the page, and answers the pointer and the keys.

const SHORTEST_VIEW = 10; // seconds
const SMALLEST_DRAG = 6; // pixels

/** @type {{x: number, y: number, moves: boolean, view: View} | undefined} */
let drag;

function draw() {
    fitMargin();
    drawGantt();
    for (const chart of usageCharts) chart.draw();
}

/**
 * Brings a range within bounds, keeping its length if it can.
 * @param {number[]} range
 * @param {number[]} bounds
 * @param {number} shortest
 */
function confine([low, high], [lowest, highest], shortest) {
    const length = Math.min(Math.max(high - low, shortest), highest - lowest);
    const start = Math.max(lowest, Math.min((low + high - length) / 2, highest - length));
    return [start, start + length];
}

/** @param {Partial<View>} change */
function setView(change) {
    const { from, to, top, bottom } = { ...view, ...change };
    [view.from, view.to] = confine([from, to], [whole.from, whole.to], SHORTEST_VIEW);
    [view.top, view.bottom] = confine([top, bottom], [whole.top, whole.bottom], 1);
    hideTooltip();
    draw();
}

/**
 * Factors below 1 zoom in. The given time and host stay where they are.
 * @param {number} across
 * @param {number} down
 */
function zoom(across, down, time = (view.from + view.to) / 2, host = (view.top + view.bottom) / 2) {
    setView({
        from: time + (view.from - time) * across,
        to: time + (view.to - time) * across,
        top: host + (view.top - host) * down,
        bottom: host + (view.bottom - host) * down,
    });
}

/**
 * @param {View} start
 * @param {number} across in widths of the chart
 * @param {number} down in heights
 */
function move({ from, to, top, bottom }, across, down) {
    const [seconds, hosts] = [(to - from) * across, (bottom - top) * down];
    setView({ from: from + seconds, to: to + seconds, top: top + hosts, bottom: bottom + hosts });
}

/** @param {Placed} booking */
function zoomTo(booking) {
    const { start } = booking.held;
    const end = Math.min(endOf(booking), whole.to);
    const [[first]] = patchesOf(booking);
    const last = patchesOf(booking).reduce((most, [host, count]) => Math.max(most, host + count), first);
    const [seconds, hosts] = [(end - start) / 2, Math.max(4, Math.round((last - first) / 2))];
    chosen = booking;
    setView({ from: start - seconds, to: end + seconds, top: first - hosts, bottom: last + hosts });
    gantt.canvas.scrollIntoView({ block: "center" });
}

/** @param {PointerEvent} event */
function onPointerMove(event) {
    if (!drag) return showTooltip(event, describeGanttAt(event.offsetX, event.offsetY));
    const [width, height] = [event.offsetX - drag.x, event.offsetY - drag.y];
    if (drag.moves) return move(drag.view, -width / gantt.width, -height / gantt.height);
    setView({});
    gantt.pen.strokeStyle = colour("ink");
    gantt.pen.strokeRect(drag.x, drag.y, width, height);
}

/**
 * A flat drag zooms only time, and an upright one only hosts. A tap, or a click, asks what is there.
 * @param {PointerEvent} event
 */
function onPointerUp(event) {
    if (drag && !drag.moves) {
        const [left, right] = [drag.x, event.offsetX].sort((a, b) => a - b);
        const [upper, lower] = [drag.y, event.offsetY].sort((a, b) => a - b);
        const times = { from: gantt.timeAt(left), to: gantt.timeAt(right) };
        const hosts = { top: Math.floor(hostAt(upper)), bottom: Math.ceil(hostAt(lower)) };
        const [isWide, isTall] = [right - left > SMALLEST_DRAG, lower - upper > SMALLEST_DRAG];
        setView({ ...(isWide && times), ...(isTall && hosts) });
        if (!isWide && !isTall) showTooltip(event, describeGanttAt(event.offsetX, event.offsetY));
    }
    drag = undefined;
}

/**
 * The wheel alone still scrolls the page.
 * @param {WheelEvent} event
 */
function onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const factor = event.deltaY > 0 ? 1.25 : 0.8;
    zoom(factor, factor, gantt.timeAt(event.offsetX), hostAt(event.offsetY));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(view, step[0] / 4, step[1] / 4);
}

function listenToCharts() {
    const { canvas } = gantt;
    canvas.onpointerdown = (event) => {
        if (event.button) return;
        drag = { x: event.offsetX, y: event.offsetY, moves: event.shiftKey, view: { ...view } };
        canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = onPointerMove;
    canvas.onpointerup = onPointerUp;
    canvas.onpointercancel = () => {
        drag = undefined;
        setView({});
    };
    canvas.onwheel = onWheel;
    canvas.onkeydown = onKey;
    canvas.ondblclick = () => setView(whole);
    for (const chart of usageCharts)
        for (const type of /** @type {const} */ (["pointermove", "pointerup"]))
            chart.canvas.addEventListener(type, (event) => showTooltip(event, chart.describeAt(event.offsetX)));
    // A finger leaves as soon as it has tapped, so its tooltip stays until the next touch.
    for (const chart of [gantt, ...usageCharts])
        chart.canvas.onpointerleave = (event) => event.pointerType === "mouse" && hideTooltip();
    addEventListener("pointerdown", hideTooltip);
    addEventListener("wheel", hideTooltip);
}

function listenToControls() {
    byId("time-in").onclick = () => zoom(0.5, 1);
    byId("time-out").onclick = () => zoom(2, 1);
    byId("hosts-in").onclick = () => zoom(1, 0.5);
    byId("hosts-out").onclick = () => zoom(1, 2);
    byId("reset").onclick = () => setView(whole);
    const filter = /** @type {HTMLInputElement} */ (byId("filter"));
    filter.oninput = () => showBookings(filter.value);
    addEventListener("resize", draw);
    matchMedia("(prefers-color-scheme: dark)").onchange = draw;
}

showSummary();
showPath();
showBookings("");
listenToCharts();
listenToControls();
draw();
