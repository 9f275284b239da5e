export interface Settings {
  /** How long each timed run lasts. */
  readonly seconds: number;
  readonly rounds: number;
  /** Multiplies counts and long durations. Below 1 it gives a smoke run, whose figures mean little. */
  readonly scale: number;
  readonly peers: boolean;
  /** Where to write the shapes as an SVG chart. */
  readonly chart?: string;
  /** The `dist/cli.js` of another build. */
  readonly against?: string;
}

export interface Scenario {
  readonly name: string;
  readonly description: string;
  run(settings: Settings): Promise<void>;
}
