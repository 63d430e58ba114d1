// Use over time: step charts of nodes, cores, GPUs and each kind that has a lane, on the Gantt chart's time axis.

/** @typedef {{time: number, used: number, idle: number}} Level from `time` on; `idle` is reserved but unused */

/** @typedef {[start: number, end: number, used: number, idle: number]} Use */

/**
 * @param {Booking} booking
 * @param {Span} span
 * @param {number} amount
 * @returns {Use}
 */
function useBy(booking, [start, end], amount) {
    if (booking.reservation) return [start, end, 0, amount];
    return [start, end, amount, booking.within === undefined ? 0 : -amount];
}

/**
 * A core or GPU that several share counts only for the first of them, until that one ends.
 * @param {number} kind
 */
function usesOf(kind) {
    /** @type {Map<string, number>} */
    const countedUntil = new Map();
    return [...placed].sort((a, b) => a.held.start - b.held.start).flatMap((booking) => {
        const { start, amounts, takes } = booking.held;
        const end = endOf(booking);
        const uses = [useBy(booking, [start, end], amounts[kind] ?? 0)];
        for (const [first, count, , , offset] of takes.filter((take) => take[2] === kind && take[3] === SHARED)) {
            for (let host = first; host < first + count; host++) {
                const key = `${host} ${offset} ${booking.reservation}`;
                const until = countedUntil.get(key) ?? start;
                if (until > start) uses.push(useBy(booking, [start, Math.min(until, end)], -1));
                countedUntil.set(key, Math.max(until, end));
            }
        }
        return uses;
    });
}

/** @returns {Use[]} */
function usesOfNodes() {
    const shares = placed.map((booking) => useBy(booking, [booking.held.start, endOf(booking)], booking.held.nodes));
    return shares.concat(schedule.excesses.map(([start, end, used, idle]) => [start, end, -used, -idle]));
}

/** @param {Use[]} uses */
function levelsOf(uses) {
    const changes = uses.flatMap(([start, end, used, idle]) => [
        { time: start, used, idle },
        { time: end, used: -used, idle: -idle },
    ]);
    /** @type {Level[]} */
    const levels = [{ time: -Infinity, used: 0, idle: 0 }];
    for (const change of changes.filter(({ time }) => time < Infinity).sort((a, b) => a.time - b.time)) {
        const last = levels[levels.length - 1];
        if (last.time === change.time) levels.pop();
        levels.push({ time: change.time, used: last.used + change.used, idle: last.idle + change.idle });
    }
    return levels;
}

class UsageChart extends Plot {
    /** @param {number} kind */
    constructor(kind) {
        const first = !byId("usage").children.length;
        super(byId("usage").appendChild(element("canvas")), 64, first ? AXIS_HEIGHT : 14);
        this.kind = kind;
        this.title = kindName(kind).replace(/^./, (letter) => letter.toUpperCase());
        this.capacity = capacityOf(kind);
        this.levels = levelsOf(kind === WHOLE_HOST ? usesOfNodes() : usesOf(kind));
        this.canvas.setAttribute("role", "img");
        this.canvas.setAttribute("aria-label", `${this.title} in use over time`);
    }

    /** @param {(level: Level) => number} amountOf */
    fillSteps(amountOf) {
        const floor = this.top + this.height;
        let y = floor;
        this.pen.beginPath();
        for (const level of this.levels) {
            this.pen.lineTo(this.xOf(level.time), y);
            y = floor - (amountOf(level) / this.capacity) * this.height;
            this.pen.lineTo(this.xOf(level.time), y);
        }
        this.pen.lineTo(this.xOf(Infinity), y);
        this.pen.lineTo(this.xOf(Infinity), floor);
        this.pen.fill();
    }

    draw() {
        this.clear();
        this.drawTimes();
        this.rule(this.top);
        this.rule(this.top + this.height);
        this.labelMargin(formatAmount(this.capacity, this.kind), this.top + 5);
        this.labelMargin(this.title, this.top + this.height / 2, "ink");
        this.labelMargin("0", this.top + this.height - 5);
        this.clipped(() => {
            this.pen.fillStyle = colour("reservation");
            this.pen.globalAlpha = 0.4;
            this.fillSteps((level) => level.used + level.idle);
            this.pen.fillStyle = colour("job");
            this.pen.globalAlpha = 1;
            this.fillSteps((level) => level.used);
        });
    }

    /** @param {number} x */
    describeAt(x) {
        if (x < leftMargin) return [];
        const time = this.roundTimeAt(x);
        const { used, idle } = this.levels.reduce((found, level) => (level.time <= time ? level : found));
        const format = (/** @type {number} */ amount) => formatAmount(Math.max(0, amount), this.kind);
        const facts = factElements([
            [`${this.title} used`, `${format(used)} of ${format(this.capacity)}`],
            ["Reserved, unused", idle > 1e-6 ? format(idle) : ""],
        ]);
        return [element("strong", formatTime(time)), element("dl", ...facts)];
    }
}

const usageCharts = [...schedule.kinds.keys()]
    .filter((kind) => capacityOf(kind) && (kind <= GPU || [...lanes.values()].some((own) => own.has(kind))))
    .map((kind) => new UsageChart(kind));
