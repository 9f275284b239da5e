export { defineApp, type App, type AppContext } from '@pawl/node';
