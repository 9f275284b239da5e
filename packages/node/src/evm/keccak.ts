export async function keccak256(hex: string): Promise<string> {
  return (await import('./viem')).keccak256(hex as `0x${string}`);
}
