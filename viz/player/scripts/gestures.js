/** How far a pointer may slip, in pixels, and still count as a tap. */
const SLIP = 5;

/**
 * Turns a mouse, a pen or fingers on the picture into taps, drags and pinches.
 * `grab(press)` may claim a drag, by returning a function of the distance dragged to the right.
 */
export function watchGestures(picture, camera, { tap, point, grab }) {
  const pointers = new Map();
  let first = null;
  let dragging = false;
  let claimed = null;

  const within = (event) => {
    const { left, top } = picture.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  picture.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, within(event));
    dragging = pointers.size > 1;
    claimed = null;
    first = { target: event.target, pointerType: event.pointerType, clientX: event.clientX };
  });

  picture.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before || !event.buttons) return point(event);
    const now = within(event);
    if (!dragging) {
      if (Math.hypot(now.x - before.x, now.y - before.y) < SLIP) return;
      dragging = true;
      claimed = grab(first);
      point(null);
    }
    picture.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((pointer) => pointer !== now);
    if (claimed) claimed(event.clientX - first.clientX);
    else if (other) {
      const apart = (pointer) => Math.hypot(pointer.x - other.x, pointer.y - other.y) || 1;
      camera.pan((now.x - before.x) / 2, (now.y - before.y) / 2);
      camera.zoom(apart(now) / apart(before), (now.x + other.x) / 2, (now.y + other.y) / 2);
    } else camera.pan(now.x - before.x, now.y - before.y);
  });

  picture.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !dragging) tap(event);
  });
  picture.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  picture.addEventListener("pointerleave", (event) => event.pointerType === "touch" || point(null));

  // A plain wheel must still scroll the page. A pinch on a trackpad arrives as Ctrl and the wheel.
  picture.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { x, y } = within(event);
    camera.zoom(Math.exp(-event.deltaY / 300), x, y);
  });
}
