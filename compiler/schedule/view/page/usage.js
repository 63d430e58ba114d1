// Use over time: a step chart each for nodes, cores and GPUs, on the Gantt chart's time axis.

/** @typedef {{time: number, used: number, idle: number}} Level from `time` on; `idle` is reserved but unused */

/** @param {Measure} measure */
function levelsOf(measure) {
    const changes = placed.flatMap((booking) => {
        const amount = booking.held[measure];
        const used = booking.reservation ? 0 : amount;
        const idle = booking.reservation ? amount : booking.within === undefined ? 0 : -amount;
        return [
            { time: booking.held.start, used, idle },
            { time: endOf(booking), used: -used, idle: -idle },
        ];
    });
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
    /**
     * @param {Measure} measure
     * @param {string} title
     */
    constructor(measure, title) {
        const first = !byId("usage").children.length;
        super(byId("usage").appendChild(element("canvas")), 64, first ? AXIS_HEIGHT : 14);
        this.title = title;
        this.capacity = capacity[measure];
        this.levels = levelsOf(measure);
        this.canvas.setAttribute("role", "img");
        this.canvas.setAttribute("aria-label", `${title} in use over time`);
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
        this.labelMargin(formatNumber(this.capacity), this.top + 5);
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
        const time = Math.round(this.timeAt(x));
        const { used, idle } = this.levels.reduce((found, level) => (level.time <= time ? level : found));
        const facts = factElements([
            [`${this.title} used`, `${formatNumber(Math.max(0, used))} of ${formatNumber(this.capacity)}`],
            ["Reserved, unused", idle > 1e-6 ? formatNumber(idle) : ""],
        ]);
        return [element("strong", formatTime(time)), element("dl", ...facts)];
    }
}

const usageCharts = /** @type {[Measure, string][]} */ ([
    ["nodes", "Nodes"],
    ["cores", "Cores"],
    ["gpus", "GPUs"],
])
    .filter(([measure]) => capacity[measure])
    .map(([measure, title]) => new UsageChart(measure, title));
