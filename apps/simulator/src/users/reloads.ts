import type { Serving } from '../host';
import type { Stage } from '../stage';
import { describe } from '../world';
import { send } from './request';

export const isReloading = ({ requests }: Serving): boolean =>
  [...requests].some(({ what }) => what === 'reload');

/** Edits the config, and has the node take it while it runs. A node that does not take it gets it at its next start. */
export function reload(stage: Stage, serving: Serving): void {
  const { world, configs, checker } = stage;
  const { node } = serving;
  if (node.stopping || isReloading(serving)) return;
  configs.changeWhileRunning();
  const [before, config] = [node.config, configs.current];
  const isMistaken = world.random.chance(0.1);
  const alongside = (): void => checker.reloaded(before, config);

  async function run(): Promise<void> {
    try {
      const changed = await node.reload(isMistaken ? { ...config, origin: 'pawl.test/another' } : config, {
        alongside,
      });
      world.note('node', `reloads: ${changed.join(', ')}`);
      if (isMistaken) world.fail('Checkable', 'the node was reloaded with another origin');
      if (changed.some((setting) => setting.endsWith('.app'))) world.reach('app reloaded');
      if (changed.some((setting) => setting.split('.').length === 2)) world.reach('chain added by a reload');
    } catch (error) {
      const text = describe(error);
      if (!/needs a restart|about to activate/.test(text)) throw error;
      if (node.config !== before)
        world.fail('Answers are right', `a reload took effect, and was refused: ${text}`);
      world.reach('reload refused');
    }
  }
  send(stage, serving, { what: 'reload', run });
}
