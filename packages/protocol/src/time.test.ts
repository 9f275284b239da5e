import { unixMs } from './time';

it.each([
  ['2026-03', '2026-03-01T00:00:00.000Z'],
  ['2024-02-29', '2024-02-29T00:00:00.000Z'],
  ['2026-03-01T09:30Z', '2026-03-01T09:30:00.000Z'],
  [' 2026-03-01t09:30:05.5z\r\n', '2026-03-01T09:30:05.500Z'],
  ['2026-03-01T00:00:00+05:30', '2026-02-28T18:30:00.000Z'],
  ['2026-03-01 00:00:00 -0800', '2026-03-01T08:00:00.000Z'],
  ['2026-03-01 00:00:00.123000+01', '2026-02-28T23:00:00.123Z'],
  ['2026-03-01T00:00:00,999000001+00:00', '2026-03-01T00:00:01.000Z'],
  ['0001-01-01', '1970-01-01T00:00:00.000Z'],
])('reads %j as %s', (text, iso) => {
  expect(new Date(unixMs(text)).toISOString()).toBe(iso);
});

it.each([
  ['2026-03-01T09:30:00', 'no time zone'],
  ['2026-02-30', 'does not exist'],
  ['2026-13', 'does not exist'],
  ['2026-03-01T25:00Z', 'does not exist'],
  ['2026-03-01T09:30+99:00', 'does not exist'],
  ['01/03/2026', 'is not written like'],
  ['March 1, 2026', 'is not written like'],
  [new Date(NaN), 'a valid Date'],
  [1.5, 'whole Unix milliseconds'],
  [undefined, 'a time is'],
])('refuses %j', (time, cause) => {
  expect(() => unixMs(time)).toThrow(cause);
});
