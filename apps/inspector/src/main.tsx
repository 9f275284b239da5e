import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app';
import { takeTokenFromLink } from './node/token';
import { keepReadingPlace } from './routing/reading-place';
import { restoreTheme } from './theme';
import './styles/base.css';
import './styles/frame.css';
import './styles/parts.css';
import './styles/values.css';
import './styles/system.css';
import './styles/actor.css';
import './styles/journal.css';
import './styles/chain.css';
import './styles/tx.css';

takeTokenFromLink();
window.addEventListener('hashchange', takeTokenFromLink);
restoreTheme();
keepReadingPlace();
const root = document.getElementById('root') as HTMLElement;
// Most likely the node was upgraded under an open tab.
const onUncaughtError = (error: unknown): void => {
  root.textContent = `The inspector has stopped. Reload the page. (${String(error)})`;
  reportError(error);
};
createRoot(root, { onUncaughtError }).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
