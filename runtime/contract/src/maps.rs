//! How a tile kernel addresses an argument through Hopper's tensor copy engine.

/// It lets one instruction copy any rectangle of an argument, so it depends on no shape.
///
/// Its axes are the bytes of a line, the lines, and any offset in units of [`TensorMap::UNIT`]. A
/// copy always takes a whole panel of the first two. To get fewer bytes or lines it starts that much
/// later along those axes, since the engine fills what is past their ends with zeros. The third
/// coordinate makes up for that, so such a rectangle can't be at the argument's very start. Nor can the
/// map begin before the argument: to fill with zeros, the engine needs memory at its first address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorMap {
    /// The word of the argument's address.
    pub address: usize,
    /// The bytes from one line to the next, if need be for each of `factor`.
    pub stride: u32,
    /// The word of an integer that scales the stride.
    pub factor: Option<usize>,
    /// 32, 64 or 128, which is the swizzle too.
    pub line_bytes: u32,
    /// At most [`TensorMap::MOST_LINES`].
    pub lines: u32,
}

impl TensorMap {
    /// Addresses, strides and lengths must be multiples of so many bytes.
    pub const UNIT: u32 = 16;
    /// The size of an encoded map.
    pub const BYTES: usize = 128;
    /// The most that a version has.
    pub const MOST: usize = 8;
    /// The engine's limit.
    pub const MOST_LINES: u32 = 256;
    /// A kernel uses the map only if its stride is positive, and fewer bytes than this.
    pub const LONGEST_STRIDE: u32 = 1 << 23;
    /// The extent of the third axis. A kernel uses only its first half.
    pub const UNITS: u64 = 1 << 31;

    /// The stride for a launch. A map has some stride even if it is unused.
    #[inline]
    pub fn stride_for(&self, words: &[u64]) -> u64 {
        let factor = self.factor.map_or(1, |word| words[word] as u32);
        let is_usable = |&it: &u32| (1..Self::LONGEST_STRIDE).contains(&it) && it % Self::UNIT == 0;
        factor.checked_mul(self.stride).filter(is_usable).unwrap_or(Self::UNIT).into()
    }
}
