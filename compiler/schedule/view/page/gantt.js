// The chart by host. A run of hosts is one box, so the work follows the pixels and not the cluster's size.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const JOB_COLOURS = ["#8fbce8", "#8fd3c4", "#a9b8f0", "#b4dc9c", "#86cbe0", "#e6d58c", "#c3d2e2"];
const THINNEST_DIVIDED_ROW = 8; // in pixels; in a thinner one, a share of a host is drawn as all of it
const LABEL_HEIGHT = 15;

const hostRows = Math.max(1, schedule.hosts.length);
const gantt = new Plot(byId("gantt"), Math.min(hostRows * 48, 520), AXIS_HEIGHT);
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
 * @param {Patch[]} patches
 * @param {(top: number, bottom: number) => void} add
 */
function eachStretch(patches, add) {
    const divided = rowHeight() >= THINNEST_DIVIDED_ROW;
    for (const [first, count, offset, share] of patches) {
        const end = Math.min(first + count, Math.ceil(view.bottom));
        const start = Math.max(first, Math.floor(view.top));
        if (start >= end) continue;
        if (share === 1 || !divided) add(start, end);
        else for (let host = start; host < end; host++) add(host + offset, host + offset + (share || 0.1));
    }
}

/**
 * @param {Patch[]} patches
 * @param {number} start
 * @param {number} end
 */
function boxesOf(patches, start, end) {
    /** @type {Box[]} */
    const boxes = [];
    const x = gantt.xOf(start);
    const width = Math.max(1, gantt.xOf(end) - x);
    eachStretch(patches, (top, bottom) => {
        const y = yOfHost(top);
        const height = Math.max(1, yOfHost(bottom) - y);
        const last = boxes[boxes.length - 1];
        if (last && y <= last.y + last.height + 0.25) last.height = Math.max(last.height, y + height - last.y);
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

/** Each host, or round runs of hosts where rows are too thin for a name. */
function drawHosts() {
    const least = (rowHeight() >= LABEL_HEIGHT ? 1 : 2) * (LABEL_HEIGHT / rowHeight());
    const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const count = schedule.hosts.length;
    for (let first = Math.floor(view.top / step) * step; first < Math.min(view.bottom, count); first += step) {
        const end = Math.min(first + step, count);
        const [top, bottom] = [yOfHost(Math.max(first, view.top)), yOfHost(Math.min(end, view.bottom))];
        const names = schedule.hosts[first] + (end - first > 1 ? ` – ${schedule.hosts[end - 1]}` : "");
        gantt.rule(top);
        if (bottom - top >= LABEL_HEIGHT - 1) gantt.labelMargin(names, (top + bottom) / 2);
    }
    gantt.rule(gantt.top + gantt.height);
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
    for (let x = 0; x < LEFT_MARGIN + gantt.width + gantt.height; x += 8) {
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
 * Writes in each box that has room for a few letters.
 * @param {Placed} booking
 * @param {Box[]} boxes
 * @param {string} ink
 */
function writeName(booking, boxes, ink) {
    const { pen } = gantt;
    pen.fillStyle = ink;
    for (const box of boxes) {
        const x = Math.max(box.x, LEFT_MARGIN) + 7;
        const right = Math.min(box.x + box.width, LEFT_MARGIN + gantt.width) - 4;
        if (box.height < LABEL_HEIGHT - 3 || right - x < 8) continue;
        const text = booking.name + (endOf(booking) === Infinity ? " (no end) →" : "");
        const letters = [...text];
        const fit = Math.floor((letters.length * (right - x)) / pen.measureText(text).width);
        if (fit < Math.min(letters.length, 6)) continue;
        const y = booking.reservation ? box.y + box.height - LABEL_HEIGHT * 0.7 : box.y + box.height / 2;
        const shown = fit < letters.length ? letters.slice(0, fit - 2).join("") + "…" : text;
        pen.fillText(shown, booking.reservation ? right - 3 - pen.measureText(shown).width : x, y + 0.5);
    }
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
        if (booking.reservation) outline(boxes, purple, 1);
        else if (critical.has(booking)) outline(boxes, orange, marginOf(booking) + 1);
        if (booking === chosen) outline(boxes, colour("ink"), 1);
    }
    for (const { booking, boxes } of drawn) writeName(booking, boxes, booking.reservation ? purple : "#14202e");
}

const jobs = placed.filter((booking) => !booking.reservation);
const reservations = placed.filter((booking) => booking.reservation);
const fills = new Map(jobs.map((job, at) => [job, JOB_COLOURS[at % JOB_COLOURS.length]]));

function drawGantt() {
    gantt.clear();
    gantt.drawTimes();
    drawHosts();
    drawn = [...reservations, ...jobs]
        .filter((booking) => booking.held.start < view.to && endOf(booking) > view.from)
        .map((booking) => ({ booking, boxes: boxesOf(booking.held.patches, booking.held.start, endOf(booking)) }));
    gantt.clipped(() => {
        drawBookings();
        drawDownHosts();
    });
}

/**
 * The uppermost booking at a point, or else the host.
 * @param {number} x
 * @param {number} y
 */
function describeGanttAt(x, y) {
    /** @param {Box} box */
    const hit = (box) => x >= box.x && x <= box.x + box.width + 1 && y >= box.y && y <= box.y + box.height + 1;
    const host = Math.floor(hostAt(y));
    if (y < gantt.top || host >= schedule.hosts.length) return [];
    for (let at = drawn.length - 1; at >= 0; at--)
        if (drawn[at].boxes.some(hit)) return describe(drawn[at].booking);
    return [element("strong", schedule.hosts[host]), schedule.down.includes(host) ? " is down" : " is free"];
}
