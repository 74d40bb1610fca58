// Mouse, pen and touch on the map: drag, flick, pinch, wheel, tap and lasso.

const TAP_PIXELS = 6;
const FLICK_MILLISECONDS = 60;

/** `handlers`: tap(point, event), hover(point | null), wantsLasso(event), lasso(points, isDone). */
export function listen(canvas, camera, handlers) {
  const fingers = new Map();
  let [travelled, lasso, speed, lastMoved] = [0, null, [0, 0], 0];

  function pointOf(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function grip() {
    const [a, b = a] = fingers.values();
    return {
      x: (a[0] + b[0]) / 2,
      y: (a[1] + b[1]) / 2,
      span: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1,
    };
  }

  function dropLasso() {
    lasso = null;
    handlers.lasso([], false);
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    camera.stop();
    fingers.set(event.pointerId, pointOf(event));
    travelled = fingers.size > 1 ? Infinity : 0;
    speed = [0, 0];
    dropLasso();
    if (fingers.size === 1 && handlers.wantsLasso(event)) lasso = [pointOf(event)];
  };

  canvas.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return handlers.hover(pointOf(event));
    const before = grip();
    fingers.set(event.pointerId, pointOf(event));
    const after = grip();
    const [dx, dy] = [after.x - before.x, after.y - before.y];
    travelled += Math.hypot(dx, dy);
    if (travelled < TAP_PIXELS) return;
    handlers.hover(null);
    if (lasso) {
      lasso.push(pointOf(event));
      return handlers.lasso(lasso, false);
    }
    const elapsed = Math.max(8, event.timeStamp - lastMoved);
    [speed, lastMoved] = [[dx / elapsed, dy / elapsed], event.timeStamp];
    camera.move(dx, dy, after.span / before.span, [before.x, before.y]);
  };

  canvas.onpointerup = (event) => {
    if (!fingers.delete(event.pointerId) || fingers.size) return;
    if (travelled < TAP_PIXELS) handlers.tap(pointOf(event), event);
    else if (lasso) handlers.lasso(lasso, true);
    else if (travelled < Infinity && event.timeStamp - lastMoved < FLICK_MILLISECONDS)
      camera.glide(...speed);
    dropLasso();
  };

  canvas.onpointercancel = (event) => {
    fingers.delete(event.pointerId);
    dropLasso();
  };
  canvas.onpointerleave = () => handlers.hover(null);

  function onwheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const pace = event.ctrlKey ? 0.01 : 0.002; // a pinch on a trackpad arrives as Ctrl and wheel
    handlers.hover(null);
    camera.move(0, 0, Math.exp(Math.max(-0.4, Math.min(0.4, -pixels * pace))), pointOf(event));
  }
  canvas.addEventListener("wheel", onwheel, { passive: false });
}
