// The chart by host. A run of hosts is one box, so the work follows the pixels and not the cluster's size.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const JOB_COLOURS = ["#8fbce8", "#8fd3c4", "#a9b8f0", "#b4dc9c", "#86cbe0", "#e6d58c", "#c3d2e2"];
const JOB_INK = "#14202e";
const THINNEST_DIVIDED_ROW = 8; // in pixels; in a thinner one, a share of a host is drawn as all of it
const LABEL_HEIGHT = 15;
const NARROWEST_TAB = 40; // a reservation's name may be this wide, however short the reservation is

const mostLanes = [...lanes.values()].reduce((most, own) => Math.max(most, own.size), 1);
const gantt = new Plot(byId("gantt"), Math.min(Math.max(hostRows * mostLanes * 48, 128), 520), AXIS_HEIGHT);
const downPatches = schedule.down.map((host) => /** @type {Patch} */ ([host, 1, 0, 1]));

/**
 * What the latest frame shows, the uppermost last.
 * @type {{booking: Placed, boxes: Box[]}[]}
 */
let drawn = [];
/** @type {Booking | undefined} */
let chosen;

function rowHeight() {
    return gantt.height / (view.bottom - view.top);
}

/** @param {number} host */
function yOfHost(host) {
    return gantt.top + Math.max(-10, Math.min(gantt.height + 10, (host - view.top) * rowHeight()));
}

/** @param {number} y */
function hostAt(y) {
    return view.top + (y - gantt.top) / rowHeight();
}

/**
 * Calls `add` with the top and bottom of each stretch in view, as places among the hosts.
 * @param {Patch[]} own
 * @param {(top: number, bottom: number) => void} add
 */
function eachStretch(own, add) {
    const divided = rowHeight() >= THINNEST_DIVIDED_ROW;
    for (const [first, count, offset, share] of own) {
        const end = Math.min(first + count, Math.ceil(view.bottom));
        const start = Math.max(first, Math.floor(view.top));
        if (start >= end) continue;
        if (share === 1 || !divided) add(start, end);
        else for (let host = start; host < end; host++) add(host + offset, host + offset + share);
    }
}

/**
 * @param {Patch[]} own
 * @param {number} start
 * @param {number} end
 */
function boxesOf(own, start, end) {
    /** @type {Box[]} */
    const boxes = [];
    const x = gantt.xOf(start);
    const width = Math.max(1, gantt.xOf(end) - x);
    eachStretch(own, (top, bottom) => {
        const y = yOfHost(top);
        const height = Math.max(1, yOfHost(bottom) - y);
        const last = boxes[boxes.length - 1];
        const joins = last && y >= last.y && y <= last.y + last.height + 0.25;
        if (joins) last.height = Math.max(last.height, y + height - last.y);
        else boxes.push({ x, y, width, height });
    });
    return boxes;
}

/**
 * A box too small for the margin keeps its size.
 * @param {Box} box
 * @param {number} margin
 * @returns {[number, number, number, number]}
 */
function inset({ x, y, width, height }, margin) {
    const across = width > 4 * margin + 1 ? margin : 0;
    const down = height > 4 * margin + 1 ? margin : 0;
    return [x + across, y + down, width - 2 * across, height - 2 * down];
}

function drawDownHosts() {
    const { pen } = gantt;
    pen.save();
    pen.beginPath();
    for (const box of boxesOf(downPatches, -Infinity, Infinity)) pen.rect(...inset(box, 0));
    pen.clip();
    pen.fillStyle = pen.strokeStyle = colour("down");
    pen.globalAlpha = 0.3;
    pen.fill();
    pen.globalAlpha = 0.8;
    pen.beginPath();
    for (let x = 0; x < leftMargin + gantt.width + gantt.height; x += 8) {
        pen.moveTo(x, gantt.top);
        pen.lineTo(x - gantt.height, gantt.top + gantt.height);
    }
    pen.stroke();
    pen.restore();
}

/**
 * @param {Box[]} boxes
 * @param {string} ink
 * @param {number} margin
 */
function outline(boxes, ink, margin) {
    gantt.pen.strokeStyle = ink;
    for (const box of boxes) {
        gantt.pen.lineWidth = Math.min(box.width, box.height) > 6 ? 2 : 1;
        gantt.pen.strokeRect(...inset(box, margin));
    }
}

