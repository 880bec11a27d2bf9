/**
 * Vertical positions for items whose layer is settled. Room is scarce on a Dag's page, so a graph opens no
 * taller than its fullest layer; within that, items move level with their neighbours.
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

/** Orders each layer by where its neighbours lie in the one before, back and forth, to uncross edges. */
function untangle(layers: Item[][]) {
  const spread = (layer: Item[]) => {
    for (const [at, item] of layer.entries()) item.y = (at + 0.5) / layer.length;
  };
  layers.forEach(spread);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    let behind = new Set<Item>();
    for (const layer of sweep % 2 ? layers : layers.toReversed()) {
      for (const item of layer) {
        item.y = wantedY({ ...item, neighbours: item.neighbours.filter((other) => behind.has(other)) });
      }
      spread(layer.sort((a, b) => a.y - b.y));
      behind = new Set(layer);
    }
  }
}

/** Sets each item's `y`, its middle, and returns the graph's height. */
export function pack(layers: Item[][], leastRoom: number): number {
  untangle(layers);
  const room = Math.max(leastRoom, ...layers.map(heightOf));
  for (const item of layers.flat()) item.y = room / 2;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers : layers.toReversed()) settle(layer, room);
  }
  return room;
}

/** The free place nearest to `wanted`. Lists read downwards, so a place above counts as further. */
function freePlace(taken: Item[], height: number, wanted: number) {
  const clearance = (other: Item) => (other.height + height) / 2;
  const cost = (y: number) => (y < wanted ? 3 * (wanted - y) : y - wanted);
  return [wanted, ...taken.flatMap((other) => [other.y - clearance(other), other.y + clearance(other)])]
    .sort((a, b) => cost(a) - cost(b))
    .find((y) => taken.every((other) => Math.abs(other.y - y) >= clearance(other))) as number;
}

/** Finds room for the items that are not `held`, next to their neighbours, and moves no other. */
export function fitIn(layers: Item[][], held: Set<Item>) {
  const placed = new Set(held);
  const layerOf = new Map(layers.flatMap((layer) => layer.map((item) => [item, layer] as const)));
  const put = (item: Item) => {
    if (placed.has(item)) return;
    const taken = layerOf.get(item)?.filter((other) => placed.has(other)) ?? [];
    const wanted = wantedY({ ...item, neighbours: item.neighbours.filter((other) => placed.has(other)) });
    item.y = freePlace(taken, item.height, Math.round(wanted));
    placed.add(item);
  };
  // A set's loop also visits what joins it, so this spreads outwards from the held items.
  for (const item of placed) item.neighbours.forEach(put);
  layers.flat().forEach(put);
}
