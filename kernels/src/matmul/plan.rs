//! Chooses a product's tiles, and how many programs share the depth of each.

use chalco::Properties;

/// About what a second launch costs, in the units of [`Plan::cost`].
const LAUNCH: f64 = 8e6;
/// Starting and ending a program costs about as much as this much more depth.
const OVERHEAD: usize = 256;
const SHARES: [usize; 9] = [1, 2, 3, 4, 6, 8, 16, 32, 64];

/// A shape of tile. kernels.rs has the same figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tile {
    Thin,
    Small,
    Square,
    Wide,
}

impl Tile {
    fn shape(self) -> [usize; 2] {
        match self {
            Tile::Thin => [16, 64],
            Tile::Small => [64, 64],
            Tile::Square => [128, 128],
            Tile::Wide => [128, 256],
        }
    }

    fn shared_bytes(self) -> usize {
        match self {
            Tile::Thin => 62 << 10,
            Tile::Small => 50 << 10,
            Tile::Square => 98 << 10,
            Tile::Wide => 194 << 10,
        }
    }

    /// The share of the tensor cores' speed that its loads allow.
    fn speed(self) -> f64 {
        match self {
            Tile::Thin => 0.12,
            Tile::Small => 0.4,
            Tile::Square => 0.85,
            Tile::Wide => 1.0,
        }
    }

    /// How many programs a multiprocessor needs at once for that speed.
    fn crowd(self) -> f64 {
        match self {
            Tile::Thin | Tile::Small => 2.0,
            Tile::Square => 1.3,
            Tile::Wide => 1.0,
        }
    }

    /// Whether its kernels take any strides. The others take contiguous factors and 32-bit offsets.
    pub fn is_strided(self) -> bool {
        matches!(self, Tile::Thin | Tile::Small)
    }

    /// How many cover a stack of so many matrices, rows and columns.
    pub fn count(self, [matrices, rows, columns]: [usize; 3]) -> usize {
        let [height, width] = self.shape();
        matrices * rows.div_ceil(height) * columns.div_ceil(width)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    pub tile: Tile,
    /// The programs that share each tile's depth. If they are several, each writes a part of the sums.
    pub shares: usize,
}

impl Plan {
    /// The quickest for a `product` of this shape, whose parts can have `room` bytes.
    pub fn choose(
        device: &Properties,
        tiles: impl Iterator<Item = Tile>,
        (product, depth): ([usize; 3], usize),
        room: usize,
    ) -> Self {
        let part = size_of::<f32>() * product.iter().product::<usize>();
        let shares = SHARES.into_iter().filter(|&it| it == 1 || it * part <= room);
        let plans = tiles
            .filter(|tile| tile.shared_bytes() <= device.max_shared_bytes)
            .flat_map(|tile| shares.clone().map(move |shares| Plan { tile, shares }));
        let costs = plans.map(|plan| (plan.cost(device.multiprocessors, product, depth), plan));
        let best = costs.min_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(Plan { tile: Tile::Small, shares: 1 }, |(_, plan)| plan)
    }

    pub fn programs(self, product: [usize; 3]) -> [usize; 2] {
        [self.tile.count(product), self.shares]
    }

    /// In multiply-adds of one multiprocessor, each of which takes as long as a byte of memory does.
    fn cost(self, multiprocessors: usize, product: [usize; 3], depth: usize) -> f64 {
        let (Plan { tile, shares }, [height, width]) = (self, self.tile.shape());
        let waves = (tile.count(product) * shares).div_ceil(multiprocessors);
        let work = (height * width * (depth.div_ceil(shares) + OVERHEAD)) as f64 / tile.speed();
        let parts = shares * size_of::<f32>() * product.iter().product::<usize>();
        let adding = if shares > 1 { LAUNCH + 2.0 * parts as f64 } else { 0.0 };
        tile.crowd().max(waves as f64) * work + adding
    }
}