/**
 * The part of a box that is in view.
 * @param {Box} box
 * @returns {Box}
 */
function inView({ x, y, width, height }) {
    const [left, top] = [Math.max(x, leftMargin), Math.max(y, gantt.top)];
    const right = Math.min(x + width, leftMargin + gantt.width);
    const bottom = Math.min(y + height, gantt.top + gantt.height);
    return { x: left, y: top, width: right - left, height: bottom - top };
}

/** @param {Placed} booking */
function captionOf(booking) {
    return labelOf(booking) + (endOf(booking) === Infinity ? " (no end) →" : "");
}

/**
 * Writes in each box that has room for a few letters.
 * @param {Placed} job
 * @param {Box[]} boxes
 */
function nameJob(job, boxes) {
    const caption = captionOf(job);
    gantt.pen.fillStyle = JOB_INK;
    for (const { x, y, width, height } of boxes.map(inView)) {
        if (height < LABEL_HEIGHT - (job.within === undefined ? 4 : 0) || width < 16) continue;
        const text = gantt.shorten(caption, width - 9);
        if (text === caption || text.length > 5) gantt.pen.fillText(text, x + 6, y + height / 2 + 0.5);
    }
}

/**
 * On a tab in the corner of its tallest box, so that it shows over the jobs that fill it.
 * @param {Placed} reservation
 * @param {Box[]} boxes
 */
function nameReservation(reservation, boxes) {
    const { pen } = gantt;
    const [box] = boxes.map(inView).sort((a, b) => b.height - a.height);
    const text = box && gantt.shorten(captionOf(reservation), Math.max(box.width - 8, NARROWEST_TAB));
    if (!text) return;
    const width = pen.measureText(text).width + 8;
    const x = Math.max(leftMargin, box.x + box.width - width);
    const y = Math.max(gantt.top, box.y + box.height - LABEL_HEIGHT);
    pen.fillStyle = colour("reservation");
    pen.fillRect(x, y, width, LABEL_HEIGHT);
    pen.fillStyle = colour("card");
    pen.fillText(text, x + 4, y + LABEL_HEIGHT / 2 + 0.5);
}

/** Reservations lie under the jobs, which leave their edge in sight. */
function drawBookings() {
    const { pen } = gantt;
    const [purple, orange] = [colour("reservation"), colour("critical")];
    /** @param {Booking} booking */
    const marginOf = (booking) => (booking.within === undefined ? 0.5 : 2.5);
    for (const { booking, boxes } of drawn) {
        pen.fillStyle = booking.reservation ? purple : (fills.get(booking) ?? "");
        pen.globalAlpha = booking.reservation ? 0.18 : 1;
        for (const box of boxes) pen.fillRect(...inset(box, marginOf(booking)));
        pen.globalAlpha = 1;
    }
    for (const { booking, boxes } of drawn) {
        if (critical.has(booking)) outline(boxes, orange, booking.reservation ? 1 : marginOf(booking) + 1);
        else if (booking.reservation) outline(boxes, purple, 1);
        if (booking === chosen) outline(boxes, colour("ink"), 1);
    }
    for (const { booking, boxes } of drawn) if (!booking.reservation) nameJob(booking, boxes);
    for (const { booking, boxes } of drawn) if (booking.reservation) nameReservation(booking, boxes);
}

const fills = new Map(jobs.map((job, at) => [job, JOB_COLOURS[at % JOB_COLOURS.length]]));

function drawGantt() {
    gantt.clear();
    gantt.drawTimes();
    drawHosts();
    drawn = [...reservations, ...jobs]
        .filter((booking) => booking.held.start < view.to && endOf(booking) > view.from)
        .map((booking) => ({ booking, boxes: boxesOf(patchesOf(booking), booking.held.start, endOf(booking)) }));
    gantt.clipped(() => {
        drawBookings();
        drawDownHosts();
    });
}

/**
 * The uppermost booking at a point.
 * @param {number} x
 * @param {number} y
 */
function bookingAt(x, y) {
    /** @param {Box} box */
    const hit = (box) => x >= box.x && x <= box.x + box.width + 1 && y >= box.y && y <= box.y + box.height + 1;
    return drawn.filter(({ boxes }) => boxes.some(hit)).pop()?.booking;
}
