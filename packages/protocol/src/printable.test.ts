import { printable } from './printable';

it('escapes what a terminal would act on, and nothing else', () => {
  expect(printable('\x1b[2J\x9b\x7f\r\n\t\u202e\u2028')).toBe(
    '\\u001b[2J\\u009b\\u007f\\r\\n\\t\\u202e\\u2028',
  );
  expect(printable('héllo € 👩‍🚀 "\\"')).toBe('héllo € 👩‍🚀 "\\"');
});

it('leaves JSON with its meaning', () => {
  const value = { '\x9b': '\x7f\u202e\n' };
  expect(JSON.parse(printable(JSON.stringify(value)))).toEqual(value);
});
