//! The three questions that the readers ask of a block of bytes, and portable answers to them.

/// A set of instructions. Holding a value proves that the processor has them.
pub(super) trait Vector: Copy {
    /// Whether the first `length` bytes of `block` and `prefix` are equal. `mask` has that many
    /// low bits set.
    fn starts_with(self, block: &[u8; 64], prefix: &[u8; 64], length: usize, mask: u64) -> bool;

    /// The index of the first quote, backslash, control byte or byte over 127; 32 if there is none.
    fn plain_text(self, block: &[u8; 32]) -> usize;

    /// The index of the first byte that is no digit; 32 if there is none.
    fn digits(self, block: &[u8; 32]) -> usize;
}

/// Works on eight bytes at a time in ordinary registers, on any processor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portable;

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;

/// The index of the first byte whose high bit `flag` sets.
///
/// A borrow or carry can only travel from a flagged byte to later ones, so the first is exact.
#[inline(always)]
fn first_flagged(block: &[u8; 32], flag: impl Fn(u64) -> u64) -> usize {
    for (index, word) in block.as_chunks::<8>().0.iter().enumerate() {
        let flags = flag(u64::from_le_bytes(*word)) & HIGH_BITS;
        if flags != 0 {
            return index * 8 + flags.trailing_zeros() as usize / 8;
        }
    }
    32
}

impl Vector for Portable {
    #[inline(always)]
    fn starts_with(self, block: &[u8; 64], prefix: &[u8; 64], length: usize, _: u64) -> bool {
        for (index, (a, b)) in block.as_chunks::<8>().0.iter().zip(prefix.as_chunks::<8>().0).enumerate() {
            let different = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
            if different != 0 {
                return index * 8 + different.trailing_zeros() as usize / 8 >= length;
            }
        }
        true
    }

    #[inline(always)]
    fn plain_text(self, block: &[u8; 32]) -> usize {
        first_flagged(block, |word| {
            let equals = |byte: u8| (word ^ (u64::from(byte) * ONES)).wrapping_sub(ONES);
            word | word.wrapping_sub(0x20 * ONES) | equals(b'"') | equals(b'\\')
        })
    }

    #[inline(always)]
    fn digits(self, block: &[u8; 32]) -> usize {
        first_flagged(block, |word| {
            let value = word ^ (0x30 * ONES);
            value | value.wrapping_add(0x76 * ONES)
        })
    }
}
