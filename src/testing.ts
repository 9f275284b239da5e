export { testApp, type TestAppOptions, type TestChain } from '@pawl/node';
