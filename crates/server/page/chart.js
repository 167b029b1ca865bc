// Findings by the month of their commit.
import { counted, element } from "./element.js";

const MOST_BARS = 120;
const number = (month) => Number(month.slice(0, -3)) * 12 + Number(month.slice(-2)) - 1;
const name = (number) => `${Math.floor(number / 12)}-${String((number % 12) + 1).padStart(2, "0")}`;

export function chart(months) {
  // A commit can claim any date, and must not stretch the axis into the future.
  const now = number(new Date().toISOString().slice(0, 7));
  const known = new Map(months.map((month) => [number(month.month), month]).filter(([at]) => at <= now));
  if (known.size === 0) return [];
  const last = Math.max(...known.keys());
  const first = Math.min(last - 11, Math.max(last - MOST_BARS + 1, Math.min(...known.keys())));
  const shown = Array.from({ length: last - first + 1 }, (_, at) => known.get(first + at) ?? { month: name(first + at), findings: 0, high: 0 });
  const most = Math.max(...shown.map((month) => month.findings));

  const part = (className, count) => {
    const made = element("i", { className });
    made.style.height = `${(100 * count) / most}%`;
    return made;
  };
  const bars = shown.map(({ month, findings, high }) =>
    element("span", { title: `${month}: ${counted(findings, "finding")}, ${high} high` }, part("medium", findings - high), part("high", high)),
  );
  const key = (className) => element("b", { className }, ` ■ ${className}`);
  const legend = element("span", {}, `Findings by month of commit, up to ${most}: `, key("high"), key("medium"));
  return [element("div", {}, bars), element("figcaption", {}, element("span", {}, name(first)), legend, element("span", {}, name(last)))];
}
