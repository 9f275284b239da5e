import { join } from 'node:path';
import { compileSolidity, readSources } from './index';

const HEAD = '// SPDX-License-Identifier: MIT\npragma solidity ^0.8.20;\n';

test('another contract compiles against the interface that is shipped', () => {
  const { Reader } = compileSolidity({
    ...readSources(join(__dirname, '../../../dist/contracts'), 'pawl/contracts/'),
    'Reader.sol': `${HEAD}import {IPawlSettlement} from "pawl/contracts/IPawlSettlement.sol";
      contract Reader { function read(IPawlSettlement from) external view returns (uint64) { return from.size(); } }`,
  });
  expect(Reader).toMatchObject({
    abi: [{ name: 'read' }],
    bytecode: expect.stringMatching(/^0x[0-9a-f]{100,}$/),
  });
});

test('a warning fails the build, and names its line', () => {
  const source = `${HEAD}contract Idle { function run() external pure { uint256 unused; } }`;
  expect(() => compileSolidity({ 'Idle.sol': source })).toThrow(/Unused local variable[^]*Idle\.sol:3/);
});
