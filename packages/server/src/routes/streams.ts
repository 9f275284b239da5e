import type { Route } from '../route';

export const streamRoutes: Route[] = [];
