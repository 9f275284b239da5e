// The same answers again, on the code that a browser runs.
import './encoding.test';
import './vectors.test';

jest.mock('../../hash/src/platform', () => ({}));
