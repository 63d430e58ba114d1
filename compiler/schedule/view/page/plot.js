// What the charts share: the part of the schedule in view, and a canvas with a time axis.

/** @typedef {{from: number, to: number, top: number, bottom: number}} View seconds, and places among the hosts */

const MARGIN_GAP = 6;
const AXIS_HEIGHT = 24;
const FONT = "12px system-ui, sans-serif";
const TIME_STEPS = [1, MINUTE]
    .flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit))
    .concat([1, 2, 3, 4, 6, 12, 24, 48].map((count) => count * HOUR));

/** @returns {View} */
function wholeView() {
    const first = placed.reduce((time, { held }) => Math.min(time, held.start), Infinity);
    const from = placed.length ? Math.max(schedule.now, first) : schedule.now;
    const last = placed.reduce((time, { held }) => Math.max(time, held.end ?? held.start), from);
    const slack = placed.some((booking) => endOf(booking) === Infinity) ? 0.12 : 0.01;
    const to = last > from ? last + (last - from) * slack : from + HOUR;
    return { from, to, top: 0, bottom: hostRows };
}

const whole = wholeView();
const view = { ...whole };
let leftMargin = 0; // the same for every chart, so that their times line up

/** @param {string} name a colour of style.css */
function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

class Plot {
    /**
     * @param {HTMLElement} canvas
     * @param {number} height without the axis
     * @param {number} top the room above it
     */
    constructor(canvas, height, top) {
        this.canvas = /** @type {HTMLCanvasElement} */ (canvas);
        this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
        this.top = top;
        this.height = height;
        this.width = 1;
        canvas.style.height = `${top + height + 1}px`;
    }

    clear() {
        this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
        this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
        this.width = Math.max(1, this.canvas.clientWidth - leftMargin - 1);
        this.pen.scale(devicePixelRatio, devicePixelRatio);
        this.pen.font = FONT;
        this.pen.textBaseline = "middle";
    }

    /**
     * Stays near the canvas, however far off the time is.
     * @param {number} time
     */
    xOf(time) {
        const x = ((time - view.from) / (view.to - view.from)) * this.width;
        return leftMargin + Math.max(-10, Math.min(this.width + 10, x));
    }

    /** @param {number} x */
    timeAt(x) {
        return view.from + ((x - leftMargin) / this.width) * (view.to - view.from);
    }

    /**
     * To the minute, unless a pixel is shorter than that.
     * @param {number} x
     */
    roundTimeAt(x) {
        const step = (view.to - view.from) / this.width >= 10 ? MINUTE : 1;
        return Math.max(Math.ceil(view.from), Math.floor(this.timeAt(x) / step) * step);
    }

    /**
     * Leaves out as many letters as it must, and gives "" if fewer than three would be left.
     * @param {string} text
     * @param {number} width
     * @param {number} fromEnd what part of the letters to keep from its end
     */
    shorten(text, width, fromEnd = 0) {
        const full = this.pen.measureText(text).width;
        if (full <= width) return text;
        const letters = [...text];
        for (let count = Math.floor((letters.length * width) / full); count >= 3; count--) {
            const last = Math.round(count * fromEnd);
            const short = [...letters.slice(0, count - last), "…", ...letters.slice(letters.length - last)].join("");
            if (this.pen.measureText(short).width <= width) return short;
        }
        return "";
    }

    /** @param {() => void} draw */
    clipped(draw) {
        this.pen.save();
        this.pen.beginPath();
        this.pen.rect(leftMargin, this.top, this.width, this.height);
        this.pen.clip();
        draw();
        this.pen.restore();
    }

    /**
     * Hosts' names differ most at their ends, so a long text loses its middle.
     * @param {string} text
     * @param {number} y
     * @param {string} ink
     */
    labelMargin(text, y, ink = "faint") {
        this.pen.fillStyle = colour(ink);
        this.pen.textAlign = "right";
        this.pen.fillText(this.shorten(text, leftMargin - MARGIN_GAP, 0.75), leftMargin - MARGIN_GAP, y);
        this.pen.textAlign = "left";
    }

    /** @param {number} y */
    rule(y, x = leftMargin) {
        this.pen.fillStyle = colour("line");
        this.pen.fillRect(x, Math.round(y), leftMargin + this.width - x, 1);
    }

    /** Lines at round times, labelled if there is room above. */
    drawTimes() {
        const isNarrow = this.width < 500;
        const least = ((view.to - view.from) / this.width) * (isNarrow ? 44 : 90);
        const roomFor = (/** @type {number} */ seconds) => seconds >= least * (isNarrow && seconds < MINUTE ? 1.5 : 1);
        const step = TIME_STEPS.find(roomFor) ?? 7 * DAY * Math.ceil(least / (7 * DAY));
        const labelled = this.top >= AXIS_HEIGHT;
        if (labelled) this.labelMargin(timeParts(view.from).day, AXIS_HEIGHT / 2, "ink");
        for (let count = 0; count <= (view.to - view.from) / step; count++) {
            const time = (Math.ceil(view.from / step) + count) * step;
            if (time > view.to) break;
            const x = Math.round(this.xOf(time));
            this.pen.fillStyle = colour("line");
            this.pen.fillRect(x, labelled ? 4 : this.top, 1, this.top + this.height);
            const { day, clock } = timeParts(time);
            const label = time % DAY || (time === view.from && step < DAY) ? clock : day.slice(isNarrow ? -5 : 0);
            this.pen.fillStyle = colour("faint");
            if (labelled && x + 4 + this.pen.measureText(label).width <= leftMargin + this.width)
                this.pen.fillText(label, x + 4, AXIS_HEIGHT / 2);
        }
    }
}
