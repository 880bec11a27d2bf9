import { domToPng } from "modern-screenshot";
import type { Box } from "./layout";

const MARGIN = 32;
// Browsers refuse larger canvases.
const LONGEST_SIDE = 8000;
// Copying every property, with the hundreds of variables in Airflow's theme, takes many times as long.
const DRAWN =
  /^(align|background-(color|image)|border-(top|right|bottom|left)|bottom|box|color$|column-gap|display|fill|font-(family|size|weight)|grid|height|justify|left|line-height|margin|min-|opacity|outline|overflow-[xy]|padding|position|right|row-gap|stroke|text-(align|overflow|wrap)|top|transform|white-space|width|z-index)/;

/** Downloads the whole graph as a PNG, whatever part of it is on screen. */
export async function savePicture(canvas: HTMLElement, whole: Box) {
  const [width, height] = [whole.width + 2 * MARGIN, whole.height + 2 * MARGIN];
  const href = await domToPng(canvas.querySelector(".react-flow__viewport") as HTMLElement, {
    width,
    height,
    scale: Math.min(2, LONGEST_SIDE / Math.max(width, height)),
    font: false,
    includeStyleProperties: [...getComputedStyle(canvas)].filter((name) => DRAWN.test(name)),
    backgroundColor: getComputedStyle(canvas).backgroundColor,
    style: { transform: `translate(${MARGIN - whole.x}px, ${MARGIN - whole.y}px)` },
  });
  Object.assign(document.createElement("a"), { href, download: "lineage.png" }).click();
}
