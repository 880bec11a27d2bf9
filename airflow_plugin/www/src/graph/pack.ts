/**
 * Vertical positions for items whose layer and order are settled. Room is scarce on a Dag's page, so the
 * graph gets no taller than its fullest layer; within that, items move level with their neighbours.
 */
export type Item = { height: number; y: number; neighbours: Item[] };

const SWEEPS = 8;

const heightOf = (layer: Item[]) => layer.reduce((sum, item) => sum + item.height, 0);

function wantedY({ neighbours, y }: Item) {
  return neighbours.length ? neighbours.reduce((sum, other) => sum + other.y, 0) / neighbours.length : y;
}

/** Items that would overlap move as one block, to the mean of what they want. */
function settle(layer: Item[], room: number) {
  type Block = { members: [Item, number][]; total: number };
  const shiftOf = (block: Block) => block.total / block.members.length;
  const blocks: Block[] = [];
  let stacked = 0;
  for (const item of layer) {
    const tight = stacked + item.height / 2;
    stacked += item.height;
    let block: Block = { members: [[item, tight]], total: wantedY(item) - tight };
    for (let above = blocks.at(-1); above && shiftOf(above) > shiftOf(block); above = blocks.at(-1)) {
      block = { members: [...above.members, ...block.members], total: above.total + block.total };
      blocks.pop();
    }
    blocks.push(block);
  }
  for (const block of blocks) {
    const shift = Math.max(0, Math.min(room - stacked, shiftOf(block)));
    for (const [item, tight] of block.members) item.y = Math.round(tight + shift);
  }
}

/** Sets each item's `y`, its middle, and returns the graph's height. */
export function pack(layers: Item[][], leastRoom: number): number {
  const room = Math.max(leastRoom, ...layers.map(heightOf));
  for (const item of layers.flat()) item.y = room / 2;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers : layers.toReversed()) settle(layer, room);
  }
  return room;
}
