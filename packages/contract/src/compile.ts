import solc from 'solc';

/** Paris has no PUSH0, which some EVM chains still lack. */
const SETTINGS = { evmVersion: 'paris', optimizer: { enabled: true, runs: 10_000 } };

export interface CompiledContract {
  readonly abi: readonly unknown[];
  /** The code that creates the contract. It is `0x` for an interface. */
  readonly bytecode: `0x${string}`;
  /** What a block explorer needs in order to compile the source to the same code. */
  readonly compiler: { readonly version: string; readonly settings: typeof SETTINGS };
}

interface Output {
  readonly errors?: readonly { readonly severity: string; readonly formattedMessage: string }[];
  readonly contracts?: Record<
    string,
    Record<
      string,
      { readonly abi: unknown[]; readonly evm: { readonly bytecode: { readonly object: string } } }
    >
  >;
}

const compiler = solc as { version(): string; compile(input: string): string };

/** Compiles files that are given by name, and gives each contract by its own name. A warning throws, as an error does. */
export function compileSolidity(sources: Readonly<Record<string, string>>): Record<string, CompiledContract> {
  const input = {
    language: 'Solidity',
    sources: Object.fromEntries(Object.entries(sources).map(([name, content]) => [name, { content }])),
    settings: { ...SETTINGS, outputSelection: { '*': { '*': ['abi', 'evm.bytecode.object'] } } },
  };
  const { errors = [], contracts = {} } = JSON.parse(compiler.compile(JSON.stringify(input))) as Output;
  const complaints = errors.filter(({ severity }) => severity !== 'info');
  if (complaints.length > 0) throw new Error(complaints.map((each) => each.formattedMessage).join(''));
  const madeBy = { version: compiler.version(), settings: SETTINGS };
  return Object.fromEntries(
    Object.values(contracts)
      .flatMap((file) => Object.entries(file))
      .map(([name, { abi, evm }]) => [name, { abi, bytecode: `0x${evm.bytecode.object}`, compiler: madeBy }]),
  );
}
