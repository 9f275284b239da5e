export { testApp, type TestAppOptions, type TestChain } from '@pawl/app-host';
