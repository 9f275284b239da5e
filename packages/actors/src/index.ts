export * from './block-producer';
