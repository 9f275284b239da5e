export interface Bar {
  readonly name: string;
  readonly value: number;
  readonly label: string;
}

export interface Panel {
  readonly title: string;
  /** The first is Pawl's. */
  readonly bars: readonly Bar[];
}

const WIDTH = 720;
const BAR = { x: 110, maxWidth: 500, height: 18, pitch: 26 };
const PANEL_HEIGHT = 120;

/** Horizontal bars from zero, each panel to its own scale, legible on light and dark pages. */
export function barChart(panels: readonly Panel[]): string {
  const height = panels.length * PANEL_HEIGHT;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="system-ui, sans-serif" font-size="14" fill="#768390">`,
    ...panels.flatMap((panel, i) => drawPanel(panel, i * PANEL_HEIGHT)),
    '</svg>\n',
  ].join('\n');
}

function drawPanel({ title, bars }: Panel, top: number): string[] {
  const largest = Math.max(...bars.map(({ value }) => value));
  const drawBar = ({ name, value, label }: Bar, i: number): string => {
    const [y, width] = [top + 32 + i * BAR.pitch, Math.round((BAR.maxWidth * value) / largest)];
    return (
      `<text x="0" y="${y + 14}">${name}</text>` +
      `<rect x="${BAR.x}" y="${y}" width="${width}" height="${BAR.height}" rx="3" fill="${i === 0 ? '#3b6fe0' : '#a9b2bd'}"/>` +
      `<text x="${BAR.x + width + 8}" y="${y + 14}">${label}</text>`
    );
  };
  return [`<text x="0" y="${top + 18}" font-weight="600">${title}</text>`, ...bars.map(drawBar)];
}
