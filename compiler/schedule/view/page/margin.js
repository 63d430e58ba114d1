// The hosts' names beside the chart, and the lines between their rows.

/** What all the names end in, from a dot on. The chart leaves it out. */
const domain = schedule.hosts.reduce(
    (common, name) => (name.endsWith(common) ? common : ""),
    /\.[a-z].*/i.exec(schedule.hosts[0] ?? "")?.[0] ?? "",
);

/** @param {number} host */
function rowName(host) {
    const name = schedule.hosts[host];
    return name?.slice(0, name.length - domain.length) ?? "no host";
}

const longestName = schedule.hosts.reduce((most, _, at) => (rowName(at).length > most.length ? rowName(at) : most), "");

/** Makes room for the names, but leaves the charts most of the width. */
function fitMargin() {
    const { pen, canvas } = gantt;
    pen.font = FONT;
    const isWide = canvas.clientWidth > 600;
    const wanted = Math.max(isWide ? 128 : 80, Math.ceil(pen.measureText(`– ${longestName}`).width) + MARGIN_GAP);
    leftMargin = Math.min(wanted, Math.max(80, Math.floor(canvas.clientWidth * 0.27)));
}

/**
 * Names each lane of a host, if there is room, and says whether there was.
 * @param {number} host
 */
function drawLanes(host) {
    const kinds = [...(lanes.get(host)?.keys() ?? [])];
    const height = rowHeight() / kinds.length;
    if (kinds.length < 2 || height < LABEL_HEIGHT) return false;
    kinds.forEach((kind, at) => {
        const y = yOfHost(host + (at + 1) / kinds.length);
        const belowName = Math.max(gantt.top, yOfHost(host)) + 2 * LABEL_HEIGHT;
        if (y >= belowName - 1 && y <= gantt.top + gantt.height + 1)
            gantt.labelMargin(kind === WHOLE_HOST ? "other" : kindName(kind), y - LABEL_HEIGHT / 2);
    });
    return true;
}

/** Each host, or round runs of hosts where rows are too thin for a name. */
function drawHosts() {
    const least = (rowHeight() >= LABEL_HEIGHT ? 1 : 2.2) * (LABEL_HEIGHT / rowHeight());
    const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    for (let first = Math.floor(view.top / step) * step; first < Math.min(view.bottom, hostRows); first += step) {
        const end = Math.min(first + step, hostRows);
        const [top, bottom] = [yOfHost(Math.max(first, view.top)), yOfHost(Math.min(end, view.bottom))];
        const middle = (top + bottom) / 2;
        gantt.rule(top, 0);
        if (end - first > 1 && bottom - top >= 2 * LABEL_HEIGHT) {
            gantt.labelMargin(rowName(first), middle - LABEL_HEIGHT / 2);
            gantt.labelMargin(`– ${rowName(end - 1)}`, middle + LABEL_HEIGHT / 2);
        } else if (end - first === 1 && bottom - top >= LABEL_HEIGHT - 1) {
            gantt.labelMargin(rowName(first), drawLanes(first) ? top + LABEL_HEIGHT / 2 + 1 : middle, "ink");
        }
    }
    gantt.rule(gantt.top + gantt.height, 0);
}
