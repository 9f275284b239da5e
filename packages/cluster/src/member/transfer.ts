// An operator's side of a transfer: whom the lead may be offered to, and how it turned out. The machine does the rest.
import { PawlError } from '@pawl/protocol';
import { TransientError } from '../errors';
import type { Survey } from '../log/shared-log';
import type { Announcement, Offer } from '../log/shared-state';
import { TRANSFER_MS } from './machine';
import type { Member } from './member';
import { sleep } from './sleep';
import { TRANSFER_POLL_MS } from './transfer-steps';

/** How long a new leader may take to start its actors and apps, before the caller is told to ask again. */
const TAKE_OVER_MS = 8000;
const REJOIN_MS = 500;

/** Resolves once the member that advertises `to` leads and takes writes. */
export async function transferLead(member: Member, to: string): Promise<void> {
  const { advertise } = member.parts.config;
  if (!member.isServing) throw notNow(member);
  const before = await untilListed(member, to);
  if (to === advertise && before.state?.leader?.url === to) return;
  const heir = chosenAmong(before.members, to);
  const result = await new Promise((done) => member.send({ type: 'transfer', order: { to, done } }));
  if (result === 'not now') throw notNow(member);

  const { lastOffer } = member.steps.transfer;
  const after = await untilOfferIsClosed(member, to);
  const leader = after.state?.leader;
  if (leader?.url === to) return;
  if (leader && leader.lease === before.state?.leader?.lease)
    throw new PawlError('conflict', `${whyNotTaken(heir, lastOffer, after)}; ${advertise} still leads`);
  const next = leader ? `${leader.url} leads now` : 'the cluster is electing a leader';
  throw new PawlError('conflict', `the lead was lost on its way to ${to}; ${next}`);
}

function chosenAmong(members: readonly Announcement[], to: string): Announcement {
  const chosen = members.find(({ url }) => url === to);
  if (!chosen) {
    const urls = members.flatMap(({ url, readOnly }) => (url === null || readOnly ? [] : url));
    const name = JSON.stringify(to.slice(0, 200));
    throw new PawlError('not_found', `no running member advertises ${name}; choose among ${urls.join(', ')}`);
  }
  if (chosen.readOnly) throw new PawlError('conflict', `${to} is a read replica, and cannot lead`);
  if (!chosen.answersOffers)
    throw new PawlError('conflict', `${to} runs a version that cannot be handed the lead; upgrade it first`);
  return chosen;
}

function whyNotTaken({ url, offset }: Announcement, offer: Offer | null, { state, members }: Survey): string {
  if (offer === null) return `etcd did not confirm the offer to ${url} in time`;
  if (offer.stage === 'declined') return `${url} declined the lead (${offer.reason})`;
  if (offer.stage === 'accepted')
    return `${url} accepted the lead and did not take it within ${TRANSFER_MS.take} ms`;
  // A member answers only once it has caught up, but it reports how far it is before then.
  const reported = members.find((each) => each.url === url)?.offset ?? offset;
  const lag = (state?.head.offset ?? 0) - reported;
  return reported > offset && lag > 0
    ? `${url} is ${lag} events behind, and did not catch up within ${TRANSFER_MS.accept} ms`
    : `${url} did not answer within ${TRANSFER_MS.accept} ms: it is down, cut off from etcd, or loading a backup`;
}

/** The old leader closes an offer that was not taken, and the new one closes it once it takes writes. */
async function untilOfferIsClosed(member: Member, to: string): Promise<Survey> {
  const { clock } = member.parts;
  const giveUpAt = clock.monotonic() + TAKE_OVER_MS;
  while (clock.monotonic() < giveUpAt) {
    const found = await survey(member);
    if (found.state?.offer?.to !== to) return found;
    await sleep(clock, TRANSFER_POLL_MS, member.stopping);
  }
  throw new PawlError('unavailable', `${to} does not take writes yet; its status says why`);
}

/** A member that has just handed the lead over is not listed until it has a new lease. */
async function untilListed(member: Member, to: string): Promise<Survey> {
  const { clock } = member.parts;
  for (
    const giveUpAt = clock.monotonic() + REJOIN_MS;
    ;
    await sleep(clock, TRANSFER_POLL_MS, member.stopping)
  ) {
    const found = await survey(member);
    if (found.members.some(({ url }) => url === to) || clock.monotonic() >= giveUpAt) return found;
  }
}

async function survey(member: Member): Promise<Survey> {
  const signal = member.stopping;
  try {
    return await member.parts.shared.survey({ signal });
  } catch (error) {
    if (signal.aborted) throw notNow(member);
    if (!(error instanceof TransientError)) throw error;
    throw new PawlError('unavailable', `this node cannot tell who leads: ${error.message}`);
  }
}

function notNow({ isServing, node, stopping }: Member): PawlError {
  if (stopping.aborted) return new PawlError('unavailable', 'the node is shutting down');
  return new PawlError('unavailable', isServing ? 'another transfer is under way' : node.readOnlyDetail);
}
