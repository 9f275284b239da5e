import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app';
import { takeTokenFromLink } from './node/token';
import { restoreTheme } from './theme';
import './styles/base.css';
import './styles/parts.css';
import './styles/system.css';
import './styles/actor.css';
import './styles/journal.css';
import './styles/chain.css';

takeTokenFromLink();
window.addEventListener('hashchange', takeTokenFromLink);
restoreTheme();
createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
