// The OP Stack's form of a message: https://specs.optimism.io/interop/messaging.html
import type { EvmLog } from './events';

export const CROSS_L2_INBOX = '0x4200000000000000000000000000000000000022';
/** Of `ExecutingMessage(bytes32 indexed msgHash, Identifier id)`. */
export const EXECUTING_MESSAGE_TOPIC = '0x5c37832d2e8d10e346e55ad62071a6a2f9fa5130614ef2ec6617555c6f467ba7';

const IDENTIFIER = /^0x0{24}(.{40})(.{64})(.{64})(.{64})(.{64})$/;

/**
 * What a message says of its source. On the wire the numbers have 256 bits. One of 2^53 or more is rounded
 * here, but never to below 2^53, so it still equals no number of a real chain, and exceeds them all.
 */
export interface SourceId {
  readonly block: number;
  readonly logIndex: number;
  readonly timestamp: number;
  readonly chainId: number;
}

export interface Claim extends SourceId {
  readonly origin: string;
  readonly payloadHash: string;
}

export function isExecutingMessage({ origin, topics }: EvmLog): boolean {
  return origin === CROSS_L2_INBOX && topics[0] === EXECUTING_MESSAGE_TOPIC;
}

/** Null if the message is malformed. */
export function claimOf({ topics, data }: EvmLog): Claim | null {
  const [, origin, ...words] = IDENTIFIER.exec(data) ?? [];
  const [, payloadHash] = topics;
  if (origin === undefined || payloadHash === undefined || topics.length !== 2) return null;
  const [block, logIndex, timestamp, chainId] = words.map((word) => Number(BigInt(`0x${word}`))) as [
    number,
    number,
    number,
    number,
  ];
  return { origin: `0x${origin}`, block, logIndex, timestamp, chainId, payloadHash };
}

/** What `payloadHash` is the Keccak-256 of. */
export function payloadOf({ topics, data }: EvmLog): string {
  return `0x${[...topics, data].map((hex) => hex.slice(2)).join('')}`;
}
