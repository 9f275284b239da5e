import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import type { ComponentProps, PointerEvent } from 'react';
import type { Size } from '../parts/use-size';
import type { Point } from '../parts/wires';

/** A chart opens with labels of at least 11 px, even if it must then be panned. */
const OPENING = { least: 11 / 12, most: 1.2 };
const [MIN_SCALE, MAX_SCALE] = [0.2, 4];
/** The padding of the viewport, on both sides. */
const MARGIN = 16;

interface PanAndZoom {
  readonly scale: number;
  zoomBy(factor: number): void;
  fit(): void;
  /** For the element that scrolls. The browser pans it by wheel, touch and arrow keys, and these add the mouse. */
  readonly viewport: Pick<ComponentProps<'div'>, 'ref' | 'onPointerDown' | 'onPointerMove'>;
}

const clamp = (value: number, least: number, most: number): number => Math.min(most, Math.max(least, value));

export function usePanAndZoom(content: Size | null, room: Size): PanAndZoom {
  const ref = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState<number | null>(null);
  const fitting = content
    ? Math.min((room.width - MARGIN) / content.width, (room.height - MARGIN) / content.height)
    : 1;
  const scale = chosen ?? clamp(fitting, OPENING.least, OPENING.most);
  /** A point of the content, as shares of its size, and the place on the screen at which it is to stay. */
  const anchor = useRef<{ readonly share: Point; readonly at: Point } | null>(null);

  function zoomBy(factor: number, pointer?: Point): void {
    const [frame, drawn] = [ref.current, ref.current?.firstElementChild].map((each) =>
      each?.getBoundingClientRect(),
    );
    if (!frame || !drawn) return;
    const at = pointer ?? centreOf(frame);
    anchor.current = {
      at,
      share: { x: (at.x - drawn.left) / drawn.width, y: (at.y - drawn.top) / drawn.height },
    };
    setChosen(clamp(scale * factor, MIN_SCALE, MAX_SCALE));
  }

  useLayoutEffect(() => {
    const drawn = ref.current?.firstElementChild?.getBoundingClientRect();
    if (!drawn || !anchor.current) return;
    const { share, at } = anchor.current;
    ref.current?.scrollBy(
      drawn.left + share.x * drawn.width - at.x,
      drawn.top + share.y * drawn.height - at.y,
    );
    anchor.current = null;
  }, [scale]);

  // A chart that does not fit opens on its active state.
  useLayoutEffect(() => {
    const lit = [...(ref.current?.querySelectorAll('[aria-current]') ?? [])].at(-1);
    if (!ref.current || !lit) return;
    const [from, to] = [centreOf(ref.current.getBoundingClientRect()), centreOf(lit.getBoundingClientRect())];
    ref.current.scrollBy(to.x - from.x, to.y - from.y);
  }, [content === null]);

  // A pinch on a touchpad comes as a wheel with Ctrl. React's own listener could not keep it from zooming the page.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.exp(clamp(-event.deltaY, -25, 25) / 100), { x: event.clientX, y: event.clientY });
  });
  useEffect(() => {
    const [element, listener] = [ref.current, (event: WheelEvent): void => onWheel(event)];
    element?.addEventListener('wheel', listener, { passive: false });
    return () => element?.removeEventListener('wheel', listener);
  }, []);

  return {
    scale,
    zoomBy,
    fit: () => setChosen(Math.min(fitting, OPENING.most)),
    viewport: { ref, onPointerDown: grab, onPointerMove: drag },
  };
}

const centreOf = ({ left, top, width, height }: DOMRect): Point => ({
  x: left + width / 2,
  y: top + height / 2,
});

function grab({
  currentTarget,
  pointerId,
  pointerType,
  nativeEvent,
  target,
}: PointerEvent<HTMLElement>): void {
  const isOnScrollbar =
    target === currentTarget &&
    (nativeEvent.offsetX >= currentTarget.clientWidth || nativeEvent.offsetY >= currentTarget.clientHeight);
  if (pointerType === 'mouse' && !isOnScrollbar) currentTarget.setPointerCapture(pointerId);
}

function drag({
  currentTarget,
  pointerId,
  pointerType,
  movementX,
  movementY,
}: PointerEvent<HTMLElement>): void {
  if (pointerType === 'mouse' && currentTarget.hasPointerCapture(pointerId))
    currentTarget.scrollBy(-movementX, -movementY);
}
