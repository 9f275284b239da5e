import { Tail } from './tail';

const MiB = 1024 * 1024;
const at = (offset: number) => ({ offset, mark: '', bytes: offset * MiB });

/** One commit of a mebibyte at each offset, under a cap of 64. */
function tailTo(head: number) {
  const tail = new Tail(at(0), at(0), 64 * MiB);
  for (let offset = 1; offset <= head; offset++) tail.grow(at(offset));
  return tail;
}

it('trims nothing that only one node holds', () => {
  expect(tailTo(60).nextFloor([60])).toBeNull();
  expect(tailTo(60).nextFloor([60, 0])).toBeNull();
});

it('waits for the slowest node while the tail is short, and after that for the second fastest', () => {
  expect(tailTo(10).nextFloor([10, 3, 8])).toEqual(at(3));
  expect(tailTo(20).nextFloor([20, 3, 18])).toEqual(at(18));
});

it('lets a new leader trim the full tail that it found, once a second node has it all', () => {
  const tail = new Tail(at(0), at(70), 64 * MiB);
  expect([tail.isFull, tail.isOverfull]).toEqual([true, false]);
  expect(tail.nextFloor([70, 69])).toBeNull();
  expect(tail.nextFloor([70, 70])).toEqual(at(70));
  tail.shrink(at(70));
  expect([tail.isFull, tail.nextFloor([70, 70])]).toEqual([false, null]);
});
