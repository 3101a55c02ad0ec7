// Find groups of pages that link mostly to each other, by the Louvain method.

const MOST_SWEEPS = 12;
const MOST_GROUPS = 60;

/** `near[page]` lists a page's neighbours. Gives the groups, largest first, and then the rest. */
export function findGroups(near) {
  let members = near.map((_, page) => [page]);
  let weights = near.map((others) => new Map(others.map((other) => [other, 1])));
  for (;;) {
    const owners = bestOwners(weights);
    if (new Set(owners).size === members.length) break;
    [members, weights] = merged(members, weights, owners);
  }
  const smallest = near.length > 300 ? 4 : 2;
  members.sort((a, b) => b.length - a.length);
  const groups = members.filter((pages) => pages.length >= smallest).slice(0, MOST_GROUPS);
  const rest = members.slice(groups.length).flat();
  return [
    ...groups.map((pages) => ({ pages })),
    { pages: rest.filter((page) => near[page].length), name: "Small groups" },
    { pages: rest.filter((page) => !near[page].length), name: "Not linked" },
  ].filter(({ pages }) => pages.length);
}

/** Move each node to the neighbouring group that gains most from it, until none moves. */
function bestOwners(weights) {
  const degrees = weights.map((links) => [...links.values()].reduce((a, b) => a + b, 0));
  const total = degrees.reduce((a, b) => a + b, 0) || 1;
  const owners = weights.map((_, node) => node);
  const held = [...degrees];
  for (let sweep = 0, moved = true; moved && sweep < MOST_SWEEPS; sweep++) {
    moved = false;
    weights.forEach((links, node) => {
      const ties = new Map([[owners[node], 0]]);
      for (const [other, weight] of links) {
        if (other !== node) ties.set(owners[other], (ties.get(owners[other]) ?? 0) + weight);
      }
      held[owners[node]] -= degrees[node];
      const gain = (group) => ties.get(group) - (held[group] * degrees[node]) / total;
      const best = [...ties.keys()].reduce((a, b) => (gain(b) > gain(a) + 1e-9 ? b : a));
      held[best] += degrees[node];
      moved ||= best !== owners[node];
      owners[node] = best;
    });
  }
  return owners;
}

/** Each group becomes one node of a smaller graph. */
function merged(members, weights, owners) {
  const numbers = new Map([...new Set(owners)].map((owner, number) => [owner, number]));
  const groups = Array.from(numbers, () => []);
  const between = Array.from(numbers, () => new Map());
  weights.forEach((links, node) => {
    const from = numbers.get(owners[node]);
    for (const page of members[node]) groups[from].push(page);
    for (const [other, weight] of links) {
      const to = numbers.get(owners[other]);
      between[from].set(to, (between[from].get(to) ?? 0) + weight);
    }
  });
  return [groups, between];
}
