//! A kernel as its user wrote it, before any pass, for the sanitizer to interpret.
//!
//! It is code for a register machine. The compiler builds a [`Module`] and encodes it, and a user's
//! crate holds those bytes as one literal: rustc would be slow over a table of instructions, and
//! slower over the kernel printed as code once more.

mod instruction;

pub use self::instruction::*;
use crate::ArrayWords;
use crate::codec::Codec;

/// A [`Module`] as a user's crate holds it.
pub struct Bytecode {
    /// What [`Module::encode`] gave.
    pub encoded: &'static [u8],
    /// The bytes of each [`Space::Table`], which the CPU's own code shares.
    pub tables: &'static [&'static [u8]],
}

encoded! {
    /// A kernel, and all that its instructions name by number.
    #[derive(Debug, Default, PartialEq)]
    pub struct Module<'a> {
        /// The arrays.
        pub arrays: Vec<Array<'a>>,
        /// The source lines.
        pub lines: Vec<Line<'a>>,
        /// What `print` writes between its operands, and the names of variables.
        pub texts: Vec<&'a str>,
        /// What each thread runs.
        pub kernel: Function,
    }

    /// Code, and the frame of registers that it runs in.
    #[derive(Debug, Default, PartialEq)]
    pub struct Function {
        /// The bits in the first registers. The others start at zero.
        pub constants: Vec<u64>,
        /// How many registers it has.
        pub registers: usize,
        /// It starts at the first, and ends on going past the last.
        pub steps: Vec<Step>,
    }

    /// An instruction, and where it comes from.
    #[derive(Debug, PartialEq)]
    pub struct Step {
        /// An index into [`Module::lines`].
        pub line: usize,
        /// What it does.
        pub instruction: Instruction,
    }

    /// A line of Python.
    #[derive(Debug, PartialEq)]
    pub struct Line<'a> {
        /// The Python or Rust file.
        pub file: &'a str,
        /// Its number, from 1.
        pub number: u32,
        /// What it says.
        pub text: &'a str,
    }

    /// A piece of memory.
    #[derive(Debug, PartialEq)]
    pub struct Array<'a> {
        /// The parameter's name, or that of the first variable that holds it.
        pub name: &'a str,
        /// The size of an element.
        pub item_bytes: usize,
        /// The extents, where they are fixed.
        pub shape: Vec<u64>,
        /// Where it is.
        pub space: Space,
    }
}

encoded! {
    /// Where an array is.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Space {
        /// Where these words of the launch say. It is `writable` if it is `&mut`.
        Argument { words: ArrayWords, writable: bool },
        /// In so many bytes of each block.
        Shared(usize),
        /// In the bytes that the launch gives each block.
        DynamicShared,
        /// In so many bytes of each thread.
        Local(usize),
        /// In the bytes of this index in [`Bytecode::tables`], which are only read.
        Table(usize),
        /// Nowhere: no instruction names it.
        Unused,
    }
}

impl<'a> Module<'a> {
    /// The bytes that [`Module::decode`] reads.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        Codec::encode(self, &mut out);
        out
    }

    /// `None` unless the bytes are one whole module.
    pub fn decode(mut bytes: &'a [u8]) -> Option<Self> {
        Codec::decode(&mut bytes).filter(|_| bytes.is_empty())
    }
}

impl Space {
    /// Whether each block has its own.
    #[inline]
    pub fn is_shared(self) -> bool {
        matches!(self, Space::Shared(_) | Space::DynamicShared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn a_module_is_decoded_whole_or_not_at_all() {
        let (op, ty) = (Arithmetic::Cast(Type::F64), Type::I8);
        let instructions = [
            Instruction::Compute { op, ty, to: 300, args: [0, 127, 128] },
            Instruction::Sync(SyncPoint::Block { count: Some([1, 2]) }),
            Instruction::Print,
        ];
        let words = ArrayWords { address: 3, rank: 2, strided: true };
        let space = Space::Argument { words, writable: false };
        let module = Module {
            arrays: vec![Array { name: "α", item_bytes: 4, shape: vec![2, 3], space }],
            lines: vec![Line { file: "k.py", number: 7, text: "print(\"\\n\")" }],
            texts: vec!["", "\n"],
            kernel: Function {
                constants: vec![0, 1 << 63, u64::MAX],
                registers: 301,
                steps: instructions.map(|instruction| Step { line: 0, instruction }).into(),
            },
        };
        let bytes = module.encode();
        assert_eq!(Module::decode(&bytes), Some(module));
        assert!((0..bytes.len()).all(|end| Module::decode(&bytes[..end]).is_none()));
        assert_eq!(Module::decode(&[&bytes[..], &[0]].concat()), None);
    }
}
