import { domToPng } from "modern-screenshot";
import type { Box } from "./layout";

const MARGIN = 32;
// Browsers refuse larger canvases.
const LONGEST_SIDE = 8000;

/** Downloads the whole graph as a PNG, whatever part of it is on screen. */
export async function savePicture(canvas: HTMLElement, whole: Box) {
  const [width, height] = [whole.width + 2 * MARGIN, whole.height + 2 * MARGIN];
  const href = await domToPng(canvas.querySelector(".react-flow__viewport") as HTMLElement, {
    width,
    height,
    scale: Math.min(2, LONGEST_SIDE / Math.max(width, height)),
    font: false,
    backgroundColor: getComputedStyle(canvas).backgroundColor,
    style: { transform: `translate(${MARGIN - whole.x}px, ${MARGIN - whole.y}px)` },
  });
  Object.assign(document.createElement("a"), { href, download: "lineage.png" }).click();
}
